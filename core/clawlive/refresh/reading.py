"""The log of refreshes, as one caller may read it."""

from ..access import Caller
from ..canonical import Json
from ..store import Store
from .log import CUT_SHORT, list_refreshes


def read_refreshes(store: Store, caller: Caller, limit: int = 30) -> list[Json]:
    """The cause of a failure can name the operator's machines, or quote a live task's answer."""
    records = list_refreshes(store, limit)
    if caller.operator or caller.alone:
        return records
    return [
        record | {"reason": _outline(record)} if record["outcome"] == "failed" else record
        for record in records
    ]


def _outline(record: Json) -> str:
    # Such a record lacks its capture whether or not the pull worked.
    if record["reason"] == CUT_SHORT:
        return CUT_SHORT
    return (
        "the tasks could not be built or proven" if record["capture"] else "the ranking could not be pulled"
    )
