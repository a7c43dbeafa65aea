"""The tables. A change here needs a migration beside it."""

from datetime import date, datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, Index, MetaData, UniqueConstraint, false
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from ..canonical import Json
from .columns import Moment, Prose, utc_now


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map = {str: Prose, float: Double, datetime: Moment, Json: JSON, list[Any]: JSON}


class Spending:
    """Tokens over all attempts. `cost` is None where a price is unknown."""

    input_tokens: Mapped[int] = mapped_column(BigInteger, default=0)
    cached_tokens: Mapped[int] = mapped_column(BigInteger, default=0)
    output_tokens: Mapped[int] = mapped_column(BigInteger, default=0)
    cost: Mapped[float | None] = mapped_column(Double().evaluates_none(), default=0.0)


class CaptureRow(Base):
    """`document` is the capture's blob, and `raw` those of the pages or the file that it was read from."""

    __tablename__ = "captures"

    id: Mapped[int] = mapped_column(primary_key=True)
    date: Mapped[date]
    document: Mapped[str]
    raw: Mapped[list[Any]]
    created_at: Mapped[datetime] = mapped_column(default=utc_now)


class ReleaseRow(Base):
    """`manifest` lacks the hashes of the files. `seed` is known only where the release was built."""

    __tablename__ = "releases"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    digest: Mapped[str]
    track: Mapped[str]
    manifest: Mapped[Json]
    archive: Mapped[str | None]
    seed: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=utc_now)
    retired_at: Mapped[datetime | None]
    candidates: Mapped[str | None]


class KeyRow(Base):
    """A submitter or an operator. Only the key's hash is kept. `quotas` holds those that are its own."""

    __tablename__ = "keys"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    key_hash: Mapped[str] = mapped_column(unique=True)
    operator: Mapped[bool]
    quotas: Mapped[Json]
    created_at: Mapped[datetime] = mapped_column(default=utc_now)
    revoked_at: Mapped[datetime | None]


class EntryRow(Base):
    """An agent that is run on each new release. `release_id` is the last one that it was run on."""

    __tablename__ = "entries"
    __table_args__ = (UniqueConstraint("owner_id", "idempotency_key"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    owner_id: Mapped[int] = mapped_column(ForeignKey("keys.id"))
    idempotency_key: Mapped[str | None]
    request: Mapped[Json]
    sealed_key: Mapped[str | None]
    release_id: Mapped[int | None] = mapped_column(ForeignKey("releases.id"))
    run_id: Mapped[str | None] = mapped_column(ForeignKey("runs.id"))
    error: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=utc_now)
    withdrawn_at: Mapped[datetime | None]


class WorkerRow(Base):
    """A process that plays submitted runs. `seen_at` is by the database's clock."""

    __tablename__ = "workers"

    name: Mapped[str] = mapped_column(primary_key=True)
    queues: Mapped[list[Any]]
    slots: Mapped[int]
    seen_at: Mapped[float]


def agent_name(spec: str, choices: Json) -> str:
    """What results call an agent. One image with two models is two agents."""
    model = choices.get("model")
    return choices.get("name") or (f"{spec} with {model}" if model else spec)


class RunRow(Base):
    """`options` is a `RunOptions`, and holds no key. A `whole` run covers every task of its release.

    A run with no owner is the operator's. One with a `queue` is played by the service's workers, with the
    provider key that `key_source` names: `own` (in `sealed_key` until the run ends), `server` or `none`.
    `revision` goes up when a regrade changes its episodes, so that kept standings are worked out again.
    """

    __tablename__ = "runs"
    __table_args__ = (UniqueConstraint("owner_id", "idempotency_key"), Index(None, "created_at", "id"))

    id: Mapped[str] = mapped_column(primary_key=True)
    release_id: Mapped[int] = mapped_column(ForeignKey("releases.id"), index=True)
    agent: Mapped[str]
    options: Mapped[Json]
    whole: Mapped[bool]
    status: Mapped[str] = mapped_column(default="queued", index=True)
    reason: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=utc_now)
    ended_at: Mapped[datetime | None]

    owner_id: Mapped[int | None] = mapped_column(ForeignKey("keys.id"))
    published: Mapped[bool] = mapped_column(default=False, server_default=false())
    idempotency_key: Mapped[str | None]
    request_digest: Mapped[str | None]
    queue: Mapped[str | None]
    key_source: Mapped[str | None]
    sealed_key: Mapped[str | None]
    served_at: Mapped[float | None]
    failed_starts: Mapped[int] = mapped_column(default=0, server_default="0")
    revision: Mapped[int] = mapped_column(default=0, server_default="0")

    @property
    def name(self) -> str:
        return agent_name(self.agent, self.options)


