"""A worker's plan for a submitted run."""

from sqlalchemy import select, update

from ..access.vault import unseal_keys
from ..errors import ClawliveError, HarnessError
from ..runs.lifecycle import UNFINISHED, find_run, lock_run, stop_run
from ..runs.options import RunOptions
from ..runs.plan import Plan, make_plan
from ..store import Store
from ..store.models import RunRow
from .options import sandbox_kind

MAX_FAILED_STARTS = 5


def plan_run(store: Store, run_id: str) -> Plan:
    while True:
        run, release = find_run(store, run_id)
        own, pool_keys = unseal_keys(store, run.sealed_key)
        # Only None makes the agent read this process's own provider key.
        key = None if run.key_source == "server" else own
        asked = RunOptions.model_validate(run.options)
        plan = make_plan(
            store, release, run.agent, asked.changed(sandbox=sandbox_kind(store, run.agent)), key, pool_keys
        )
        settled = plan.options.changed(sandbox=asked.sandbox)
        if settled == asked:
            return plan
        # The first worker pins what was left open, such as an image's digest, for all the others.
        with store.writing() as session:
            lock_run(session, run_id)
            if session.scalar(select(RunRow.options).filter_by(id=run_id)) == run.options:
                session.execute(
                    update(RunRow).filter_by(id=run_id).values(options=settled.model_dump(mode="json"))
                )
                return plan


def note_failed_start(store: Store, run_id: str, error: Exception) -> None:
    """A fault that may pass is tried again when the messages are sent anew. Any other stops the run."""
    known = isinstance(error, ClawliveError)
    reason = f"a worker could not start it: {error if known else type(error).__name__}"
    with store.writing() as session:
        if lock_run(session, run_id) not in UNFINISHED:
            return
        failed = (
            update(RunRow).filter_by(id=run_id).values(reason=reason, failed_starts=RunRow.failed_starts + 1)
        )
        failures = session.connection().execute(failed.returning(RunRow.failed_starts)).scalar_one()
    if failures >= MAX_FAILED_STARTS or (known and not isinstance(error, HarnessError)):
        stop_run(store, run_id, reason)
