"""One request: who is asking, whether a form is really theirs, and the page that they get."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Query, Request, Response
from fastapi.responses import HTMLResponse
from sqlalchemy import select

from clawlive.access import ANONYMOUS, OPERATOR, Caller, ForbiddenError, authenticate
from clawlive.access.settings import service_settings
from clawlive.access.vault import unseal
from clawlive.errors import ClawliveError, HarnessError, NotFoundError
from clawlive.release.shelf import newest_runnable
from clawlive.stats import Board
from clawlive.stats.reading import read_board
from clawlive.store import Store
from clawlive.store.models import ReleaseRow

from .rendering import link, render

COOKIE = "clawlive_session"
MENU_RELEASES = 12


@dataclass(frozen=True)
class Visit:
    request: Request
    store: Store
    caller: Caller

    @property
    def actor(self) -> Caller:
        """Who writes. Someone alone at their own machine can already do it all on the command line."""
        return OPERATOR if self.caller.alone else self.caller

    @property
    def pool(self) -> str | None:
        """The one asked for, on a team release. Links and forms pass it on."""
        return self.request.query_params.get("pool") or None

    def board(self, release: str | None) -> Board | None:
        """None while there is no release at all."""
        try:
            return read_board(self.store, self.caller, release or None, self.pool)
        except NotFoundError:
            if release or self.pool:
                raise
            return None

    def release_names(self, *, runnable: bool = False) -> list[str]:
        newest = select(ReleaseRow.name).order_by(ReleaseRow.id.desc()).limit(MENU_RELEASES)
        with self.store.reading() as session:
            return list(
                session.scalars(newest.where(ReleaseRow.archive.is_not(None)) if runnable else newest)
            )

    def newest_releases(self) -> dict[str, str]:
        """The name of each track's."""
        newest = (newest_runnable(self.store, track) for track in ("workflow", "team"))
        return {row.track: row.name for row in newest if row}

    def here(self, **changes: object) -> str:
        """This page's address, with other parameters."""
        return link(self.request.url.path, **dict(self.request.query_params) | changes)

    def page(self, template: str, status: int = 200, /, **values: Any) -> Response:
        return HTMLResponse(render(template, visit=self, **values), status)


def _visit(request: Request) -> Visit:
    store, caller, writes = request.app.state.store, ANONYMOUS, request.method == "POST"
    if writes:
        _require_own_form(request, store)
    try:
        caller = request.state.caller = _caller(request, store)
    finally:
        request.app.state.limiter.admit(caller, request.client.host if request.client else "", writes=writes)
    request.scope["clawlive.caller"] = caller.name
    return Visit(request, store, caller)


def _caller(request: Request, store: Store) -> Caller:
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return authenticate(store, key)
    if cookie := request.cookies.get(COOKIE):
        # A revoked key or a damaged cookie signs its holder out.
        try:
            return authenticate(store, unseal(store, cookie))
        except HarnessError:
            raise
        except (ClawliveError, ValueError):
            pass
    return authenticate(store, None, request.scope)


def _require_own_form(request: Request, store: Store) -> None:
    """Browsers say where a post comes from, and no page can make them lie."""
    if site := request.headers.get("sec-fetch-site"):
        own = site == "same-origin"
    else:
        public = (service_settings(store).public_url or "").rstrip("/")
        origin = request.headers.get("origin")
        own = bool(origin) and origin in (public, f"{request.url.scheme}://{request.headers.get('host')}")
    if not own:
        raise ForbiddenError("this form was not sent from this site; open its page here and send it again")


async def _fields(request: Request) -> dict[str, str]:
    async with request.form(max_files=0, max_fields=50) as form:
        return {name: text for name, value in form.items() if (text := str(value).strip())}


TheVisit = Annotated[Visit, Depends(_visit)]
Fields = Annotated[dict[str, str], Depends(_fields)]
PageNumber = Annotated[int, Query(ge=1, le=10**6)]
