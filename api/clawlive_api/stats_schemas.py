"""What the routes of statistics answer, for the OpenAPI document."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from .schemas import Conduct, Pool, RunStatus, Tally, Team

Interval = Annotated[list[float], Field(min_length=2, max_length=2, description="At 95%.")]


class Figures(Tally):
    tasks: int
    templates: int
    weighted_pass_rate: float | None = Field(description="Families count by their demand.")
    pass_rate_interval: Interval | None
    completion_interval: Interval | None
    weighted_pass_rate_interval: Interval | None


class Statistics(Figures):
    agent: str
    spec: str
    run: str
    status: RunStatus
    scripted: bool
    self_hosted: bool
    imported: bool
    unranked_because: str | None
    pass_at_k: dict[str, float]
    pass_all_k: dict[str, float]
    tokens_per_episode: float | None
    seconds_per_episode: float | None
    cost_per_episode: float | None
    cost: float | None
    conduct: Conduct
    pool: Pool | None
    team: Team | None
    sms_interval: Interval | None
    scenarios: dict[str, dict[str, int | float]] | None = Field(description="Team metrics, by task.")
    families: dict[str, Figures]
    surfaces: dict[str, Figures]


class Standing(Statistics):
    rank: int | None
    rank_range: list[int] | None = Field(description="The best and worst ranks that the data leave open.")
    runs: int = Field(description="Its owner's runs of this agent on this release, private ones too.")


class FamilyShare(BaseModel):
    tasks: int
    weight: float | None


class RankedPool(Pool):
    ranked: int


class Leaderboard(BaseModel):
    release: str
    track: str
    imported: bool
    answers_public: bool = Field(description="If so, an agent may have known them.")
    tasks: int
    families: dict[str, FamilyShare]
    pool: Pool | None = Field(description="The one that all of `entries` were run on.")
    pools: list[RankedPool] = Field(description="Each has its own ranking. Ask for one by its `identity`.")
    ranked: int = Field(description="Over all pages.")
    entries: list[Standing]
    unranked: list[Standing]


class Paired(BaseModel):
    tasks: int
    baseline_pass_rate: float
    candidate_pass_rate: float
    difference: float
    difference_interval: Interval
    completion_difference: float


class Flip(BaseModel):
    task: str
    family: str
    baseline: float
    candidate: float


class Comparison(Paired):
    release: str
    baseline: Statistics
    candidate: Statistics
    unpaired: int
    p_value: float
    verdict: Literal["better", "worse", "undecided"]
    families: dict[str, Paired]
    gained: list[Flip]
    lost: list[Flip]


class Outcome(BaseModel):
    tasks: int
    pass_rate: float
    cost_per_episode: float | None


class Route(Outcome):
    agent: str
    spec: str
    run: str


class Routing(BaseModel):
    format: int
    release: str
    max_cost: float | None
    left_out: list[str]
    best_single: Route
    routes: dict[str, Route]
    routed: Outcome
    hindsight_gain: float
    gain: float = Field(description="Cross-validated.")
    gain_interval: Interval


class TaskHealth(BaseModel):
    task: str
    template: str
    family: str
    pass_rate: float
    band: Literal["all_fail", "hard", "middle", "easy", "all_pass"]
    spread: float
    discrimination: float | None


class Health(BaseModel):
    release: str
    agents: int
    bands: dict[str, int]
    tasks: list[TaskHealth]


class TrendPoint(BaseModel):
    release: str
    run: str
    pass_rate: float
    raw_change: float | None
    shared_templates: int
    change: float | None
    change_interval: Interval | None


class AgentTrend(BaseModel):
    agent: str
    points: list[TrendPoint]


class Trend(BaseModel):
    releases: list[str]
    agents: list[AgentTrend]
