"""Who may play an episode. A lease is kept by heartbeat, and a write under a lost one is refused."""

import secrets
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, bindparam, func, insert, or_, select, update
from sqlalchemy.orm import Session

from ..canonical import Json
from ..episode.evidence import Evidence
from ..episode.grading import Grade
from ..store import Store
from ..store.columns import DatabaseClock, utc_now
from ..store.models import EpisodeRow, GradeRow, ReviewRow, RunRow
from .lifecycle import NO_LEASE, UNFINISHED, complete_if_done, lock_run
from .reviewing import EpisodeReview

LOST = "its worker stopped answering"
_HELD = update(EpisodeRow).where(
    EpisodeRow.id == bindparam("episode"), EpisodeRow.lease_token == bindparam("token")
)


@dataclass(frozen=True)
class Lease:
    """`evidence` is set if the episode was played before and only its grading failed."""

    episode_id: str
    task: str
    trial: int
    attempt: int
    evidence: str | None
    trace_head: str | None
    run_id: str
    token: str


@dataclass(frozen=True)
class Outcome:
    """How an attempt ended: with a `grade`, or with an `error` and perhaps a `retry`."""

    evidence: tuple[str, Evidence] | None = None
    grade: Grade | None = None
    review: EpisodeReview | None = None
    team: Json | None = None
    error: str | None = None
    retry: bool = False


def claim(store: Store, run_id: str, holder: str, *, jobs: int, only: Collection[str] = ()) -> list[Lease]:
    """Lease queued episodes, or `only` those, until `jobs` of the run are running over all workers."""
    token = secrets.token_hex(16)
    with store.writing() as session:
        if lock_run(session, run_id) not in UNFINISHED:
            return []
        running = session.scalars(select(func.count()).where(_in_run(run_id, "running"))).one()
        columns = EpisodeRow.id, EpisodeRow.task, EpisodeRow.trial, EpisodeRow.attempts + 1
        queued = select(*columns, EpisodeRow.evidence, EpisodeRow.trace_head).where(_in_run(run_id, "queued"))
        queued = (queued.where(EpisodeRow.id.in_(only)) if only else queued).order_by(EpisodeRow.position)
        leases = [Lease(*row, run_id, token) for row in session.execute(queued.limit(max(0, jobs - running)))]
        if leases:
            claimed = update(EpisodeRow).where(EpisodeRow.id.in_([lease.episode_id for lease in leases]))
            held = {"lease_token": token, "lease_holder": holder, "lease_until": _deadline(store)}
            session.connection().execute(
                claimed.values(status="running", attempts=EpisodeRow.attempts + 1, sent_at=None, **held)
            )
            waited = or_(RunRow.status == "queued", RunRow.reason.is_not(None))
            run = update(RunRow).where(RunRow.id == run_id, waited)
            session.connection().execute(run.values(status="running", reason=None, failed_starts=0))
    return leases


def renew(store: Store, run_id: str, leases: Sequence[Lease]) -> list[Lease]:
    """Extend these leases of one run, and return those that are lost."""
    held = update(EpisodeRow).where(
        _in_run(run_id, "running"), EpisodeRow.lease_token.in_({lease.token for lease in leases})
    )
    held = held.where(EpisodeRow.id.in_([lease.episode_id for lease in leases]))
    with store.writing() as session:
        lock_run(session, run_id)
        renewal = held.values(lease_until=_deadline(store)).returning(EpisodeRow.id, EpisodeRow.lease_token)
        kept = {tuple(row) for row in session.connection().execute(renewal)}
    return [lease for lease in leases if (lease.episode_id, lease.token) not in kept]


def settle(session: Session, lease: Lease, outcome: Outcome) -> bool:
    """Commit one attempt. False if the lease was lost, and then nothing is changed."""
    return settle_all(session, lease.run_id, [(lease, outcome)])[0]


def settle_all(session: Session, run_id: str, attempts: Sequence[tuple[Lease, Outcome]]) -> list[bool]:
    lock_run(session, run_id)
    database, kept, grades, reviews = session.connection(), [], [], []
    for lease, outcome in attempts:
        changes = {"episode": lease.episode_id, "token": lease.token, **_columns(outcome), **NO_LEASE}
        kept.append(held := bool(database.execute(_HELD, changes).rowcount))
        if held and outcome.grade:
            grades.append({"episode_id": lease.episode_id, "source": "release", **vars(outcome.grade)})
        if held and outcome.review:
            reviews.append({"episode_id": lease.episode_id, **outcome.review.row})
    if grades:
        database.execute(insert(GradeRow), grades)
    if reviews:
        database.execute(insert(ReviewRow), reviews)
    complete_if_done(session, run_id)
    return kept


def take_back(store: Store, run_id: str, dead_holders: Collection[str] = ()) -> bool:
    """Queue again what expired or dead holders had, while attempts remain. False once the run is over."""
    abandoned = or_(EpisodeRow.lease_until < DatabaseClock(), EpisodeRow.lease_holder.in_(dead_holders))
    lost = update(EpisodeRow).where(_in_run(run_id, "running"), abandoned)
    attempts = store.settings.episode_attempts
    with store.writing() as session:
        lock_run(session, run_id)
        given_up = _columns(Outcome(error=f"{LOST} on each of {attempts} attempts"))
        session.connection().execute(
            lost.where(EpisodeRow.attempts >= attempts).values(**given_up, **NO_LEASE)
        )
        session.connection().execute(lost.values(status="queued", error=LOST, **NO_LEASE))
        complete_if_done(session, run_id)
        return lock_run(session, run_id) in UNFINISHED


def give_back(store: Store, holder: str, run_id: str) -> None:
    """For a worker that is told to stop. That is no fault of its episodes, so the attempt does not count."""
    held = update(EpisodeRow).where(_in_run(run_id, "running"), EpisodeRow.lease_holder == holder)
    with store.writing() as session:
        lock_run(session, run_id)
        session.connection().execute(
            held.values(status="queued", attempts=EpisodeRow.attempts - 1, **NO_LEASE)
        )


def holders_of(store: Store, run_id: str) -> list[str]:
    with store.reading() as session:
        holders = session.scalars(
            select(EpisodeRow.lease_holder).where(_in_run(run_id, "running")).distinct()
        )
        return [holder for holder in holders if holder]


def _columns(outcome: Outcome) -> Json:
    status = "graded" if outcome.grade else "queued" if outcome.retry else "errored"
    columns: Json = {
        "status": status,
        "error": outcome.error,
        "ended_at": None if outcome.retry else utc_now(),
    }
    if outcome.evidence:
        key, evidence = outcome.evidence
        used = {name: evidence.end[name] for name in ("ending", "seconds", "turns", "calls")}
        columns |= {"evidence": key, "trace_head": evidence.head, **used}
    if outcome.grade:
        columns |= {"score": outcome.grade.score, "passed": outcome.grade.passed, "team": outcome.team}
    return columns | (outcome.review.marks if outcome.review else {})


def _in_run(run_id: str, status: str) -> ColumnElement[bool]:
    return (EpisodeRow.run_id == run_id) & (EpisodeRow.status == status)


def _deadline(store: Store) -> ColumnElement[float]:
    return DatabaseClock() + store.settings.lease_seconds
