"""The dashboard's app: its pages, its headers and its refusals."""

import logging
from http import HTTPStatus
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from clawlive.access import ANONYMOUS, QuotaError
from clawlive.access.errors import status_of
from clawlive.access.quotas import RateLimiter
from clawlive.errors import ClawliveError, HarnessError, IntegrityError
from clawlive.store import Store

from .pages import account, board, choosing, demand, episode, releases, runs, submit
from .visit import Visit

MAX_BODY_BYTES = 2**20
HEADERS = {
    "content-security-policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
}
log = logging.getLogger(__name__)


def dashboard(store: Store) -> ASGIApp:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.store, app.state.limiter = store, RateLimiter(store)
    for kind in (ClawliveError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _refusal)
    for module in (board, runs, episode, choosing, demand, releases, submit, account):
        app.include_router(module.router, max_body_size=MAX_BODY_BYTES)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))

    async def with_headers(scope: Scope, receive: Receive, send: Send) -> None:
        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                # A page depends on who asks, so nothing may keep it.
                kept = "no-cache" if scope["path"].startswith("/static/") else "no-store"
                MutableHeaders(scope=message).update(HEADERS | {"cache-control": kept})
            await send(message)

        await app(scope, receive, sending)

    return with_headers


def _refusal(request: Request, error: Exception) -> Response:
    status, message = 500, "the server failed; the operator's log says why"
    if isinstance(error, HarnessError | IntegrityError):
        # Its words name the operator's hosts and files.
        log.error("%s", error)
        if isinstance(error, HarnessError):
            status, message = 503, "a part of the service does not answer; try again soon"
    elif isinstance(error, ClawliveError):
        status, message = status_of(error), str(error)
    elif isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        status, message = 422, f"the address has a wrong {fault['loc'][-1]}: {fault['msg'].lower()}"
    elif isinstance(error, HTTPException):
        status = error.status_code
        message = "there is no page at this address" if status == 404 else error.detail
    visit = Visit(request, request.app.state.store, getattr(request.state, "caller", ANONYMOUS))
    response = visit.page("refusal", status, heading=HTTPStatus(status).phrase, message=message, code=status)
    if isinstance(error, QuotaError):
        response.headers["retry-after"] = str(error.retry_after)
    return response
