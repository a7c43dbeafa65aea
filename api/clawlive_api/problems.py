"""Every refusal is an RFC 9457 problem document."""

import logging
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from clawlive.access import QuotaError
from clawlive.access.errors import status_of
from clawlive.doors.requests import json_response
from clawlive.errors import ClawliveError, HarnessError, IntegrityError

from .schemas import Problem

MEDIA_TYPE = "application/problem+json"
SHOWN_FAULTS = 5
log = logging.getLogger(__name__)


def problem(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    document = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    response = json_response(document, status, MEDIA_TYPE)
    response.headers.update(headers or {})
    return response


async def _refused(_: Request, error: ClawliveError) -> Response:
    if isinstance(error, HarnessError | IntegrityError):
        # Its words name the operator's hosts and files.
        log.error("%s", error)
        if isinstance(error, IntegrityError):
            return problem(500, "stored data is damaged; the operator's log says which")
        return problem(503, "a part of the service does not answer; try again soon", {"retry-after": "2"})
    status = status_of(error)
    headers = {"retry-after": str(error.retry_after)} if isinstance(error, QuotaError) else {}
    return problem(status, str(error), headers | ({"www-authenticate": "Bearer"} if status == 401 else {}))


async def _invalid(_: Request, error: RequestValidationError) -> Response:
    """It never quotes a value, since that may be a provider's key."""
    faults = [
        f"{'.'.join(str(part)[:40] for part in fault['loc'])}: {fault['msg']}"
        for fault in error.errors()[:SHOWN_FAULTS]
    ]
    if isinstance(error.body, bytes):
        faults.append("send JSON with `Content-Type: application/json`")
    return problem(422, "; ".join(faults))


async def _unrouted(_: Request, error: HTTPException) -> Response:
    return problem(error.status_code, f"{error.detail}; see /docs", dict(error.headers or {}))


async def _unforeseen(*_: object) -> Response:
    return problem(500, "the server failed; the operator's log says why")


HANDLERS = {
    ClawliveError: _refused,
    RequestValidationError: _invalid,
    HTTPException: _unrouted,
    Exception: _unforeseen,
}
_DOCUMENT = {"content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}}
REFUSALS: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "Refused. `detail` names the cause and the fix.", **_DOCUMENT},
    503: {"description": "The database or the store is away.", **_DOCUMENT},
}
