"""The gateway of a team episode. The manager and every subagent call through it, into one trace."""

import asyncio
from collections.abc import Coroutine
from dataclasses import asdict
from typing import Any, TypeVar

from ..canonical import Json
from ..episode.arguments import parse_arguments
from ..episode.gateway import MAX_ANSWER_CHARS, BaseGateway, Meter
from ..episode.tools import Finished, ToolResult
from ..episode.trace import MAIN_ACTOR, EventType, round_seconds
from ..episode.usage import Limits, Usage
from ..errors import AgentStopError
from ..providers import Reply
from ..providers.dialect import Call
from ..workspace.arguments import Arguments
from . import limits, schemas
from .background import Background
from .basic import BasicCall, Use
from .briefing import briefing, notification
from .crew import Crew
from .environment import TeamEnvironment
from .errors import RefusedGrantError, ToolError
from .state import Member
from .workflow import Workflows

T = TypeVar("T")
HARNESS = "harness"
SPENT = "The subagents have made as many calls, or read as much, as one episode allows."


class TeamGateway(BaseGateway):
    """The limits on turns, calls and seconds are the manager's own. Tokens and cost are the whole team's."""

    def __init__(self, environment: TeamEnvironment, limits: Limits, meter: Meter | None = None) -> None:
        task = environment.task
        super().__init__([briefing(task, 1), *task.prompts[1:]], task.tools, limits, meter)
        self.environment = environment
        self._state = environment.state
        self._background = Background(self._state, lambda notice: self.record("notice", notice, HARNESS))
        self._crew = Crew(self)
        self._workflows = Workflows(self._crew, self._background)

    def restore(self, events: list[Json], seconds: float, elapsed: float) -> None:
        super().restore(events, seconds, elapsed)
        for event in events:
            if event["type"] == "prompt":
                self._prompts[event["round"] - 1] = event["data"]["text"]
            elif event["type"] == "model":
                self.usage += Usage(**event["data"]["usage"])

    def record(self, kind: EventType, data: Json, actor: str) -> None:
        parent = MAIN_ACTOR if actor in self._state.subagents else None
        self.trace.append(kind, data, round=self.round, actor=actor, parent=parent)

    async def call(self, tool: str, arguments: Any, call_id: str | None = None) -> ToolResult:
        async with self._one_at_a_time:
            self._background.raise_fault()
            self._count_call()
            # It goes on if its caller hangs up, so that nothing is done and left out of the trace.
            made = self.call_as(self._state.manager, Call(call_id or "", tool, arguments), Use())
            return await asyncio.shield(self._background.track(made))

    async def hand_in(self, answer: str) -> Finished:
        """With news from the background, the manager gets that as its next prompt, in the same round."""
        async with self._one_at_a_time:
            self._require_time()
            if notices := await self.wait():
                self.record(
                    "handback",
                    {"answer": answer[:MAX_ANSWER_CHARS], "tasks": [each["task_id"] for each in notices]},
                    HARNESS,
                )
                return Finished(done=False, next=notification(notices))
            environment, round = self.environment, self.round
            with self.waiting():
                self._state.commands |= await environment.boxes.in_thread(environment.run_checks, round)
            self._close_round(answer)
            passed = environment.passed(round, self.trace.events)
            self.trace.append("check", {"passed": passed}, round=round, actor=HARNESS)
            if not self.done:
                self._stage(passed)
            return self._go_on()

    async def wait(self) -> list[Json]:
        with self.waiting():
            await self._background.idle()
        return self._background.take_notices()

    async def wind_up(self) -> None:
        """Requests under way are heard out: they cost money, and an outage must not pass for a slow team."""
        self._background.stopping = True
        await self._background.idle()

    async def abandon(self) -> None:
        await self._background.cancel()

    def call_now(self, tool: str, arguments: Any, call_id: str | None = None) -> ToolResult:
        return asyncio.run(self._to_the_end(self.call(tool, arguments, call_id)))

    def finish(self, answer: str) -> Finished:
        return asyncio.run(self._to_the_end(self.hand_in(answer)))

    def begin_turn(self, under_way: int = 0) -> None:
        self._background.raise_fault()
        super().begin_turn(under_way)

    def begin_subagent_turn(self) -> None:
        if self._background.stopping:
            raise AgentStopError("stopped", "The episode is over.")
        if self._spent():
            raise AgentStopError("call_limit", SPENT)
        self._require_tokens()

    def record_subagent_turn(self, member: Member, record: Json, reply: Reply) -> None:
        self.record(
            "model",
            record | {"usage": asdict(reply.usage), "seconds": round_seconds(reply.seconds)},
            member.id,
        )
        self.spend(reply.usage)

    async def call_as(self, member: Member, call: Call, use: Use) -> ToolResult:
        parsed, problem = parse_arguments(call.arguments)
        try:
            asked = self._admit(member, call.name, parsed, problem, use)
            if member is self._state.manager:
                value = await self._manage(asked, use)
                notices = self._background.take_notices()
                result = ToolResult(value | {"notifications": notices} if notices else value)
            else:
                result = ToolResult(await self._unwatched(member, asked, use))
                self._state.subagent_chars += len(result.text)
        except ToolError as error:
            if isinstance(error, RefusedGrantError):
                use.facts["refused"] = "grant"
            result = ToolResult(error=str(error))
        data = {"tool": call.name, "call_id": call.id or None, "arguments": parsed, **result.document}
        self.record("call", data | use.facts, member.id)
        return result

    def _spent(self) -> bool:
        state = self._state
        return state.subagent_calls >= limits.SUBAGENT_CALLS or state.subagent_chars >= limits.SUBAGENT_CHARS

    def _admit(self, member: Member, tool: str, parsed: Any, problem: str | None, use: Use) -> Arguments:
        if member is not self._state.manager:
            # A result, and not yet a stop: a session with a call left unanswered could not be continued.
            if self._spent():
                raise ToolError(SPENT)
            self._state.subagent_calls += 1
        if tool not in member.tools:
            use.facts["refused"] = "tool"
            raise ToolError(
                f"You have no tool {tool[:100]!r}. Yours are: {', '.join(member.tools) or 'none'}."
            )
        if problem:
            raise ToolError(problem)
        return schemas.check_arguments(tool, parsed)

    async def _manage(self, asked: Arguments, use: Use) -> Json:
        match asked:
            case schemas.CreateSubagent():
                return {"subagent_id": self._crew.create(asked, "CreateSubagent").id}
            case schemas.RunSubagent(run_in_background=True):
                self._background.require_room()
                session, run = self._crew.start(asked, "background")
                return self._background.start(run) | {"session_id": session}
            case schemas.RunSubagent():
                with self.waiting():
                    return await self._crew.start(asked, "foreground")[1]
            case schemas.ListSubagents():
                return self._crew.listing()
            case schemas.InspectSubagent():
                return self._crew.transcript(asked.session_id)
            case schemas.Workflow():
                self._background.require_room()
                return self._background.start(self._workflows.run(self._script(asked, use), asked.args))
            case schemas.Bash(run_in_background=True):
                self._background.require_room()
                return self._background.start(self._background_command(asked))
        try:
            return await self._basic(self._state.manager, use, self.limits.seconds - self.seconds).make(asked)
        finally:
            self.seconds += use.seconds

    async def _unwatched(self, member: Member, asked: Arguments, use: Use) -> Json:
        """A basic tool that is not on the manager's clock."""
        if isinstance(asked, schemas.Bash | schemas.Grep) and self._background.stopping:
            raise ToolError("The episode is over.")
        if isinstance(asked, schemas.Bash) and asked.run_in_background and member is not self._state.manager:
            raise ToolError("Only the manager may run a command in the background.")
        try:
            return await self._basic(
                member, use, limits.UNWATCHED_SECONDS - self._state.unwatched_seconds
            ).make(asked)
        finally:
            self._state.unwatched_seconds += use.seconds

    async def _background_command(self, asked: schemas.Bash) -> Json:
        async with self._crew.room:
            try:
                return {
                    "status": "completed",
                    "result": await self._unwatched(self._state.manager, asked, Use()),
                }
            except ToolError as problem:
                return {"status": "failed", "error": str(problem)}

    def _basic(self, member: Member, use: Use, seconds: float) -> BasicCall:
        return BasicCall(self.environment.shared, self.environment.boxes, self._state, member, use, seconds)

    def _script(self, asked: schemas.Workflow, use: Use) -> str:
        if asked.script and asked.script_path:
            raise ToolError("Give script or scriptPath, not both.")
        if asked.script_path:
            script = self._basic(self._state.manager, use, 0).text_at(asked.script_path)
        elif (script := asked.script or self._state.scripts.get(asked.name or "", "")) == "":
            raise ToolError("Give script, scriptPath, or the name of a script that you ran before.")
        if asked.name:
            self._state.scripts[asked.name] = script
        return script

    def _stage(self, passed_last: bool) -> None:
        coming = self.environment.scenario.rounds[self.round - 1]
        for update in coming.updates:
            self.environment.shared.update(update.files)
        if coming.updates:
            self.record("update", {"files": coming.changes}, HARNESS)
        self._prompts[self.round - 1] = briefing(self.environment.task, self.round, passed_last)

    async def _to_the_end(self, action: Coroutine[Any, Any, T]) -> T:
        """No loop outlives the request, so background work is done within it. Its notice comes later."""
        try:
            result = await action
            await self._background.idle()
            return result
        finally:
            await self.abandon()
