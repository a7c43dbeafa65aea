"""For the operator's probes. They need no key, and show nothing of any one run."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest

from clawlive.doors.requests import json_response
from clawlive.hosting.health import WorkFigures, readiness
from clawlive.refresh.metrics import RefreshFigures

from .context import TheStore
from .problems import REFUSALS, problem

router = APIRouter(tags=["operations"], responses={503: REFUSALS[503]})


@router.get("/healthz")
async def health() -> dict[str, str]:
    """The process answers."""
    return {"status": "ok"}


@router.get("/readyz", response_model=dict[str, bool])
def ready(store: TheStore) -> Response:
    """The database, the store and any broker answer."""
    parts = readiness(store)
    if away := [name for name in parts if not parts[name]]:
        return problem(503, f"no answer from: {', '.join(away)}; the log says why")
    return json_response(parts)


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(request: Request, store: TheStore) -> Response:
    """In Prometheus's text format."""
    registry = CollectorRegistry()
    for collector in (
        WorkFigures(store),
        RefreshFigures(store),
        ProcessCollector(registry=None),
        request.app.state.request_seconds,
    ):
        registry.register(collector)
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)
