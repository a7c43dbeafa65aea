"""The leaderboard, the other statistics, and exports. Each covers only the runs that the caller may see."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse

from clawlive import stats
from clawlive.access import visible_runs
from clawlive.doors.requests import json_response
from clawlive.stats import reading

from ..context import Graders, TheCaller, TheStore
from ..stats_schemas import Comparison, Health, Leaderboard, Routing, Statistics, Trend

router = APIRouter(prefix="/v1", tags=["statistics"])
ReleaseName = Annotated[str | None, Query(max_length=200, description="The default is the newest.")]
PoolId = Annotated[
    str | None, Query(max_length=200, description="A team release's. The default is the most used.")
]
RunId = Annotated[str, Query(max_length=200)]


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
