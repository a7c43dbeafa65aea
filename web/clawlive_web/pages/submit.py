"""The form that submits a run."""

import secrets

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse
from pydantic import ValidationError

from clawlive.access import may_see_answers
from clawlive.access.errors import status_of
from clawlive.errors import ClawliveError, HarnessError, IntegrityError, UsageError
from clawlive.hosting.requests import AgentRequest, PoolModelRequest, PoolRequest, RunRequest
from clawlive.hosting.submission import submit
from clawlive.release.shelf import find_release

from ..visit import Fields, TheVisit, Visit

router = APIRouter(prefix="/submit")


@router.get("")
def form(visit: TheVisit, release: str = "") -> Response:
    return _form(visit, {"release": release})


@router.post("")
def send(visit: TheVisit, fields: Fields) -> Response:
    try:
        # The form's token makes a double click one run.
        run_id = submit(visit.store, visit.actor, _request(fields), fields.get("token", "")[:64] or None)
    except (HarnessError, IntegrityError):
        raise
    except ClawliveError as error:
        return _form(visit, fields, error)
    return RedirectResponse(f"/runs/{run_id}", 303)


def _request(fields: dict[str, str]) -> RunRequest:
    agent = {name: fields[name] for name in AgentRequest.model_fields if name in fields}
    asked = {name: fields[name] for name in ("release", "trials", "budget", "publish") if name in fields}
    families = [fields["family"]] if "family" in fields else None
    pool = {
        key: {
            name: fields[f"{key}_{name}"]
            for name in PoolModelRequest.model_fields
            if f"{key}_{name}" in fields
        }
        for key in PoolRequest.model_fields
    }
    nested = {"agent": agent, "families": families, "pool": pool if any(pool.values()) else None}
    try:
        return RunRequest.model_validate(asked | nested, strict=False)
    except ValidationError as error:
        fault = error.errors()[0]
        # A pool's fault is also located by the name of its class, which says nothing to a reader.
        parts = ["pool", *fault["loc"][2:4]] if fault["loc"][0] == "pool" else fault["loc"][:2]
        place = " ".join(map(str, parts)).replace("_", " ")
        raise UsageError(f"{place} is not valid: {fault['msg'].lower()}") from None


def _form(visit: Visit, fields: dict[str, str], error: ClawliveError | None = None) -> Response:
    names = visit.release_names(runnable=True)
    newest = visit.newest_releases()
    chosen = (
        fields["release"] if fields.get("release") in names else newest.get("workflow", newest.get("team"))
    )
    release = find_release(visit.store, chosen) if chosen else None
    return visit.page(
        "submit",
        status_of(error) if error else 200,
        names=names,
        target=release,
        pool_keys=list(PoolRequest.model_fields) if "team" in newest else [],
        scripted=release and may_see_answers(visit.caller, release),
        fields={name: value for name, value in fields.items() if not name.endswith("api_key")},
        problem=error and str(error),
        token=secrets.token_hex(16),
    )
