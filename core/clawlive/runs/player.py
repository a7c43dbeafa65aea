"""Play, grade and commit the episodes of one run that this process holds leases for."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Self, TypeVar

from ..agents.base import Assignment
from ..episode.evidence import Evidence
from ..episode.usage import Usage
from ..errors import ClawliveError, HarnessError, IntegrityError, ProviderError, RunStopError
from ..store import Store
from ..store.batches import Batches
from ..store.models import EpisodeRow, JudgementRow
from .assessing import graded
from .judging import judge_episode
from .leases import Lease, Outcome, renew, settle_all
from .lifecycle import lock_run, stop_run
from .plan import Plan
from .spending import Account, EpisodeMeter, save_usage, spent_by
from .stored import load_evidence

T = TypeVar("T")
# A cancel, or another worker's spending, is noticed within this time.
BEAT_SECONDS = 1.0
GRADING_FAILED = "grading failed"
log = logging.getLogger(__name__)


class Player:
    def __init__(self, store: Store, run_id: str, plan: Plan) -> None:
        self.store = store
        self.run_id = run_id
        self.plan = plan
        self._account = Account(plan.options)
        self._held: dict[Lease, asyncio.Task[Outcome]] = {}
        # Threads of their own, so that no slow command, upload or review delays a heartbeat.
        self.database = ThreadPoolExecutor(1, "clawlive-database")
        self._workers = ThreadPoolExecutor(4, "clawlive-evidence")
        self._commits = Batches(self.database, self._commit_together)

    async def __aenter__(self) -> Self:
        await self._save_spending()
        self._heart = asyncio.create_task(self._beat())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._heart.cancel()
        try:
            await self._save_spending()
        finally:
            self.database.shutdown()
            self._workers.shutdown()

    async def in_database(self, function: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.wrap_future(self.database.submit(function, *arguments))

    async def play(self, lease: Lease) -> None:
        """The one way that an episode is run, whoever claimed it."""
        attempt = self._held[lease] = asyncio.create_task(self._attempt(lease))
        try:
            outcome = await attempt
            kept = await self._commit(lease, outcome)
        except RunStopError as stop:
            # With its lease lost, the run may have been resumed since, with a new key or budget.
            if await self.in_database(renew, self.store, self.run_id, [lease]):
                return
            await self.in_database(stop_run, self.store, self.run_id, str(stop))
            for other in self._held.values():
                other.cancel()
            return
        except asyncio.CancelledError:
            # Either the lease was lost, which ends only the attempt, or this task itself is to end.
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            return
        finally:
            del self._held[lease]
        state = (
            ("graded" if outcome.grade else outcome.error) if kept else "refused, since its lease was lost"
        )
        log.info(
            "attempt %d: %s",
            lease.attempt,
            state,
            extra={"run_id": self.run_id, "episode_id": lease.episode_id},
        )
        if kept and outcome.grade and outcome.evidence:
            await self.judge(lease.episode_id, outcome.evidence[1])

    async def judge(self, episode_id: str, evidence: Evidence) -> None:
        judge, release = self.plan.judge, self.plan.release
        if judge and (row := await judge_episode(judge, release, episode_id, evidence, self._account)):
            await self.in_database(self._add, row)

    async def _attempt(self, lease: Lease) -> Outcome:
        kept = None
        try:
            task = self.plan.release.task(lease.task)
            kept = await self._evidence(lease)
            return await asyncio.wrap_future(self._workers.submit(graded, self.plan.release, task, kept))
        except RunStopError:
            raise
        except (ProviderError, IntegrityError) as error:
            return Outcome(kept, error=str(error))
        except Exception as error:
            # Never the agent's doing, so never a score. With evidence in hand, only grading is repeated.
            known = isinstance(error, ClawliveError)
            log.debug("episode %s failed", lease.episode_id, exc_info=not known)
            cause = str(error) if known else f"{type(error).__name__}: {str(error)[:500]}"
            retry = lease.attempt < self.store.settings.episode_attempts
            return Outcome(kept, error=f"{GRADING_FAILED}: {cause}" if kept else cause, retry=retry)

    async def _evidence(self, lease: Lease) -> tuple[str, Evidence]:
        if lease.evidence:
            stored = self.store, lease.episode_id, lease.evidence, lease.trace_head
            return lease.evidence, await asyncio.wrap_future(self._workers.submit(load_evidence, *stored))
        plan, meter = self.plan, EpisodeMeter(self._account, lease.episode_id)
        task, limits = plan.release.task(lease.task), plan.options.limits
        evidence = await plan.agent.play(
            Assignment(
                lease.episode_id, plan.release, task, lease.trial, limits, plan.sandbox, meter, plan.pool
            )
        )
        data = evidence.to_bytes()
        key = await asyncio.wrap_future(self._workers.submit(self.store.blobs.put, data))
        # Graded as it was stored, so that a regrade sees the very same thing.
        return key, Evidence.from_bytes(data)

    async def _commit(self, lease: Lease, outcome: Outcome) -> bool:
        """A database that is away is waited for as long as a lease lasts, since the work is paid for."""
        ended = lease, outcome, self._account.unsaved.pop(lease.episode_id, None)
        for _ in range(int(self.store.settings.lease_seconds / BEAT_SECONDS)):
            with suppress(HarnessError):
                return await self._commits.ask(ended)
            await asyncio.sleep(BEAT_SECONDS)
        return await self._commits.ask(ended)

    def _commit_together(self, ended: list[tuple[Lease, Outcome, Usage | None]]) -> list[bool]:
        usages: dict[str, Usage] = {}
        for lease, _, usage in ended:  # A lost attempt may end beside the next at the same episode.
            if usage:
                usages[lease.episode_id] = usages.get(lease.episode_id, Usage()) + usage
        with self.store.writing() as session:
            kept = settle_all(session, self.run_id, [(lease, outcome) for lease, outcome, _ in ended])
            save_usage(session, usages)
        return kept

    async def _beat(self) -> None:
        while True:
            await asyncio.sleep(min(BEAT_SECONDS, self.store.settings.lease_seconds / 3))
            try:
                leases = list(self._held)
                for lease in await self.in_database(renew, self.store, self.run_id, leases) if leases else []:
                    if attempt := self._held.get(lease):
                        attempt.cancel()
                await self._save_spending()
            except HarnessError as error:
                log.warning("no heartbeat: %s", error, extra={"run_id": self.run_id})

    async def _save_spending(self) -> None:
        unsaved, self._account.unsaved = self._account.unsaved, {}

        def save() -> Usage:
            with self.store.writing() as session:
                lock_run(session, self.run_id)
                save_usage(session, unsaved)
                tables = (EpisodeRow, JudgementRow) if self._account.limited else ()
                return sum((spent_by(session, table, self.run_id) for table in tables), Usage())

        if unsaved or self._account.limited:
            try:
                # Shielded: a save that has been handed over must not be dropped with this task.
                self._account.catch_up(await asyncio.shield(self.in_database(save)))
            except HarnessError:
                for episode_id, usage in unsaved.items():
                    self._account.owe(episode_id, usage)
                raise

    def _add(self, row: JudgementRow) -> None:
        with self.store.writing() as session:
            session.add(row)
