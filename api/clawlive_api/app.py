"""The app: the REST API, the doors of external episodes, and the dashboard at every other path."""

from importlib import import_module
from pkgutil import iter_modules

from fastapi import Depends, FastAPI
from starlette.types import ASGIApp, Receive, Scope, Send

from clawlive import __version__
from clawlive.access.quotas import RateLimiter
from clawlive.doors import external_doors
from clawlive.store import Store

from . import operations, reference, routes
from .bodies import BoundedBodies
from .context import EPISODE_PATH, current_caller
from .observing import Observed
from .problems import HANDLERS, REFUSALS

_OWN_PATHS = {"v1", "docs", "openapi.json", "healthz", "readyz", "metrics"}


def create_app(store: Store, dashboard: ASGIApp | None = None) -> ASGIApp:
    api = FastAPI(
        title="clawlive",
        version=__version__,
        summary="Submit workflow agents, follow their runs, and read what they verifiably did.",
        docs_url=None,
        redoc_url=None,
        exception_handlers=HANDLERS,  # type: ignore[arg-type]
        generate_unique_id_function=lambda route: route.name,
    )
    api.state.store, api.state.limiter = store, RateLimiter(store)
    for module in iter_modules(routes.__path__):
        api.include_router(
            import_module(f"{routes.__name__}.{module.name}").router,
            dependencies=[Depends(current_caller)],
            responses=REFUSALS,
        )
    api.add_middleware(BoundedBodies)
    api.include_router(operations.router)
    api.include_router(reference.router)
    api.mount(EPISODE_PATH, external_doors(store))

    # A mount at / would answer in HTML for the API's unknown paths and wrong methods too.
    async def either(scope: Scope, receive: Receive, send: Send) -> None:
        own = scope["path"].removeprefix("/").partition("/")[0] in _OWN_PATHS
        await (api if own or dashboard is None else dashboard)(scope, receive, send)

    observed = Observed(either)
    api.state.request_seconds = observed.seconds
    return observed
