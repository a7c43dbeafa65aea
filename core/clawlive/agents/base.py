"""What every kind of agent does: turn one assignment into evidence."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from ..episode.environment import Environment
from ..episode.evidence import Evidence
from ..episode.gateway import BaseGateway, Gateway, Meter
from ..episode.usage import Limits
from ..errors import AgentStopError, HarnessError
from ..release.folder import Release
from ..release.task import FrozenTask
from ..sandbox import Sandbox
from ..team.scenario import is_team

if TYPE_CHECKING:
    from ..providers import Model


@dataclass(frozen=True)
class Assignment:
    """One trial of one task. `sandbox` is None if no task of the run has a workspace."""

    episode_id: str
    release: Release
    task: FrozenTask
    trial: int
    limits: Limits
    sandbox: Sandbox | None
    meter: Meter
    # For a team task, the subagents' models by key. The scripted pool has none.
    pool: Mapping[str, "Model"] | None = None


class Agent(ABC):
    """One object plays all episodes of a run, many at once, so it keeps nothing of any one of them."""

    # Episodes at once, unless the run says otherwise.
    jobs = 8
    # The options that make a resumed run, or another worker, use the same server and image.
    pinned: Mapping[str, str | None] = {}

    @abstractmethod
    async def play(self, assignment: Assignment) -> Evidence:
        """Whatever the agent itself does wrong ends in evidence. Only others' faults raise."""


async def play_in_process(assignment: Assignment, work: Callable[[BaseGateway], Awaitable[None]]) -> Evidence:
    """Open the task's services and workspace, let `work` use them, and gather the evidence."""
    if is_team(task := assignment.task):
        from ..team.playing import play_team

        code, sandbox, pool = assignment.release.code, assignment.sandbox, assignment.pool
        assert sandbox and pool is not None, "a team run's plan has a sandbox and a pool"
        return await play_team(task, code, sandbox, pool, work, assignment.limits, assignment.meter)
    with await _open(assignment) as environment:
        gateway = Gateway(assignment.task.prompts, environment, assignment.limits, assignment.meter)
        ending, detail = "finished", ""
        try:
            await work(gateway)
        except AgentStopError as stop:
            ending, detail = stop.ending, stop.detail
        if not environment.workspace:
            return environment.gather(gateway, ending, detail)
        evidence = await asyncio.to_thread(environment.gather, gateway, ending, detail)
        await asyncio.to_thread(environment.close)
        return evidence


async def _open(assignment: Assignment) -> Environment:
    opening = partial(Environment, assignment.task, assignment.release.code, assignment.sandbox)
    if not assignment.task.fixture["files"]:
        return opening()
    opened = asyncio.get_running_loop().run_in_executor(None, opening)
    try:
        return await asyncio.shield(opened)
    except asyncio.CancelledError:
        # A thread cannot be cancelled, and the sandbox that it starts must not be left behind.
        with suppress(HarnessError):
            (await opened).close()
        raise
