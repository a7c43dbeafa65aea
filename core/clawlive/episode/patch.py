"""The end state is stored as its difference from the start, which all trials of a task share."""

from ..canonical import Json


def make_patch(before: Json, after: Json) -> Json:
    """The entries that differ, with None for one that is gone."""
    # Most are untouched, and then they are the very same object.
    return {
        key: new
        for key in before | after
        if (new := after.get(key)) is not (old := before.get(key)) and new != old
    }


def apply_patch(before: Json, patch: Json) -> Json:
    return {key: value for key, value in (before | patch).items() if value is not None}
