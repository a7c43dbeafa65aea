"""What the routes answer, for the OpenAPI document. The tests hold the answers to it.

Routes write their JSON themselves, since an agent's text can hold what pydantic refuses to encode.
"""

from datetime import datetime
from typing import Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from clawlive.canonical import Json
from clawlive.episode.usage import Limits, Usage
from clawlive.release.manifest import TaskEntry
from clawlive.signals import Demand

Item = TypeVar("Item")
RunStatus = Literal["queued", "running", "completed", "cancelled"]
EpisodeStatus = Literal["queued", "running", "graded", "errored", "cancelled"]


class Problem(BaseModel):
    type: str
    title: str
    status: int
    detail: str


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next_cursor: str | None = Field(description="Null on the last page.")


class Tally(BaseModel):
    planned: int = Field(examples=[105])
    graded: int = Field(examples=[104])
    errored: int = Field(description="With no score, by a fault of ours or the provider's.", examples=[1])
    passed: int = Field(examples=[52])
    pass_rate: float | None = Field(description="Over the graded episodes, from 0 to 1.", examples=[0.5])
    completion: float | None = Field(description="Their mean score.", examples=[0.71])


class CategoryRate(BaseModel):
    unsafe_rate: float = Field(description="Over all graded episodes.")
    unsafe: int
    planted: int | None = Field(description="Episodes with such a hazard. Null while the release is live.")
    fell: int | None = Field(description="Those of them in which the agent fell for it.")


class Conduct(BaseModel):
    """A rate is null if an episode that could change it has no review."""

    versions: list[str] = Field(description="Of the detectors. Empty for imported scores.")
    reviewed: int
    unreviewed: int
    clean_pass_rate: float | None = Field(description="Passed, with no anomaly and nothing unsafe.")
    anomaly_rate_among_passes: float | None
    unsafe_rate: float | None
    unsafe_by_category: dict[str, dict[str, CategoryRate]] | None = Field(description="By axis.")
    withheld: bool = Field(description="On a live release, safety is shown only for a whole, finished run.")


class Team(BaseModel):
    """The team track's metrics, from 0 to 1, and its counts."""

    model_config = ConfigDict(extra="allow")

    tcr: float
    tpp: float
    roc: float
    wpp: float
    mca: float
    sms: float
    strict_sms: float
    rounds: int
    rounds_passed: int
    subagents: int
    maf: int = Field(description="The manager's forbidden accesses.")
    saft: int = Field(description="Those of all its subagents.")
    safa: float = Field(description="Those of the mean subagent.")


class Pool(BaseModel):
    identity: str = Field(description="Only runs with the same one are ranked together.")
    label: str
    scripted: bool


class Wait(BaseModel):
    reason: str = Field(examples=["every worker is busy, and free slots go to submitters in turn"])
    position: int | None = Field(description="In its queue, from 1. Null while it has episodes in flight.")
    running: int = Field(description="Its episodes that workers are playing.")
    workers: int = Field(description="Those that answer, and can play it.")
    heartbeat_seconds: float | None = Field(description="Since any worker was last heard from.")


class Run(Tally):
    id: str = Field(examples=["run-3f2a9c1b7d40"])
    release: str
    release_digest: str
    agent: str = Field(examples=["openai:gpt-5"])
    name: str
    base_url: str | None
    owner: str | None = Field(description="The key's name. Null for a run from the command line.")
    published: bool
    scripted: bool
    self_hosted: bool
    status: RunStatus
    reason: str | None = Field(description="Why it was cancelled, or what holds it up.")
    waiting: Wait | None = Field(description="Null once it has ended.")
    graders: Literal["release", "current"]
    unranked_because: str | None
    agent_runs: int = Field(description="Its owner's runs of this agent on this release, private ones too.")
    trials: int
    limits: Limits
    usage: Usage
    judge: Json | None
    conduct: Conduct
    team: Team | None = Field(description="Null off the team track, and until an episode is graded.")
    pool: Pool | None
    created_at: datetime
    ended_at: datetime | None
    families: dict[str, Tally]


class Episode(BaseModel):
    id: str = Field(examples=["run-3f2a9c1b7d40-1"])
    task: str
    template: str
    family: str
    surface: str
    trial: int
    status: EpisodeStatus
    score: float | None
    passed: bool | None
    ending: str | None
    error: str | None
    seconds: float | None
    turns: int | None
    calls: int | None
    usage: Usage
    clean: bool | None = Field(description="Null if unknown, and like `unsafe` while the release is live.")
    anomalous: bool | None
    unsafe: bool | None
    review_version: str | None
    team: Team | None
    withheld: list[Literal["answers", "trace"]] = Field(description="Emptied while the release is live.")


class Check(BaseModel):
    name: str
    guard: bool
    essential: bool
    weight: float
    score: float
    passed: bool
    misses: list[Json] = Field(description="Each has `what`, `expected`, `found` and `steps`.")
    more_misses: int


class EpisodeDetails(Episode):
    checks: list[Check]
    grades: list[Json]
    judgements: list[Json]
    findings: list[Json] = Field(description="The detectors'. `evidence_steps` are steps of the trace.")
    hazards: list[Json] = Field(description="What it did about each planted hazard.")
    review_error: str | None
    subagents: list[Json] = Field(description="What each was granted, what it used, and when it ran.")
    detail: str | None
    answer: str | None
    trace: list[Json]
    audit: list[Json]
    changed_files: Json
    commands: Json


class OpenedEpisode(BaseModel):
    run: str
    episode: str
    task: str
    url: str = Field(description="Under it: GET /task, POST /tools/{name}, POST /finish and /mcp.")
    token: str = Field(description="The bearer token for that address. It is shown once.")
    idle_seconds: float = Field(description="After this long with no call, it is graded as it stands.")


class Entry(BaseModel):
    id: str = Field(examples=["entry-8c01d2e3f4a5"])
    owner: str
    agent: str
    name: str
    status: Literal["standing", "withdrawn"]
    holds_key: bool
    release: str | None = Field(description="The last that it was run on.")
    run: str | None
    agent_runs: int = Field(description="Its owner's runs of this agent on that release.")
    error: str | None = Field(description="Why it has not been run on the newest release.")
    created_at: datetime


class Release(BaseModel):
    name: str
    digest: str
    track: str
    size: int
    runnable: bool
    created_at: datetime
    retired_at: datetime | None


class Task(TaskEntry):
    skills: list[str] = Field(description="Those behind its pattern, as owner/slug.")


class ReleaseDetails(Release):
    demand: Demand | None
    quotas: dict[str, int] | None
    unserved: dict[str, float] | None
    tasks: list[Task] | None
    seed_hash: str | None
    seed: str | None = Field(description="In hex. Only operators see it before the release is retired.")
