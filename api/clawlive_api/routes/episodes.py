"""A run's episodes: their checks, traces and evidence, and opening one to an agent outside."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from clawlive.access import find_own_run
from clawlive.access.settings import service_settings
from clawlive.canonical import Json
from clawlive.doors.requests import json_response
from clawlive.external import open_seat
from clawlive.hosting.reading import evidence_file, page_of_episodes, show_episode
from clawlive.hosting.requests import OpenRequest

from ..context import EPISODE_PATH, Cursor, Graders, TheCaller, TheStore
from ..schemas import Episode, EpisodeDetails, EpisodeStatus, OpenedEpisode, Page

router = APIRouter(prefix="/v1/runs/{run_id}/episodes", tags=["episodes"])


@router.get("", response_model=Page[Episode])
def list_episodes(
    store: TheStore,
    caller: TheCaller,
    run_id: str,
    cursor: Cursor = None,
    limit: Annotated[int, Query(ge=1, le=500)] = 100,
    status: EpisodeStatus | None = None,
    graders: Graders = "release",
) -> Response:
    """In the order in which they were planned."""
    return json_response(
        page_of_episodes(store, caller, run_id, cursor, limit, status=status, source=graders)
    )


@router.post("/open", status_code=201, response_model=OpenedEpisode)
def open_episode(
    request: Request, store: TheStore, caller: TheCaller, run_id: str, wanted: OpenRequest | None = None
) -> Response:
    """Open the next episode of an `external` run. It is 404 when none is left."""
    opened = open_seat(store, find_own_run(store, caller, run_id)[0].id, wanted.task if wanted else None)
    server = service_settings(store).public_url or str(request.base_url)
    return json_response(opened | {"url": server.rstrip("/") + EPISODE_PATH}, 201)


@router.get("/{episode_id}", response_model=EpisodeDetails)
def read_episode(
    store: TheStore, caller: TheCaller, run_id: str, episode_id: str, graders: Graders = "release"
) -> Response:
    """Its checks, answer and trace. `withheld` says what is secret while the release is live."""
    return json_response(show_episode(store, caller, run_id, episode_id, graders))


@router.get("/{episode_id}/evidence", response_model=Json)
def download_evidence(store: TheStore, caller: TheCaller, run_id: str, episode_id: str) -> Response:
    """What it was graded from, as a file, checked against its hash."""
    content = evidence_file(store, caller, run_id, episode_id)
    saved_as = {"content-disposition": f'attachment; filename="{episode_id}.json"'}
    return Response(content, media_type="application/json", headers=saved_as)
