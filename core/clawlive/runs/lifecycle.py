"""A run's own states: created, stopped, opened again, completed."""

import secrets
from collections.abc import Sequence
from itertools import product

from sqlalchemy import bindparam, exists, insert, select, update
from sqlalchemy.orm import Session

from ..errors import ClawliveError, NotFoundError
from ..release.manifest import TaskEntry
from ..store import Store
from ..store.columns import utc_now
from ..store.models import EpisodeRow, ReleaseRow, RunRow
from .options import RunOptions
from .plan import Plan

UNFINISHED = ("queued", "running")
NO_LEASE = {"lease_token": None, "lease_holder": None, "lease_until": None, "sent_at": None}
# These run for every episode, and building a statement takes longer than running it.
_LOCK = select(RunRow.status).where(RunRow.id == bindparam("run")).with_for_update()
_COMPLETE = update(RunRow).where(
    RunRow.id == bindparam("run"),
    RunRow.status.in_(UNFINISHED),
    ~exists().where(EpisodeRow.run_id == bindparam("run"), EpisodeRow.status.in_(UNFINISHED)),
)


def create_run(store: Store, plan: Plan) -> str:
    """Store a run with all its episodes queued, and return its id."""
    run = RunRow(
        release_id=plan.release_id,
        agent=plan.spec,
        options=plan.options.model_dump(mode="json"),
        whole=len(plan.tasks) == len(plan.release.entries),
    )
    with store.writing() as session:
        add_run(session, run, plan.tasks, plan.options.trials)
    return run.id


def add_run(session: Session, run: RunRow, tasks: Sequence[TaskEntry], trials: int) -> None:
    run.id = f"run-{secrets.token_hex(6)}"
    episodes = [
        {
            "id": f"{run.id}-{position}",
            "run_id": run.id,
            "position": position,
            "task": task.id,
            "trial": trial,
        }
        | task.model_dump(include={"template", "family", "surface"})
        for position, (task, trial) in enumerate(product(tasks, range(1, trials + 1)), 1)
    ]
    session.add(run)
    session.flush()
    session.execute(insert(EpisodeRow), episodes)


def find_run(store: Store, reference: str) -> tuple[RunRow, ReleaseRow]:
    """By id, or the newest for `last`."""
    query = select(RunRow, ReleaseRow).join(ReleaseRow).order_by(RunRow.created_at.desc()).limit(1)
    with store.reading() as session:
        found = session.execute(query if reference == "last" else query.where(RunRow.id == reference)).first()
    if found is None:
        raise NotFoundError(f"there is no run {reference[:120]!r}; see `clawlive runs`")
    return found[0], found[1]


def lock_run(session: Session, run_id: str) -> str:
    """Return its status. Whoever changes episodes does this first, so two writers never miss each other."""
    session.flush()
    return session.connection().scalars(_LOCK, {"run": run_id}).one()


def complete_if_done(session: Session, run_id: str) -> None:
    session.connection().execute(_COMPLETE, {"run": run_id, "status": "completed", **_ended(None)})


def stop_run(store: Store, run_id: str, reason: str) -> None:
    """Cancel what is not finished. Whoever is playing an episode loses its lease, and it gets no score."""
    with store.writing() as session:
        if lock_run(session, run_id) not in UNFINISHED:
            return
        episodes = update(EpisodeRow).where(EpisodeRow.run_id == run_id, EpisodeRow.status.in_(UNFINISHED))
        session.execute(episodes.values(status="cancelled", **NO_LEASE))
        run = update(RunRow).where(RunRow.id == run_id)
        session.execute(run.values(status="cancelled", **_ended(reason)))


def reopen_run(store: Store, run_id: str, options: RunOptions) -> None:
    """Queue again each episode that has no score. One that was graded is never played again."""
    with store.writing() as session:
        # Played from here, it would send this machine's provider key to an address that a submitter chose.
        if session.scalar(select(RunRow.queue).where(RunRow.id == run_id)):
            raise ClawliveError(f"{run_id} was submitted over REST; resume it at /v1/runs/{run_id}/resume")
        reopen(session, run_id, options)


def reopen(session: Session, run_id: str, options: RunOptions) -> bool:
    """False if every episode has its score."""
    lock_run(session, run_id)
    episodes = update(EpisodeRow).where(EpisodeRow.run_id == run_id)
    unscored = episodes.where(EpisodeRow.status.in_(("cancelled", "errored")))
    session.execute(unscored.values(status="queued", error=None, ended_at=None))
    waiting = session.connection().execute(
        episodes.where(EpisodeRow.status.in_(UNFINISHED)).values(attempts=0)
    )
    run = update(RunRow).where(RunRow.id == run_id)
    session.execute(run.values(options=options.model_dump(mode="json"), failed_starts=0))
    if waiting.rowcount:
        ended = run.where(RunRow.ended_at.is_not(None))
        session.execute(ended.values(status="queued", reason=None, ended_at=None))
    return bool(waiting.rowcount)


def _ended(reason: str | None) -> dict[str, object]:
    """However a run ends, its provider key is erased in the same statement."""
    return {"reason": reason, "ended_at": utc_now(), "sealed_key": None}
