"""Runs as arrays, with one place for each task of their release."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import func, select

from ..canonical import Json
from ..runs.conduct import Marks, count_marks
from ..runs.teams import pool_of, team_figures
from ..store import Store
from ..store.models import EpisodeRow, ReleaseRow, RunRow
from .intervals import Figures, Groups

Mask = NDArray[np.bool_]
_RUNS_A_QUERY = 500
_GRADED = EpisodeRow.status == "graded"
_SUMS = {
    "planned": func.count(),
    "graded": func.count().filter(_GRADED),
    "errored": func.count().filter(EpisodeRow.status == "errored"),
    "passed": func.count().filter(EpisodeRow.passed.is_(True)),
    "points": func.sum(EpisodeRow.score),
    "seconds": func.sum(EpisodeRow.seconds).filter(_GRADED),
    "tokens": func.sum(EpisodeRow.input_tokens + EpisodeRow.cached_tokens + EpisodeRow.output_tokens),
    "cost": func.sum(EpisodeRow.cost),
    "unpriced": func.count() - func.count(EpisodeRow.cost),
}


class Tasks:
    """A release's tasks."""

    def __init__(self, release: ReleaseRow) -> None:
        entries = release.manifest["tasks"]
        self.ids: list[str] = [entry["id"] for entry in entries]
        self.families, self.surfaces, self.template_names = (
            np.array([entry[key] for entry in entries], dtype=object)
            for key in ("family", "surface", "template")
        )
        self.templates: Groups = np.unique(self.template_names, return_inverse=True)[1]
        demand = (release.manifest.get("demand") or {}).get("families", {})
        self.demand: dict[str, float] = {name: family["weight"] for name, family in demand.items()}


@dataclass(frozen=True, eq=False)
class Sheet:
    """One run. Each array holds a sum over a task's trials, and `teams` their metrics by its place."""

    run: RunRow
    tasks: Tasks
    marks: Counter[Marks]
    teams: dict[int, list[Json | None]]
    planned: Figures
    graded: Figures
    errored: Figures
    passed: Figures
    points: Figures
    seconds: Figures
    tokens: Figures
    cost: Figures
    unpriced: Figures

    @property
    def name(self) -> str:
        return self.run.name

    @property
    def scored(self) -> Mask:
        return self.graded > 0

    @cached_property
    def pool(self) -> Json | None:
        return pool_of(self.run)

    @cached_property
    def team(self) -> Json | None:
        return team_figures(self.run, [each for trials in self.teams.values() for each in trials])

    @cached_property
    def pass_rates(self) -> Figures:
        return self.passed / np.maximum(self.graded, 1)

    @cached_property
    def completions(self) -> Figures:
        return self.points / np.maximum(self.graded, 1)


def load_sheets(store: Store, release: ReleaseRow, runs: Sequence[RunRow]) -> list[Sheet]:
    tasks = Tasks(release)
    places = {id: place for place, id in enumerate(tasks.ids)}
    sums = {run.id: np.zeros((len(_SUMS), len(places))) for run in runs}
    keys = EpisodeRow.run_id, EpisodeRow.task
    query = select(*keys, *(func.coalesce(each, 0) for each in _SUMS.values())).group_by(*keys)
    played = select(*keys, EpisodeRow.team).where(_GRADED).order_by(EpisodeRow.position)
    marks: dict[str, Counter[Marks]] = {}
    teams: dict[str, dict[int, list[Json | None]]] = {run.id: {} for run in runs}
    with store.reading() as session:
        for start in range(0, len(runs), _RUNS_A_QUERY):
            batch = [run.id for run in runs[start : start + _RUNS_A_QUERY]]
            for run_id, task, *figures in session.connection().execute(
                query.where(EpisodeRow.run_id.in_(batch))
            ):
                sums[run_id][:, places[task]] = np.array(figures, dtype=float)
            marks |= count_marks(session, batch)
            if release.track == "team":
                for run_id, task, team in session.execute(played.where(EpisodeRow.run_id.in_(batch))):
                    teams[run_id].setdefault(places[task], []).append(team)
    return [
        Sheet(run, tasks, marks[run.id], teams[run.id], **dict(zip(_SUMS, sums[run.id], strict=True)))
        for run in runs
    ]
