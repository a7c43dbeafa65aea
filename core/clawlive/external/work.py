"""Work on an open episode. Each request rebuilds it from its stored steps, so any process can serve any."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from ..access.vault import unseal_keys
from ..canonical import Json, digest, encode
from ..episode.environment import Environment
from ..episode.gateway import BaseGateway, Gateway
from ..episode.patch import apply_patch, make_patch
from ..episode.tools import Finished, ToolResult
from ..errors import AgentStopError, HarnessError, NotFoundError, ProviderError, RunStopError
from ..runs.assessing import graded
from ..runs.leases import Lease, Outcome, settle
from ..runs.lifecycle import lock_run, stop_run
from ..runs.options import RunOptions
from ..runs.plan import Plan, make_plan
from ..runs.spending import Account, EpisodeMeter, save_usage, spent_by
from ..store import Store
from ..store.columns import DatabaseClock, utc_now
from ..store.models import EpisodeRow, ReleaseRow, RunRow, SeatRow, StepRow
from ..team.environment import TeamEnvironment
from ..team.scenario import is_team

T = TypeVar("T")
IDLE_SECONDS = 3600
# Calls made together race to be the next step, and each loser is made again on the winner's state.
MAX_RACES = 100
CACHED_PLANS = 16
CLOSED = "this token opens no episode: it is wrong, or its episode is over"
_plans: dict[bytes, Plan] = {}
AnyEnvironment = Environment | TeamEnvironment


class ClosedSeatError(NotFoundError):
    """The token opens nothing, or nothing any more."""


@dataclass(frozen=True)
class _Stored:
    seat: SeatRow
    episode: EpisodeRow
    steps: list[StepRow]
    expired: bool
    plan: Plan


class Seat:
    """One episode, by its token. The agent's clock runs only while its tools work."""

    def __init__(self, store: Store, token: str = "", *, token_hash: str | None = None) -> None:
        self._store = store
        self._token_hash = token_hash or digest(token.encode(errors="replace"))

    def require_open(self) -> None:
        running = select(SeatRow.episode_id).join(EpisodeRow).where(EpisodeRow.status == "running")
        with self._store.reading() as session:
            if session.scalar(running.where(SeatRow.token_hash == self._token_hash)) is None:
                raise ClosedSeatError(CLOSED)

    def task(self) -> Json:
        return self._act(lambda gateway: {"prompt": gateway.prompt, "tools": gateway.tools})

    def call(self, tool: str, arguments: Any) -> ToolResult:
        return self._act(lambda gateway: gateway.call_now(tool, arguments))

    def finish(self, answer: str) -> Finished:
        return self._act(lambda gateway: gateway.finish(answer))

    def _act(self, action: Callable[[BaseGateway], T]) -> T:
        for _ in range(MAX_RACES):
            stored = self._load()
            with self._environment(stored) as environment, self._metered(stored) as meter:
                gateway = _gateway(stored, environment, meter)
                try:
                    if stored.expired:
                        raise AgentStopError("abandoned", f"The agent was idle for {IDLE_SECONDS} seconds.")
                    result = action(gateway)
                except AgentStopError as stop:
                    if self._close(stored, environment, gateway, stop):
                        raise ClosedSeatError(f"the episode is over, and was graded. {stop.detail}") from None
                    continue
                if gateway.done:
                    kept = self._close(stored, environment, gateway, AgentStopError("finished", ""))
                else:
                    kept = self._save(stored, environment, gateway)
            if kept:
                return result
        raise HarnessError("too many calls of one episode were made at once; make them one after another")

    def _load(self) -> _Stored:
        query = select(SeatRow, EpisodeRow, RunRow, ReleaseRow, SeatRow.expires_at < DatabaseClock())
        query = query.select_from(SeatRow).join(EpisodeRow).join(RunRow).join(ReleaseRow)
        with self._store.reading() as session:
            found = session.execute(query.where(SeatRow.token_hash == self._token_hash)).first()
            if found is None or found[1].status != "running":
                raise ClosedSeatError(CLOSED)
            seat, episode, run, release, expired = found
            steps = select(StepRow).where(StepRow.episode_id == episode.id, StepRow.step <= seat.steps)
            rows = list(session.scalars(steps.order_by(StepRow.step)))
        return _Stored(seat, episode, rows, expired, _plan(self._store, run, release))

    @contextmanager
    def _metered(self, stored: _Stored) -> Iterator[EpisodeMeter]:
        """A pool spends the run's money, even in a call that is thrown away. Its faults leave no score."""
        episode, account = stored.episode, Account(stored.plan.options)
        if account.limited:
            with self._store.reading() as session:
                account.catch_up(spent_by(session, EpisodeRow, episode.run_id))
        try:
            yield EpisodeMeter(account, episode.id)
        except RunStopError as stop:
            stop_run(self._store, episode.run_id, str(stop))
            raise
        except ProviderError as error:
            with self._store.writing() as session:
                settle(session, _lease(episode), Outcome(error=str(error)))
            raise
        finally:
            if account.unsaved:
                with self._store.writing() as session:
                    lock_run(session, episode.run_id)
                    save_usage(session, account.unsaved)

    def _environment(self, stored: _Stored) -> AnyEnvironment:
        plan = stored.plan
        task = plan.release.task(stored.episode.task)
        kept = json.loads(self._store.blobs.get(stored.seat.files)) if stored.seat.files else {}
        if is_team(task):
            assert plan.sandbox and plan.pool is not None, "a team run's plan has a sandbox and a pool"
            return TeamEnvironment(task, plan.release.code, plan.sandbox, plan.pool, kept)
        files = apply_patch(task.fixture["files"], kept.get("patch", {}))
        environment = Environment(task, plan.release.code, plan.sandbox, files)
        if environment.workspace:
            environment.workspace.resume(kept.get("remainder", {}))
            environment.workspace.wrecked = kept.get("wrecked", False)
        environment.restore([(step.event, step.audit) for step in stored.steps if step.audit])
        return environment

    def _save(self, stored: _Stored, environment: AnyEnvironment, gateway: BaseGateway) -> bool:
        events = gateway.trace.events[stored.seat.steps :]
        if not events:
            return True
        audit = {entry["step"]: entry for entry in environment.audit}
        kept = _to_keep(stored, environment, audit.get(events[0]["step"]))
        files = self._store.blobs.put(encode(kept)) if kept else stored.seat.files
        with self._store.writing() as session:
            if not _advance(
                session, stored, steps=len(gateway.trace.events), seconds=gateway.seconds, files=files
            ):
                return False
            session.add_all(
                StepRow(
                    episode_id=stored.episode.id,
                    step=event["step"],
                    event=event,
                    audit=audit.get(event["step"]),
                )
                for event in events
            )
        return True

    def _close(
        self, stored: _Stored, environment: AnyEnvironment, gateway: BaseGateway, stop: AgentStopError
    ) -> bool:
        episode, release = stored.episode, stored.plan.release
        evidence = environment.gather(gateway, stop.ending, stop.detail)
        kept = self._store.blobs.put(evidence.to_bytes()), evidence
        outcome = graded(release, release.task(episode.task), kept)
        with self._store.writing() as session:
            if not _advance(session, stored) or not settle(session, _lease(episode), outcome):
                return False
            for table in (StepRow, SeatRow):
                session.execute(delete(table).filter_by(episode_id=episode.id))
        return True


