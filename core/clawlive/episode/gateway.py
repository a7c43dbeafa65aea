"""The gateway: every call of every kind of agent passes through it, and it records them all."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Protocol

from ..canonical import Json
from ..errors import AgentStopError
from .arguments import parse_arguments
from .tools import Finished, ToolResult
from .trace import MAIN_ACTOR, Trace, round_seconds
from .usage import Limits, Usage

MAX_ANSWER_CHARS = 1_000_000


class Toolbox(Protocol):
    """What the gateway guards: one episode's services and workspace."""

    tools: list[Json]

    def blocks(self, tool: str) -> bool:
        """Whether a call of this tool waits for another process."""

    def call(self, tool: str, arguments: Json, *, step: int, seconds: float) -> ToolResult: ...


class Meter(Protocol):
    """The run's account, which all its episodes draw on."""

    def spend(self, usage: Usage) -> None: ...

    def require_budget(self) -> None:
        """Raise `RunStopError` if the run may spend no more."""


def announcement(trace: Trace, prompt: str, round: int) -> None:
    trace.append("prompt", {"text": prompt}, round=round, actor="user")


class BaseGateway(ABC):
    """One episode as an agent sees it.

    The agent's clock runs only while its model answers or its tools work, so a queue, a retry or a
    busy worker costs it nothing.
    """

    def __init__(self, prompts: list[str], tools: list[Json], limits: Limits, meter: Meter | None) -> None:
        # Each tool's `name`, `description`, `parameters` (JSON Schema) and `kind` (read or write).
        self.tools = tools
        self.limits = limits
        self.trace = Trace()
        self.usage = Usage()
        self.answers: list[str] = []
        self.seconds = 0.0
        self.turns = 0
        self.calls = 0
        # An agent whose clock runs by the wall sets this, so that it stands still while others work for it.
        self.waiting: Callable[[], AbstractContextManager[object]] = nullcontext
        self._prompts = prompts
        self._meter = meter
        self._one_at_a_time = asyncio.Lock()
        self._announce_round()

    @property
    def round(self) -> int:
        return min(len(self.answers) + 1, len(self._prompts))

    @property
    def prompt(self) -> str:
        return self._prompts[self.round - 1]

    @property
    def done(self) -> bool:
        return len(self.answers) == len(self._prompts)

    def restore(self, events: list[Json], seconds: float, elapsed: float) -> None:
        """Take up an episode that another process began `elapsed` seconds ago."""
        self.trace = Trace(events, elapsed)
        self.answers = [event["data"]["answer"] for event in events if event["type"] == "finish"]
        self.calls = sum(event["type"] == "call" and event["actor"] == MAIN_ACTOR for event in events)
        self.seconds = seconds

    @abstractmethod
    async def call(self, tool: str, arguments: Any, call_id: str | None = None) -> ToolResult:
        """Run a tool. `arguments` is an object or its JSON text; anything else comes back as an error."""

    @abstractmethod
    def call_now(self, tool: str, arguments: Any, call_id: str | None = None) -> ToolResult:
        """`call` for code that has no event loop."""

    def begin_turn(self, under_way: int = 0) -> None:
        """Raise if the agent may not ask its model again."""
        self._require_time()
        if self.turns + under_way >= self.limits.turns:
            raise AgentStopError("turn_limit", f"The agent used all {self.limits.turns} of its turns.")
        self._require_tokens()

    def _require_tokens(self) -> None:
        if self.usage.tokens >= self.limits.tokens:
            raise AgentStopError("token_limit", f"The agent used all {self.limits.tokens} of its tokens.")
        if self._meter:
            self._meter.require_budget()

    def record_turn(self, reply: Json, usage: Usage, seconds: float) -> None:
        """Record a model's reply, with the time that the one successful request took."""
        self.turns += 1
        self.seconds += seconds
        data = {**reply, "usage": dict(vars(usage)), "seconds": round_seconds(seconds)}
        self.trace.append("model", data, round=self.round)
        self.spend(usage)

    def spend(self, usage: Usage) -> None:
        self.usage += usage
        if self._meter:
            self._meter.spend(usage)

    def finish(self, answer: str) -> Finished:
        """End this round with the agent's answer, and open the next if there is one."""
        self._require_time()
        self._close_round(answer)
        return self._go_on()

    async def hand_in(self, answer: str) -> Finished:
        """`finish` for code on an event loop. A manager may be handed news instead, in the same round."""
        return self.finish(answer)

    async def wait(self) -> list[Json]:
        """Wait for the work that the agent left in the background, and give the notices of its end."""
        return []

    async def end_round(self, answer: str) -> Finished:
        """`hand_in` for an agent that will hear no more news."""
        await self.wait()
        return await self.hand_in(answer)

    def close_trace(self, ending: str, detail: str) -> None:
        used = {"seconds": round_seconds(self.seconds), "turns": self.turns, "calls": self.calls}
        self.trace.append(
            "end", {"ending": ending, "detail": detail, **used}, round=self.round, actor="harness"
        )

    def _count_call(self) -> None:
        self._require_time()
        if self.calls >= self.limits.calls:
            raise AgentStopError("call_limit", f"The agent used all {self.limits.calls} of its tool calls.")
        self.calls += 1

    def _close_round(self, answer: str) -> None:
        answer = answer[:MAX_ANSWER_CHARS]
        self.trace.append("finish", {"answer": answer}, round=self.round)
        self.answers.append(answer)

    def _go_on(self) -> Finished:
        if self.done:
            return Finished(done=True, next=None)
        self._announce_round()
        return Finished(done=False, next=self.prompt)

    def _announce_round(self) -> None:
        announcement(self.trace, self.prompt, self.round)

    def _require_time(self) -> None:
        if self.done:
            raise AgentStopError("finished", "The episode is over.")
        if self.seconds >= self.limits.seconds:
            raise AgentStopError("time_limit", f"The agent used all {self.limits.seconds:g} of its seconds.")


class Gateway(BaseGateway):
    """For an agent that works alone, on a task's services and workspace."""

    def __init__(
        self, prompts: list[str], toolbox: Toolbox, limits: Limits, meter: Meter | None = None
    ) -> None:
        super().__init__(prompts, toolbox.tools, limits, meter)
        self._toolbox = toolbox

    def blocks(self, tool: str) -> bool:
        return self._toolbox.blocks(tool)

    async def call(self, tool: str, arguments: Any, call_id: str | None = None) -> ToolResult:
        # Calls made together run in the order given, so that replaying them is exact.
        async with self._one_at_a_time:
            if self.blocks(tool):
                return await asyncio.to_thread(self.call_now, tool, arguments, call_id)
            return self.call_now(tool, arguments, call_id)

    def call_now(self, tool: str, arguments: Any, call_id: str | None = None) -> ToolResult:
        self._count_call()
        started = time.monotonic()
        parsed, problem = parse_arguments(arguments)
        if problem:
            result = ToolResult(error=problem)
        else:
            step, left = len(self.trace.events) + 1, self.limits.seconds - self.seconds
            result = self._toolbox.call(tool, parsed, step=step, seconds=left)
        self.seconds += time.monotonic() - started
        data = {"tool": tool, "call_id": call_id, "arguments": parsed, **result.document}
        self.trace.append("call", data, round=self.round)
        return result
