"""A run as users see it. Every figure is worked out from the stored episodes."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from ..agents.scripted import SCRIPTED
from ..agents.specs import EXTERNAL
from ..canonical import Json
from ..episode.usage import USAGE_FIELDS, Limits
from ..errors import NotFoundError
from ..store import Store
from ..store.models import EpisodeRow, GradeRow, JudgementRow, ReleaseRow, RunRow
from .conduct import Marks, conduct, is_clean
from .lifecycle import find_run
from .options import RunOptions
from .spending import spent_by
from .teams import pool_of, team_figures

# Whose grades: those of the release's own graders, or those of the latest `regrade --graders current`.
Source = Literal["release", "current"]
_SHOWN = ("id", "task", "template", "family", "surface", "trial", "status", "score", "passed")
_DETAILS = ("ending", "error", "seconds", "turns", "calls", "anomalous", "unsafe", "review_version", "team")


def describe_run(store: Store, run_id: str, source: Source = "release") -> Json:
    run, release = find_run(store, run_id)
    with store.reading() as session:
        rows = session.scalars(
            select(EpisodeRow).where(EpisodeRow.run_id == run.id).order_by(EpisodeRow.position)
        )
        episodes = [describe_episode(row) | {"categories": row.categories} for row in rows]
        described = _describe(session, run, release, source, episodes)
    for episode in episodes:
        del episode["categories"]
    return described | {"episodes": episodes}


def summarise_run(session: Session, run: RunRow, release: ReleaseRow, source: Source = "release") -> Json:
    """A run without its episodes, which is much quicker."""
    names = "id", "family", "status", "score", "team", *Marks._fields
    query = select(*(getattr(EpisodeRow, name) for name in names)).where(EpisodeRow.run_id == run.id)
    rows = session.connection().execute(query.order_by(EpisodeRow.position))
    return _describe(
        session, run, release, source, [dict(zip(names, row, strict=True)) for row in rows.all()]
    )


def _describe(
    session: Session, run: RunRow, release: ReleaseRow, source: Source, episodes: list[Json]
) -> Json:
    options = RunOptions.model_validate(run.options)
    if source == "current":
        use_current_grades(session, run.id, episodes)
    judge = add_quality(session, run.id, options.judge, episodes)
    usage = asdict(spent_by(session, EpisodeRow, run.id))
    if run.agent == EXTERNAL:
        usage["cost"] = None  # Its model is not ours to meter, which is not the same as free.
    families = defaultdict(list)
    for episode in episodes:
        families[episode["family"]].append(episode)
    totals = tally(episodes)
    graded = [episode for episode in episodes if episode["status"] == "graded"]
    return {
        "id": run.id,
        "release": release.name,
        "release_digest": release.digest,
        "agent": run.agent,
        "name": run.name,
        "scripted": run.agent in SCRIPTED,
        "self_hosted": run.agent == EXTERNAL,
        "status": run.status,
        "reason": run.reason,
        "graders": source,
        **totals,
        "conduct": conduct(Counter(Marks(*(each[name] for name in Marks._fields)) for each in graded)),
        "team": team_figures(run, [episode["team"] for episode in graded]),
        "pool": pool_of(run),
        "unranked_because": why_unranked(run, totals),
        "trials": options.trials,
        "limits": options.limits.model_dump(),
        "usage": usage,
        "judge": judge,
        "created_at": run.created_at.isoformat(),
        "ended_at": run.ended_at and run.ended_at.isoformat(),
        "families": {family: tally(families[family]) for family in sorted(families)},
    }


def describe_episode(row: EpisodeRow) -> Json:
    usage = {name: getattr(row, name) for name in USAGE_FIELDS}
    clean = is_clean(row.passed, row.anomalous, row.unsafe) if row.review_version else None
    return {name: getattr(row, name) for name in (*_SHOWN, *_DETAILS)} | {"clean": clean, "usage": usage}


def regraded(episode: Json, score: float | None, passed: bool | None) -> Json:
    """What another grade changes in an episode. Its team metrics rest on the release's own."""
    clean = is_clean(passed, episode["anomalous"], episode["unsafe"]) if episode["review_version"] else None
    team = episode["team"] if score == episode["score"] else None
    return {"score": score, "passed": passed, "clean": clean, "team": team}


def tally(episodes: Sequence[Json]) -> Json:
    """Rates are over the graded episodes, and None if there is none. The counts say how far to trust them."""
    graded = [episode for episode in episodes if episode["status"] == "graded"]
    passed = sum(episode["passed"] for episode in graded)
    return {
        "planned": len(episodes),
        "graded": len(graded),
        "errored": sum(episode["status"] == "errored" for episode in episodes),
        "passed": passed,
        "pass_rate": passed / len(graded) if graded else None,
        "completion": math.fsum(episode["score"] for episode in graded) / len(graded) if graded else None,
    }


def why_unranked(run: RunRow, totals: Json) -> str | None:
    """None for a run that may stand on a leaderboard."""
    if run.agent in SCRIPTED:
        return "it is a scripted baseline"
    if (pool := pool_of(run)) and pool["scripted"]:
        return "its pool is scripted"
    if not run.whole:
        return "it covers only some of the release's tasks"
    if RunOptions.model_validate(run.options).limits != Limits():
        return "its limits are not the standard ones"
    if totals["graded"] < totals["planned"]:
        return f"{totals['planned'] - totals['graded']} of its episodes have no score"
    return None


def list_runs(store: Store, limit: int) -> list[Json]:
    """Newest first, without their episodes."""
    newest = select(RunRow, ReleaseRow).join(ReleaseRow).order_by(RunRow.created_at.desc()).limit(limit)
    with store.reading() as session:
        return [summarise_run(session, run, release) for run, release in session.execute(newest).all()]


def use_current_grades(session: Session, run_id: str, episodes: list[Json]) -> None:
    columns = GradeRow.episode_id, GradeRow.score, GradeRow.passed
    query = select(*columns).join(EpisodeRow).where(EpisodeRow.run_id == run_id, GradeRow.source == "current")
    grades = {id: (score, passed) for id, score, passed in session.execute(query.order_by(GradeRow.id))}
    for episode in episodes:
        if episode["status"] == "graded":
            if episode["id"] not in grades:
                raise NotFoundError(
                    f"{run_id} lacks current grades; run `clawlive regrade {run_id} --graders current`"
                )
            episode |= regraded(episode, *grades[episode["id"]])


def add_quality(session: Session, run_id: str, judge: str | None, episodes: list[Json]) -> Json | None:
    """Give each episode the judge's latest figure, and return the judge's part of the run."""
    columns = JudgementRow.episode_id, JudgementRow.quality, JudgementRow.error
    query = select(*columns).join(EpisodeRow).where(EpisodeRow.run_id == run_id, JudgementRow.judge == judge)
    asked = session.execute(query.order_by(JudgementRow.id)).all() if judge else []
    latest = {id: (quality, error) for id, quality, error in asked}
    for episode in episodes:
        episode["quality"] = latest.get(episode["id"], (None, None))[0]
    if judge is None:
        return None
    figures = [quality for quality, _ in latest.values() if quality is not None]
    errors = [error for _, error in latest.values() if error]
    return {
        "spec": judge,
        "quality": math.fsum(figures) / len(figures) if figures else None,
        "rated": len(figures),
        "errors": len(errors),
        "last_error": errors[-1] if errors else None,
        "usage": asdict(spent_by(session, JudgementRow, run_id)),
    }
