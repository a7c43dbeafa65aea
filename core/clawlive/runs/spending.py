"""What a run has spent, and its budgets."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import bindparam, func, select, update
from sqlalchemy.orm import Session

from ..episode.usage import USAGE_FIELDS, Usage
from ..errors import RunStopError
from ..store.models import EpisodeRow, JudgementRow
from .options import RunOptions

_ADD = (
    update(EpisodeRow)
    .where(EpisodeRow.id == bindparam("episode"))
    .values({name: getattr(EpisodeRow, name) + bindparam(f"more_{name}") for name in USAGE_FIELDS})
)


class Account:
    """One process's view of a run's spending: the stored total, and what it has not stored yet."""

    def __init__(self, options: RunOptions) -> None:
        self.options = options
        self.limited = options.budget is not None or options.token_budget is not None
        self.unsaved: dict[str, Usage] = {}
        self._tokens = 0
        self._cost = 0.0

    def spend(self, episode_id: str, usage: Usage) -> None:
        self.owe(episode_id, usage)
        self.count(usage)

    def owe(self, episode_id: str, usage: Usage) -> None:
        self.unsaved[episode_id] = self.unsaved.get(episode_id, Usage()) + usage

    def count(self, usage: Usage) -> None:
        self._tokens += usage.tokens
        self._cost += usage.cost or 0

    def catch_up(self, stored: Usage) -> None:
        """Learn what other workers have spent."""
        total = sum(self.unsaved.values(), stored)
        self._tokens = max(self._tokens, total.tokens)
        self._cost = max(self._cost, total.cost or 0)

    def require_budget(self) -> None:
        dollars, tokens = self.options.budget, self.options.token_budget
        if dollars is not None and self._cost >= dollars:
            raise RunStopError(f"the budget of ${dollars:g} is spent; resume with a higher --budget")
        if tokens is not None and self._tokens >= tokens:
            raise RunStopError(f"the budget of {tokens} tokens is spent; resume with a higher --token-budget")


@dataclass(frozen=True)
class EpisodeMeter:
    account: Account
    episode_id: str

    def spend(self, usage: Usage) -> None:
        self.account.spend(self.episode_id, usage)

    def require_budget(self) -> None:
        self.account.require_budget()


def save_usage(session: Session, usages: Mapping[str, Usage]) -> None:
    """Add to episodes' use. It needs no lease: tokens are spent even by an attempt that is thrown away."""
    if usages:
        rows = [
            {"episode": id} | {f"more_{name}": getattr(usage, name) for name in USAGE_FIELDS}
            for id, usage in usages.items()
        ]
        session.connection().execute(_ADD, rows)


def spent_by(session: Session, table: type[EpisodeRow] | type[JudgementRow], run_id: str) -> Usage:
    """By the agent (`EpisodeRow`) or by the judge (`JudgementRow`)."""
    sums = [func.coalesce(func.sum(getattr(table, name)), 0) for name in USAGE_FIELDS]
    query = select(*sums, func.count() - func.count(table.cost)).select_from(table)
    query = query.join(EpisodeRow) if table is JudgementRow else query
    fresh, cached, output, cost, unpriced = list(
        session.execute(query.where(EpisodeRow.run_id == run_id)).one()
    )
    return Usage(int(fresh), int(cached), int(output), None if unpriced else round(float(cost), 9))
