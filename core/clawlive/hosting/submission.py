"""Submit a run, and what its owner can then do with it."""

from functools import lru_cache

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from ..access import Caller, ConflictError, find_own_run
from ..access.quotas import lock_key, require_room
from ..canonical import digest, encode
from ..errors import UsageError
from ..release.folder import Release
from ..release.shelf import find_release, open_release
from ..runs.lifecycle import UNFINISHED, add_run, lock_run, reopen, stop_run
from ..runs.options import RunOptions
from ..runs.plan import release_for, sandbox_for, select_tasks, with_pool
from ..store import Store
from ..store.models import RunRow
from .admission import admit
from .options import options_of
from .queues import OUTSIDE, queue_for
from .requests import ResumeRequest, RunRequest


def submit(store: Store, caller: Caller, request: RunRequest, idempotency_key: str | None = None) -> str:
    """Queue a run and return its id. The same request with the same `idempotency_key` gives the same run."""
    caller.require_key()
    asked = digest(encode(request.without_key()))
    with store.reading() as session:
        if earlier := _earlier(session, caller, idempotency_key, asked):
            return earlier
    spec, options = request.agent.spec, options_of(store, request)
    release_row = release_for(store, request.release, spec, options)
    admitted = admit(store, caller, release_row, spec, options, request.agent.api_key, request.pool_keys)
    release = _opened(store, release_row.name)
    options = with_pool(release, spec, admitted.options)
    tasks = select_tasks(release, options)
    if (queue := queue_for(spec, options, tasks)) == OUTSIDE:
        sandbox_for(store, tasks, options.sandbox, trusted=False)
    run = RunRow(
        release_id=release_row.id,
        agent=spec,
        options=options.model_dump(mode="json"),
        whole=len(tasks) == len(release.entries),
        owner_id=caller.key_id,
        published=request.publish,
        idempotency_key=idempotency_key,
        request_digest=asked,
        queue=queue,
        key_source=admitted.key_source,
        sealed_key=admitted.sealed_key,
    )
    with store.writing() as session:
        lock_key(session, caller)
        if earlier := _earlier(session, caller, idempotency_key, asked):
            return earlier
        require_room(store, session, caller, len(tasks) * options.trials)
        add_run(session, run, tasks, options.trials)
    return run.id


def cancel(store: Store, caller: Caller, run_id: str) -> None:
    run, _ = find_own_run(store, caller, run_id)
    who = "its owner" if run.owner_id == caller.key_id else "an operator"
    stop_run(store, run.id, f"{who} cancelled it")


def publish(store: Store, caller: Caller, run_id: str, *, published: bool = True) -> None:
    run, _ = find_own_run(store, caller, run_id)
    with store.writing() as session:
        session.execute(update(RunRow).filter_by(id=run.id).values(published=published))


def resume(store: Store, caller: Caller, run_id: str, request: ResumeRequest) -> None:
    """Queue again the episodes that have no score. It is admitted anew, under today's allow-lists."""
    run, release = find_own_run(store, caller, run_id)
    if run.queue is None:
        raise ConflictError(f"{run.id} was made on the command line; go on with `clawlive resume {run.id}`")
    if run.status in UNFINISHED:
        raise ConflictError(f"{run.id} is still {run.status}; wait for it to end, or cancel it first")
    if run.key_source == "own" and not request.api_key:
        raise UsageError(f"the provider key of {run.id} was erased when it ended; send api_key again")
    options = RunOptions.model_validate(run.options).changed(
        **request.model_dump(exclude={"api_key", "pool_keys"})
    )
    admitted = admit(store, caller, release, run.agent, options, request.api_key, request.pool_keys)
    with store.writing() as session:
        lock_key(session, caller)
        require_room(store, session, caller, 0)
        if lock_run(session, run.id) not in UNFINISHED and reopen(session, run.id, admitted.options):
            key = {"key_source": admitted.key_source, "sealed_key": admitted.sealed_key}
            session.execute(update(RunRow).filter_by(id=run.id).values(key))


def _earlier(session: Session, caller: Caller, idempotency_key: str | None, asked: str) -> str | None:
    same = select(RunRow).filter_by(owner_id=caller.key_id, idempotency_key=idempotency_key)
    if idempotency_key is None or (run := session.scalar(same)) is None:
        return None
    if run.request_digest != asked:
        raise ConflictError(f"this Idempotency-Key made {run.id} from another request; use a new one")
    return run.id


@lru_cache(4)
def _opened(store: Store, name: str) -> Release:
    """Verifying a release would be most of a submission's cost, and each worker does so anyway."""
    return open_release(store, find_release(store, name))