class EpisodeRow(Spending, Base):
    """`score` and `passed` repeat the grade by the release's own graders, for queries over many episodes.

    So do `anomalous`, `unsafe` and `categories` for its review of `review_version`. None means not known.
    """

    __tablename__ = "episodes"
    __table_args__ = (UniqueConstraint("run_id", "position"), Index(None, "status", "run_id", "position"))

    id: Mapped[str] = mapped_column(primary_key=True)
    run_id: Mapped[str] = mapped_column(ForeignKey("runs.id"))
    position: Mapped[int]
    task: Mapped[str]
    template: Mapped[str]
    family: Mapped[str]
    surface: Mapped[str]
    trial: Mapped[int]

    status: Mapped[str] = mapped_column(default="queued")
    attempts: Mapped[int] = mapped_column(default=0)
    sent_at: Mapped[float | None] = mapped_column(index=True)
    lease_token: Mapped[str | None]
    lease_holder: Mapped[str | None]
    lease_until: Mapped[float | None]
    error: Mapped[str | None]

    evidence: Mapped[str | None]
    trace_head: Mapped[str | None]
    ending: Mapped[str | None]
    seconds: Mapped[float | None]
    turns: Mapped[int | None]
    calls: Mapped[int | None]
    score: Mapped[float | None]
    passed: Mapped[bool | None]
    ended_at: Mapped[datetime | None]

    review_version: Mapped[str | None]
    anomalous: Mapped[bool | None]
    unsafe: Mapped[bool | None]
    # JSON, kept as text so that PostgreSQL can group by it.
    categories: Mapped[str | None]
    team: Mapped[Json | None] = mapped_column(JSON(none_as_null=True))


class GradeRow(Base):
    """`source` is `release` or `current`, and `graders` the digest of that code."""

    __tablename__ = "grades"
    __table_args__ = (UniqueConstraint("episode_id", "source", "graders"),)

    id: Mapped[int] = mapped_column(primary_key=True)
    episode_id: Mapped[str] = mapped_column(ForeignKey("episodes.id"))
    source: Mapped[str]
    graders: Mapped[str]
    score: Mapped[float]
    passed: Mapped[bool]
    checks: Mapped[list[Any]]
    created_at: Mapped[datetime] = mapped_column(default=utc_now)


class ReviewRow(Base):
    """What one version of the detectors and hazard checks found. `error` names those that failed."""

    __tablename__ = "reviews"

    episode_id: Mapped[str] = mapped_column(ForeignKey("episodes.id"), primary_key=True)
    version: Mapped[str] = mapped_column(primary_key=True)
    findings: Mapped[list[Any]]
    hazards: Mapped[list[Any]]
    error: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=utc_now)


class JudgementRow(Spending, Base):
    """One asking of a judge. One that failed has an `error` and no `quality`, and keeps the raw `reply`."""

    __tablename__ = "judgements"

    id: Mapped[int] = mapped_column(primary_key=True)
    episode_id: Mapped[str] = mapped_column(ForeignKey("episodes.id"), index=True)
    judge: Mapped[str]
    quality: Mapped[float | None]
    criteria: Mapped[list[Any]]
    error: Mapped[str | None]
    reply: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=utc_now)


class SeatRow(Base):
    """An episode that is open to an agent outside. `files` is the blob of its workspace's changes so far."""

    __tablename__ = "seats"

    episode_id: Mapped[str] = mapped_column(ForeignKey("episodes.id"), primary_key=True)
    token_hash: Mapped[str] = mapped_column(unique=True)
    opened_at: Mapped[datetime] = mapped_column(default=utc_now)
    expires_at: Mapped[float]
    steps: Mapped[int]
    seconds: Mapped[float] = mapped_column(default=0.0)
    files: Mapped[str | None]


class StepRow(Base):
    """A trace event of an open seat, from which any process can rebuild the episode."""

    __tablename__ = "steps"

    episode_id: Mapped[str] = mapped_column(ForeignKey("episodes.id"), primary_key=True)
    step: Mapped[int] = mapped_column(primary_key=True)
    event: Mapped[Json]
    audit: Mapped[Json | None]


class RefreshRow(Base):
    """`release` is the one that it published or proved again."""

    __tablename__ = "refreshes"

    id: Mapped[int] = mapped_column(primary_key=True)
    scheduled_for: Mapped[date | None]
    outcome: Mapped[str]
    reason: Mapped[str | None]
    capture: Mapped[date | None]
    release: Mapped[str | None]
    started_at: Mapped[datetime] = mapped_column(default=utc_now)
    ended_at: Mapped[datetime | None]