def _lease(episode: EpisodeRow) -> Lease:
    return Lease(
        episode.id, episode.task, episode.trial, 1, None, None, episode.run_id, episode.lease_token or ""
    )


def _to_keep(stored: _Stored, environment: AnyEnvironment, entry: Json | None) -> Json | None:
    """What the next call needs beside the steps, if this one may have changed it."""
    if isinstance(environment, TeamEnvironment):
        return environment.save()
    if environment.workspace and entry and entry["kind"] == "write" and environment.blocks(entry["tool"]):
        if environment.workspace.wrecked:
            return {"wrecked": True}
        before = stored.plan.release.task(stored.episode.task).fixture["files"]
        remainder = environment.workspace.remainder()
        return {"patch": make_patch(before, environment.workspace.collect()), "remainder": remainder}
    return None


def _gateway(stored: _Stored, environment: AnyEnvironment, meter: EpisodeMeter) -> BaseGateway:
    gateway: BaseGateway
    limits = stored.plan.options.limits
    if isinstance(environment, TeamEnvironment):
        from ..team.gateway import TeamGateway

        gateway = TeamGateway(environment, limits, meter)
    else:
        gateway = Gateway(stored.plan.release.task(stored.episode.task).prompts, environment, limits)
    elapsed = (utc_now() - stored.seat.opened_at).total_seconds()
    gateway.restore([step.event for step in stored.steps], stored.seat.seconds, elapsed)
    return gateway


def _advance(session: Session, stored: _Stored, **values: Any) -> bool:
    """False if another call was stored since this one read the episode."""
    lock_run(session, stored.episode.run_id)
    unmoved = update(SeatRow).filter_by(token_hash=stored.seat.token_hash, steps=stored.seat.steps)
    return bool(
        session.connection()
        .execute(unmoved.values(expires_at=DatabaseClock() + IDLE_SECONDS, **values))
        .rowcount
    )


def _plan(store: Store, run: RunRow, release: ReleaseRow) -> Plan:
    """Cached, since verifying a whole release would be most of a call's cost."""
    version = encode([run.id, run.options, run.sealed_key])  # A resume can change the budget and the keys.
    if (plan := _plans.get(version)) is None:
        if len(_plans) >= CACHED_PLANS:
            _plans.clear()
        options, pool_keys = RunOptions.model_validate(run.options), unseal_keys(store, run.sealed_key)[1]
        plan = _plans[version] = make_plan(store, release, run.agent, options, None, pool_keys)
    return plan
