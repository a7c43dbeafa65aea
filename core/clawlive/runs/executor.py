"""The embedded executor: it plays a run to its end in this process, with no broker."""

import asyncio
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

from sqlalchemy import exists, func, select

from ..store import Store
from ..store.models import EpisodeRow, JudgementRow
from .holders import Holder
from .leases import claim, holders_of, take_back
from .lifecycle import UNFINISHED, stop_run
from .plan import Plan
from .player import Player
from .stored import load_evidence

OnProgress = Callable[[int, int], None]
POLL_SECONDS = 0.25
INTERRUPTED = "it was interrupted"


def execute(store: Store, run_id: str, plan: Plan, on_progress: OnProgress = lambda *_: None) -> None:
    """Ctrl-C or SIGTERM cancels what is unfinished, and `resume` takes it up again."""

    async def until_signalled() -> None:
        # A workspace command holds a thread for as long as it runs.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(plan.jobs + 8))
        if threading.current_thread() is threading.main_thread() and (task := asyncio.current_task()):
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        await play_run(store, run_id, plan, on_progress)

    try:
        asyncio.run(until_signalled())
    except (KeyboardInterrupt, asyncio.CancelledError):
        stop_run(store, run_id, INTERRUPTED)


async def play_run(store: Store, run_id: str, plan: Plan, on_progress: OnProgress = lambda *_: None) -> None:
    """Other processes may be playing the same run. It returns when the run is over, whoever ended it."""
    playing: set[asyncio.Task[None]] = set()
    with closing(Holder(store.home)) as holder:
        async with Player(store, run_id, plan) as player:
            if plan.judge:
                await judge_the_rest(player)
            take = partial(claim, store, run_id, holder.name, jobs=plan.jobs)
            next_look, is_open = 0.0, True
            try:
                while is_open:
                    for lease in await player.in_database(take):
                        playing.add(asyncio.create_task(player.play(lease)))
                        await asyncio.sleep(0)  # The first is asking its model while the last is opened.
                    if not playing or time.monotonic() >= next_look:
                        is_open = await player.in_database(_look_around, store, run_id, holder)
                        on_progress(*await player.in_database(_progress, store, run_id))
                        next_look = time.monotonic() + POLL_SECONDS
                    if is_open:
                        await _wait_for_one(playing)
                await asyncio.gather(*playing)
            finally:
                for task in playing:
                    task.cancel()
                await asyncio.gather(*playing, return_exceptions=True)


async def judge_the_rest(player: Player) -> None:
    """Ask the run's judge about each graded episode that it has not yet given a figure for."""
    store, room = player.store, asyncio.Semaphore(player.plan.jobs)
    rated = exists().where(
        JudgementRow.episode_id == EpisodeRow.id,
        JudgementRow.judge == player.plan.options.judge,
        JudgementRow.quality.is_not(None),
    )
    graded = select(EpisodeRow).where(EpisodeRow.run_id == player.run_id, EpisodeRow.status == "graded")

    async def judge(row: EpisodeRow) -> None:
        async with room:
            evidence = await asyncio.to_thread(
                load_evidence, store, row.id, row.evidence or "", row.trace_head
            )
            await player.judge(row.id, evidence)

    def unrated() -> list[EpisodeRow]:
        with store.reading() as session:
            return list(session.scalars(graded.where(~rated)))

    await asyncio.gather(*map(judge, await player.in_database(unrated)))


async def _wait_for_one(playing: set[asyncio.Task[None]]) -> None:
    if not playing:
        await asyncio.sleep(POLL_SECONDS)
        return
    done, _ = await asyncio.wait(playing, timeout=POLL_SECONDS, return_when=asyncio.FIRST_COMPLETED)
    playing -= done
    for task in done:
        task.result()


def _look_around(store: Store, run_id: str, holder: Holder) -> bool:
    return take_back(store, run_id, holder.dead_among(holders_of(store, run_id)))


def _progress(store: Store, run_id: str) -> tuple[int, int]:
    finished = func.count().filter(EpisodeRow.status.not_in((*UNFINISHED, "cancelled")))
    with store.reading() as session:
        done, planned = session.execute(
            select(finished, func.count()).where(EpisodeRow.run_id == run_id)
        ).one()
    return done, planned
