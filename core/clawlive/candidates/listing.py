"""The candidates of a release, and the demand that no template covers."""

import json

from ..canonical import Json
from ..captures import latest_capture
from ..proofs.library import find_templates
from ..release.shelf import find_release, newest_runnable
from ..store import Store
from ..store.models import ReleaseRow
from .coverage import covered_share, match_patterns


def candidates_of(store: Store, release: ReleaseRow) -> list[Json]:
    """Each names its `pattern` and the `skills` behind it. Only the builder of a release has them."""
    candidates: list[Json] = (
        json.loads(store.blobs.get(release.candidates))["candidates"] if release.candidates else []
    )
    return candidates


def list_candidates(store: Store, reference: str | None = None) -> Json:
    """Coverage is of the newest capture, by today's templates. With no capture there are no patterns."""
    release = find_release(store, reference) if reference else newest_runnable(store, "workflow")
    capture = latest_capture(store)
    patterns = match_patterns(capture, find_templates()) if capture else []
    details = (
        {each.name: each.model_dump(include={"terms", "skills"}) for each in capture.patterns}
        if capture
        else {}
    )
    described = [pattern.model_dump() | details[pattern.name] for pattern in patterns]
    return {
        "release": release and release.name,
        "capture": capture and capture.date.isoformat(),
        "covered_share": covered_share(patterns),
        "candidates": candidates_of(store, release) if release else [],
        "covered": [pattern for pattern in described if pattern["templates"]],
        "uncovered": [pattern for pattern in described if not pattern["templates"]],
    }


def tasks_with_skills(store: Store, release: ReleaseRow) -> list[Json]:
    skills = {candidate["id"]: candidate["skills"] for candidate in candidates_of(store, release)}
    return [task | {"skills": skills.get(task["id"], [])} for task in release.manifest.get("tasks", [])]
