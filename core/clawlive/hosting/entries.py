"""Standing entries: agents that are run on each new release, until they are withdrawn."""

import secrets
from contextlib import suppress

from pydantic import SecretStr
from sqlalchemy import ColumnElement, func, or_, select, true, update

from ..access import Caller, ConflictError, QuotaError, count_agent_runs
from ..access.callers import caller_of
from ..access.quotas import lock_key, quota
from ..access.vault import unseal
from ..agents.specs import EXTERNAL
from ..canonical import Json
from ..errors import ClawliveError, HarnessError, NotFoundError, UsageError
from ..release.shelf import find_release
from ..store import Store
from ..store.columns import utc_now
from ..store.models import EntryRow, KeyRow, ReleaseRow, RunRow, agent_name
from .admission import admit
from .options import options_of
from .paging import newest_first
from .requests import EntryRequest, RunRequest
from .submission import submit


def add_entry(store: Store, caller: Caller, request: EntryRequest, idempotency_key: str | None = None) -> str:
    """It is run on the newest release at once."""
    caller.require_key()
    agent, asked, release = request.agent, request.without_key(), find_release(store)
    if agent.spec == EXTERNAL:
        raise UsageError("an external agent cannot be started from here; submit a run on each release")
    options = options_of(store, RunRequest.model_validate(asked))
    entry = EntryRow(
        id=f"entry-{secrets.token_hex(6)}",
        owner_id=caller.key_id,
        idempotency_key=idempotency_key,
        request=asked,
        sealed_key=admit(store, caller, release, agent.spec, options, agent.api_key).sealed_key,
    )
    own = select(EntryRow).filter_by(owner_id=caller.key_id)
    with store.writing() as session:
        lock_key(session, caller)
        if idempotency_key and (earlier := session.scalar(own.filter_by(idempotency_key=idempotency_key))):
            if earlier.request != asked:
                raise ConflictError(
                    f"this Idempotency-Key made {earlier.id} from another request; use a new one"
                )
            return earlier.id
        most = quota(store, caller, "standing_entries")
        if session.scalars(own.filter_by(withdrawn_at=None).with_only_columns(func.count())).one() >= most:
            raise QuotaError(f"this key may have {most} standing entries; withdraw one")
        session.add(entry)
    _run_entry(store, entry, caller, release)
    return entry.id


def withdraw_entry(store: Store, caller: Caller, entry_id: str) -> None:
    """Its provider key is erased. A run that it has begun goes on, unless that is cancelled."""
    standing = update(EntryRow).filter_by(id=_find(store, caller, entry_id).id, withdrawn_at=None)
    with store.writing() as session:
        session.execute(standing.values(withdrawn_at=utc_now(), sealed_key=None))


def run_entries(store: Store, release: ReleaseRow | None = None) -> list[str]:
    """Submit each standing entry that has not been run on this release, or the newest, and give the runs.

    It can be called again, and from many processes. One that is refused keeps the reason, and is tried anew.
    """
    try:
        release = release or find_release(store)
    except NotFoundError:
        return []
    behind = or_(EntryRow.release_id.is_(None), EntryRow.release_id < release.id)
    due = select(EntryRow, KeyRow).join(KeyRow).where(EntryRow.withdrawn_at.is_(None), behind)
    with store.reading() as session:
        found = list(session.execute(due.order_by(EntryRow.created_at)))
    return [run for entry, key in found if (run := _run_entry(store, entry, caller_of(key), release))]


def show_entry(store: Store, caller: Caller, entry_id: str) -> Json:
    return _describe(store, _find(store, caller, entry_id))


def page_of_entries(store: Store, caller: Caller, cursor: str | None, limit: int) -> Json:
    rows, following = newest_first(store, EntryRow, _owned(caller), cursor, limit)
    return {"items": [_describe(store, row) for row in rows], "next_cursor": following}


def _run_entry(store: Store, entry: EntryRow, caller: Caller, release: ReleaseRow) -> str | None:
    outcome: Json
    try:
        request = RunRequest.model_validate(entry.request | {"release": release.name})
        request.agent.api_key = SecretStr(unseal(store, entry.sealed_key)) if entry.sealed_key else None
        run_id = submit(store, caller, request, f"{entry.id} on {release.name}")
        outcome = {"release_id": release.id, "run_id": run_id, "error": None}
    except ClawliveError as error:
        outcome = {"error": f"it could not be run on {release.name}: {error}"}
    with suppress(HarnessError), store.writing() as session:
        session.execute(update(EntryRow).filter_by(id=entry.id).values(outcome))
    return outcome.get("run_id")


def _owned(caller: Caller) -> ColumnElement[bool]:
    caller.require_key()
    return true() if caller.operator else EntryRow.owner_id == caller.key_id


def _find(store: Store, caller: Caller, entry_id: str) -> EntryRow:
    with store.reading() as session:
        if entry := session.scalar(select(EntryRow).where(EntryRow.id == entry_id, _owned(caller))):
            return entry
    raise NotFoundError(f"you have no entry {entry_id[:120]!r}; see /v1/entries")


def _describe(store: Store, entry: EntryRow) -> Json:
    with store.reading() as session:
        run = session.get(RunRow, entry.run_id) if entry.run_id else None
        return {
            "id": entry.id,
            "owner": session.get_one(KeyRow, entry.owner_id).name,
            "agent": entry.request["agent"]["spec"],
            "name": agent_name(entry.request["agent"]["spec"], entry.request["agent"]),
            "status": "withdrawn" if entry.withdrawn_at else "standing",
            "holds_key": entry.sealed_key is not None,
            "release": run and session.get_one(ReleaseRow, run.release_id).name,
            "run": entry.run_id,
            "agent_runs": count_agent_runs(session, run) if run else 0,
            "error": entry.error,
            "created_at": entry.created_at.isoformat(),
        }
