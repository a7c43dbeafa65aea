"""Play the episodes that messages name, many at once, on one event loop."""

import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from sqlalchemy import select

from ..errors import ClawliveError
from ..runs.leases import Lease, claim, give_back
from ..runs.player import Player
from ..store import Store
from ..store.batches import Batches
from ..store.models import EpisodeRow, RunRow
from .dispatch import Message, unsend
from .plans import note_failed_start, plan_run

IDLE_SECONDS = 10
log = logging.getLogger(__name__)


@dataclass
class _Shift:
    """A run's player, kept between its episodes since planning is slow. It is None if that failed."""

    run_id: str
    player: "asyncio.Task[Player | None]"
    claims: Batches[tuple[str, int], Lease | None] | None = None
    users: int = 0
    idle_since: float = field(default_factory=time.monotonic)


class Crew:
    """Use it from its loop alone."""

    def __init__(self, store: Store, holder: str) -> None:
        self._store = store
        self._holder = holder
        self._shifts: dict[object, _Shift] = {}
        self._playing: set[asyncio.Task[None]] = set()
        self._stopping = False
        self._lookups = Batches(ThreadPoolExecutor(1, "clawlive-messages"), self._expecting)

    async def play(self, message: Message) -> None:
        """It never raises: whatever is left undone, the database still shows, and it is sent again."""
        work = asyncio.to_thread(unsend, self._store, [message]) if self._stopping else self._play(message)
        self._playing.add(task := asyncio.create_task(work))
        task.add_done_callback(self._playing.discard)
        await asyncio.wait([task])
        if not task.cancelled() and (error := task.exception()):
            _log_fault(error, run_id=message.run_id, episode_id=message.episode_id)

    async def rest(self) -> None:
        """Let go of the runs that have sent no work for a while, and of their provider keys."""
        for terms, shift in list(self._shifts.items()):
            idle = not shift.users and time.monotonic() - shift.idle_since > IDLE_SECONDS
            if idle and self._shifts.get(terms) is shift:
                del self._shifts[terms]
                await self._end(shift)

    async def stop(self, seconds: float) -> None:
        """Give its episodes that long to finish, and hand back the rest."""
        self._stopping = True
        if self._playing:
            _, late = await asyncio.wait(self._playing, timeout=seconds)
            for task in late:
                task.cancel()
            await asyncio.gather(*late, return_exceptions=True)
        while self._shifts:
            await self._end(shift := self._shifts.popitem()[1])
            try:
                await asyncio.to_thread(give_back, self._store, self._holder, shift.run_id)
            except ClawliveError as error:
                _log_fault(error, run_id=shift.run_id)

    async def _play(self, message: Message) -> None:
        if (run := await self._lookups.ask(message.episode_id)) is None:
            return
        # A run that was resumed with another key or budget needs another player.
        terms = run.id, run.sealed_key, run.options["budget"], run.options["token_budget"]
        if (shift := self._shifts.get(terms)) is None:
            shift = self._shifts[terms] = _Shift(run.id, asyncio.create_task(self._begin(run.id, terms)))
        shift.users += 1
        try:
            if player := await asyncio.shield(shift.player):
                shift.claims = shift.claims or Batches(player.database, partial(self._claim, run.id))
                if lease := await shift.claims.ask((message.episode_id, run.options["jobs"])):
                    await player.play(lease)
        finally:
            shift.users, shift.idle_since = shift.users - 1, time.monotonic()

    def _expecting(self, episode_ids: list[str]) -> list[RunRow | None]:
        """Each episode's run, or None where the message is a copy or is out of date."""
        sent = select(EpisodeRow.id, RunRow).join(RunRow).where(EpisodeRow.sent_at > 0)
        with self._store.reading() as session:
            runs = dict(session.execute(sent.where(EpisodeRow.id.in_(episode_ids))).all())
        return [runs.get(id) for id in episode_ids]

    def _claim(self, run_id: str, wanted: list[tuple[str, int]]) -> list[Lease | None]:
        """`wanted` holds episodes, each with its run's `jobs` as last read. A copy gets no lease."""
        episode_ids, jobs = [id for id, _ in wanted], wanted[-1][1]
        claimed = claim(self._store, run_id, self._holder, jobs=jobs, only=episode_ids)
        leases = {lease.episode_id: lease for lease in claimed}
        return [leases.pop(id, None) for id in episode_ids]

    async def _begin(self, run_id: str, terms: object) -> Player | None:
        try:
            plan = await asyncio.to_thread(plan_run, self._store, run_id)
            return await Player(self._store, run_id, plan).__aenter__()
        except Exception as error:
            self._shifts.pop(terms, None)
            _log_fault(error, run_id=run_id)
            await asyncio.to_thread(note_failed_start, self._store, run_id, error)
            return None

    async def _end(self, shift: _Shift) -> None:
        try:
            if player := await shift.player:
                await player.__aexit__()
        except ClawliveError as error:
            _log_fault(error, run_id=shift.run_id)


def _log_fault(error: BaseException, **ids: str) -> None:
    log.warning("%s", error, exc_info=None if isinstance(error, ClawliveError) else error, extra=ids)
