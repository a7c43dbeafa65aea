"""The leaderboard, the other statistics, and exports. Each covers only the runs that the caller may see."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from clawlive import stats
from clawlive.access import visible_runs
from clawlive.doors.requests import json_response
from clawlive.stats import reading

from ..context import Graders, TheCaller, TheStore
from ..schemas import Conduct, Pool, RunStatus, Tally, Team

router = APIRouter(prefix="/v1", tags=["statistics"])
ReleaseName = Annotated[str | None, Query(max_length=200, description="The default is the newest.")]
PoolId = Annotated[
    str | None, Query(max_length=200, description="A team release's. The default is the most used.")
]
RunId = Annotated[str, Query(max_length=200)]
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


@router.get("/leaderboard", response_model=Leaderboard)
def read_leaderboard(
    store: TheStore,
    caller: TheCaller,
    release: ReleaseName = None,
    pool: PoolId = None,
    limit: Annotated[int, Query(ge=1, le=500)] = 100,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> Response:
    """Each agent's latest run that can be ranked, best first. The unranked are paged alongside."""
    return json_response(reading.read_board(store, caller, release, pool).describe(limit, offset))


@router.get("/runs/{run_id}/statistics", response_model=Statistics)
def read_run_statistics(store: TheStore, caller: TheCaller, run_id: str) -> Response:
    """Its rates with their intervals: overall, by family and by surface."""
    return json_response(reading.read_statistics(store, caller, run_id))


@router.get("/compare", response_model=Comparison)
def compare_runs(store: TheStore, caller: TheCaller, baseline: RunId, candidate: RunId) -> Response:
    """Two runs on one release, paired by task. Differences are the candidate's less the baseline's."""
    return json_response(reading.read_comparison(store, caller, baseline, candidate))


@router.get("/routing", response_model=Routing)
def read_routing(
    store: TheStore,
    caller: TheCaller,
    release: ReleaseName = None,
    pool: PoolId = None,
    max_cost: Annotated[float | None, Query(ge=1e-9, le=1e9, description="Dollars an episode.")] = None,
) -> Response:
    """The best agent for each family. It is 409 while no agent is ranked, or none is within the cost."""
    return json_response(stats.route(reading.read_board(store, caller, release, pool), max_cost))


@router.get("/task-health", response_model=Health)
def read_task_health(
    store: TheStore, caller: TheCaller, release: ReleaseName = None, pool: PoolId = None
) -> Response:
    """Which tasks tell the ranked agents apart."""
    return json_response(stats.task_health(reading.read_board(store, caller, release, pool)))


@router.get("/trend", response_model=Trend)
def read_trend(
    store: TheStore, caller: TheCaller, track: Literal["workflow", "team"] = "workflow"
) -> Response:
    """Each agent across releases, on the templates that they share."""
    return json_response(stats.trend(store, visible_runs(caller), track))


@router.get(
    "/runs/{run_id}/export",
    response_class=StreamingResponse,
    responses={200: {"content": {media_type: {} for _, media_type in reading.FILES.values()}}},
)
def export_run(
    store: TheStore,
    caller: TheCaller,
    run_id: str,
    format: reading.Format = "json",
    graders: Graders = "release",
) -> Response:
    """Every episode as a file, less what is secret. The HTML report is at `/runs/{run_id}/report`."""
    content, headers = reading.read_export(store, caller, run_id, format, graders)
    return StreamingResponse(content, headers=headers)
