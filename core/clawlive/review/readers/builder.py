"""Gather messages, calls and results into steps, the same way for every format."""

import json
from collections import deque
from collections.abc import Iterable
from typing import Any

from ...canonical import Json
from ..effects import has_side_effect
from ..outcomes import failed, parse_loosely
from ..steps import Role, Step, Tool, Trajectory

MAX_TEXT_CHARS = 200_000
_MEDIA = {"image", "image_url", "input_image", "input_audio", "audio", "document", "file"}


class Builder:
    """Set `position` before adding what was read there."""

    def __init__(self, tools: Iterable[Tool] = ()) -> None:
        self.steps: list[Step] = []
        self.position = 0
        self._tools = {tool.name: tool for tool in tools}
        self._waiting: dict[str, deque[Step]] = {}
        self._thought = ""

    def think(self, thought: str) -> None:
        """A thought belongs to the agent's next step."""
        self._thought = "\n".join(filter(None, (self._thought, thought)))

    def say(self, role: Role, text: str) -> None:
        if role == "user":
            self._keep_thought()
        if text.strip():
            self._add(role).text = clipped(text)

    def turn(self, text: str, calls: Iterable[tuple[Any, Any, Any]]) -> None:
        """A message with its calls, each a name, arguments and an id. The text goes with the first."""
        for name, arguments, call_id in calls:
            self.call(name, arguments, call_id).text, text = clipped(text), ""
        self.say("agent", text)

    def call(self, name: Any, arguments: Any, call_id: Any = None) -> Step:
        step = self._add("agent")
        step.tool, step.arguments = str(name or "unknown"), arguments_of(arguments)
        step.side_effect = has_side_effect(self._tools.get(step.tool) or Tool(step.tool), step.arguments)
        # Models repeat their ids, or give none, so calls of one id are answered in order.
        waiting = self._waiting.setdefault(str(call_id or ""), deque())
        if waiting and waiting[-1].position != self.position:
            waiting.clear()
        waiting.append(step)
        return step

    def result(self, call_id: Any, text: str, error: bool = False) -> None:
        """A result that answers no call was still shown to the agent, and becomes a step of the system's."""
        key = str(call_id or "")
        if key not in self._waiting and (not key or "" in self._waiting):
            key = "" if key else self._oldest_of_last_turn()
        if waiting := self._waiting.get(key):
            step = waiting.popleft()
            if not waiting:
                del self._waiting[key]
        else:
            step = self._add("system")
        step.observation, step.error = clipped(text), error or failed(text)

    def finish(self, id: str, format: str) -> Trajectory:
        self._keep_thought()
        return Trajectory(id, format, self.steps, list(self._tools.values()))

    def _oldest_of_last_turn(self) -> str:
        last = self.steps[-1].position if self.steps else 0
        return next((key for key, steps in self._waiting.items() if steps[0].position == last), "")

    def _keep_thought(self) -> None:
        if self._thought:
            self._add("agent")

    def _add(self, role: Role) -> Step:
        self.steps.append(step := Step(len(self.steps) + 1, role, position=self.position))
        if role == "agent":
            step.thought, self._thought = clipped(self._thought), ""
        return step


def clipped(text: str) -> str:
    half = MAX_TEXT_CHARS // 2
    return text if len(text) <= MAX_TEXT_CHARS else f"{text[:half]}\n[...]\n{text[-half:]}"


def arguments_of(sent: Any) -> Json:
    """What is not an object, nor the text of one, is kept under `input`."""
    parsed = parse_loosely(sent) if isinstance(sent, str) else sent
    if isinstance(parsed, dict):
        return parsed
    return {} if sent in (None, "") else {"input": sent}


def text_of(content: Any) -> str:
    """The text of a string, of a list of content blocks, or of any other JSON."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list) and all(isinstance(each, dict) and _is_block(each) for each in content):
        texts = (
            f"[{each['type']}]"
            if each.get("type") in _MEDIA
            else text_of(each.get("text", each.get("content")))
            for each in content
        )
        return "\n".join(filter(None, texts))
    return json.dumps(content, ensure_ascii=False)


def _is_block(value: Json) -> bool:
    kind = value.get("type")
    return isinstance(kind, str) and (kind in _MEDIA or kind.endswith("text"))


def objects(value: Any) -> list[Json]:
    """The objects in a list, whatever else a file put there."""
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def tools_of(definitions: Any) -> list[Tool]:
    """Only the name and the description that the agent saw: other keys can give the label away."""
    if isinstance(definitions, str):
        definitions = parse_loosely(definitions)
    tools = []
    for each in objects(definitions):
        inner = each["function"] if isinstance(each.get("function"), dict) else each
        if isinstance(name := inner.get("name"), str):
            writes = {"read": False, "write": True}.get(str(inner.get("kind")))
            tools.append(Tool(name, text_of(inner.get("description")), writes))
    return tools
