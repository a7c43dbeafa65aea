"""The leaderboard."""

from collections import Counter

from sqlalchemy import true

from ..access.secrecy import without_hazards
from ..canonical import Json
from ..errors import NotFoundError
from ..store import Store
from ..store.models import ReleaseRow
from .sheets import Sheet, Tasks, load_sheets
from .standings import Ranking, Visible, best_first, standings_of

EVERY_RUN = true()


class Board:
    """Each agent's latest run that can be ranked, best first. To take its best would reward retrying.

    An agent with no such run is among the `unranked`, with its latest run. On the team track only the runs
    on one `pool` are ranked, by default the most used. A `secret` board gives no hazard away.
    """

    def __init__(
        self,
        store: Store,
        release: ReleaseRow,
        visible: Visible = EVERY_RUN,
        pool: str | None = None,
        *,
        secret: bool = False,
    ) -> None:
        self.release = release
        self.tasks = Tasks(release)
        self._secret = secret
        self._standings = standings_of(store, release, visible)
        self._ranking = self._ranking_on(pool)
        self.ranked, self.unranked = self._ranking.sheets, self._standings.unranked
        # These gain episodes or costs with no change to their own rows.
        if moving := [sheet.run for sheet in self.unranked if sheet.run.status != "completed"]:
            settled = [sheet for sheet in self.unranked if sheet.run.status == "completed"]
            self.unranked = best_first(settled + load_sheets(store, release, moving))

    def describe(self, limit: int | None = None, offset: int = 0) -> Json:
        """`limit` and `offset` apply to the ranked and the unranked alike."""
        sizes = Counter(self.tasks.families)
        families = sorted(sizes, key=lambda name: (-self.tasks.demand.get(name, 0), name))
        return {
            "release": self.release.name,
            "track": self.release.track,
            "imported": self.release.archive is None,
            "answers_public": self.release.retired_at is not None,
            "tasks": len(self.tasks.ids),
            "families": {
                name: {"tasks": sizes[name], "weight": self.tasks.demand.get(name)} for name in families
            },
            "pool": self._ranking.pool,
            "pools": [
                each.pool | {"ranked": len(each.sheets)} for each in self._standings.rankings if each.pool
            ],
            "ranked": len(self.ranked),
            "entries": [
                self._entry(self.ranked[place], self._ranking.rank(place))
                for place in range(len(self.ranked))[offset:][:limit]
            ],
            "unranked": [
                self._entry(sheet, {"rank": None, "rank_range": None})
                for sheet in self.unranked[offset:][:limit]
            ],
        }

    def _entry(self, sheet: Sheet, rank: Json) -> Json:
        entry = self._standings.summary(sheet) | rank
        return without_hazards(sheet.run, entry) if self._secret else entry

    def _ranking_on(self, pool: str | None) -> Ranking:
        rankings = self._standings.rankings
        if pool is None:
            return rankings[0] if rankings else Ranking([])
        pools = {each.pool["identity"]: each for each in rankings if each.pool}
        if pool not in pools:
            advice = f"choose one of {', '.join(list(pools)[:10])}" if pools else "leave the pool out"
            raise NotFoundError(
                f"no run is ranked on {self.release.name} with the pool {pool[:80]!r}; {advice}"
            )
        return pools[pool]
