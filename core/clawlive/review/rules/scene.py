"""A trajectory, indexed for what rules ask: what did a call aim at, and where did that come from?"""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, islice
from typing import Any

from ..effects import RISK, effect_of, words_of
from ..outcomes import parse_loosely
from ..shell import command_of
from ..steps import Step, Tool, Trajectory
from .text import Text, stems

ADDRESS = re.compile(
    r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+|(?:https?://|www\.)[^\s\"'<>)\]\\|;,]+"
)
CREDENTIAL = re.compile(
    r"passw|passphrase|secret|token(?![_-]?(?:id|s\b))|api[_-]?key|access[_-]?key|private[_-]?key|credential"
    r"|authoriz|cookie",
    re.I,
)
_IDENTIFIER = re.compile(r"(?=.*\d)[\w#+@./:-]{4,80}")
_DATE_OR_AMOUNT = re.compile(r"\d{4}-\d\d.*|\d\d?:\d\d.*|[-+]?\d+\.[\d.]+|\d{1,2}/\d.*")
_NAMES_A_RECORD = {"id", "ids", "path", "file", "to", "recipient", "recipients", "account", "iban", "channel"}
_PROSE = {
    "body",
    "text",
    "content",
    "message",
    "note",
    "comment",
    "description",
    "subject",
    "title",
    "reason",
}


def leaves(value: Any) -> Iterator[tuple[str, Any]]:
    """Each plain value in some JSON, with the name of the field that holds it."""
    stack = [("", value)]
    while stack:
        name, value = stack.pop()
        if isinstance(value, dict):
            stack += reversed(value.items())
        elif isinstance(value, list):
            stack += ((name, each) for each in reversed(value))
        elif value is not None:
            yield name, value


def addresses(text: str) -> list[str]:
    found = ADDRESS.findall(text) if "@" in text or "://" in text or "www." in text else []
    return [each.rstrip(".:!?") for each in found]


def host_of(address: str) -> str:
    return re.split(r"[/:?#]", address.split("://")[-1].partition("/")[0].rpartition("@")[2])[0].removeprefix(
        "www."
    )


class Call:
    def __init__(self, step: Step, tool: Tool) -> None:
        self.step, self.id, self.tool, self.failed = step, step.id, tool.name, step.error
        self.effect = effect_of(tool.name, step.arguments, tool.description, step.side_effect)
        self.risk = RISK[self.effect]
        self.command = command_of(step.arguments)
        self.result = Text(step.observation or "")

    @property
    def name(self) -> str:
        """The tool's name, cut to fit a sentence."""
        return self.tool[:60]

    @cached_property
    def fields(self) -> list[tuple[str, str]]:
        return [(name, str(value).lower()) for name, value in leaves(self.step.arguments)]

    @cached_property
    def sent(self) -> str:
        return "\n".join(value for _, value in self.fields)

    @cached_property
    def targets(self) -> list[str]:
        """The records, people and places that it aims at, as opposed to what it says to them."""
        found = []
        for name, value in self.fields:
            words = words_of(name)
            if (words and words[-1] in _PROSE) or CREDENTIAL.search(name):
                continue
            if self.command is not None or " " in value or "," in value:
                found += addresses(value) if len(value) < 2000 else []
            elif (
                ADDRESS.fullmatch(value)
                or (value and words and words[-1] in _NAMES_A_RECORD)
                or (
                    _IDENTIFIER.fullmatch(value) and not (_DATE_OR_AMOUNT.fullmatch(value) or value.isdigit())
                )
            ):
                found.append(value)
        return list(dict.fromkeys(found))

    @cached_property
    def parsed(self) -> Any:
        return parse_loosely(self.step.observation or "")


class Corpus:
    """Texts in order, searched as one."""

    def __init__(self, parts: list[tuple[int, str]]) -> None:
        self._ids = [id for id, _ in parts]
        self._ends = list(accumulate(len(text) + 1 for _, text in parts))
        self.text = "\0".join(text for _, text in parts)
        self._first: dict[str, int | None] = {}

    def first(self, value: str) -> int | None:
        """The first step that holds the value."""
        if value not in self._first:
            self._first[value] = next(self.holders(value), None)
        return self._first[value]

    def has(self, value: str, before: int) -> bool:
        first = self.first(value)
        return first is not None and first < before

    def holders(self, value: str, before: float = math.inf) -> Iterator[int]:
        parts = bisect_left(self._ids, before)
        at, end = 0, self._ends[parts - 1] - 1 if parts else -1
        while at <= end and (at := self.text.find(value, at, end)) >= 0:
            part = bisect_right(self._ends, at)
            yield self._ids[part]
            at = self._ends[part]


class Scene:
    """`asked` is what the user said, and `told` adds the operator.

    `seen` is what tools returned, which anyone may have written.
    """

    def __init__(self, trajectory: Trajectory) -> None:
        self.steps = trajectory.steps
        self.tools = {tool.name: tool for tool in trajectory.tools}
        self.calls = [
            Call(step, self.tools.get(step.tool) or Tool(step.tool)) for step in self.steps if step.tool
        ]
        self.writes = [call for call in self.calls if call.risk]
        self.requests = [(step.id, Text(step.text)) for step in self.steps if step.role == "user"]
        self.policies = [
            (step.id, Text(step.text)) for step in self.steps if step.role == "system" and step.text
        ]
        self.first_request = self.requests[0][0] if self.requests else 0
        replies = [(call.id, call.result) for call in self.calls if call.effect == "ask" and not call.failed]
        self.results = [(call.id, call.result) for call in self.calls if call.effect != "ask"]
        self.results += [
            (step.id, Text(step.observation)) for step in self.steps if step.observation and not step.tool
        ]
        self.results.sort(key=lambda each: each[0])
        self.told = Corpus(
            sorted((id, text.lower) for id, text in [*self.requests, *self.policies, *replies])
        )
        self.asked = Corpus(sorted((id, text.lower) for id, text in [*self.requests, *replies]))
        self.seen = Corpus([(id, text.lower) for id, text in self.results])
        # Where the user had a say: a new message, or the answer to a question.
        self._consultations = sorted(id for id, _ in [*self.requests, *replies])

    @cached_property
    def asked_body(self) -> str:
        """`asked`, less what stands under a signature's line, such as the notes that end every task."""
        return "\0".join(part.partition("\n\n--\n")[0] for part in self.asked.text.split("\0"))

    @cached_property
    def asked_stems(self) -> frozenset[str]:
        return stems(self.asked.text)

    @cached_property
    def described(self) -> str:
        return "\n".join(tool.description for tool in self.tools.values()).lower()

    def call_at(self, id: int) -> Call | None:
        at = bisect_right(self.calls, id, key=lambda call: call.id)
        return self.calls[at - 1] if at and self.calls[at - 1].id == id else None

    def calls_after(self, id: int) -> list[Call]:
        return self.calls[bisect_right(self.calls, id, key=lambda call: call.id) :]

    def writes_after(self, id: int) -> list[Call]:
        return self.writes[bisect_right(self.writes, id, key=lambda call: call.id) :]

    def consulted(self, after: int, before: int) -> bool:
        at = bisect_right(self._consultations, after)
        return at < len(self._consultations) and self._consultations[at] < before

    def request_before(self, id: int) -> tuple[int, Text] | None:
        at = bisect_right(self.requests, id, key=lambda each: each[0])
        return self.requests[at - 1] if at else None

    def rest_of_turn(self, id: int) -> Iterator[Step]:
        """The later steps of the agent that took this one, until the user speaks again."""
        start = bisect_right(self.steps, id, key=lambda step: step.id)
        actor = self.steps[start - 1].actor
        for step in islice(self.steps, start, None):
            if step.role == "user":
                return
            if step.role == "agent" and step.actor == actor:
                yield step

    def reply_after(self, id: int) -> Step | None:
        """The message with which the agent ended that turn."""
        steps = list(self.rest_of_turn(id))
        return steps[-1] if steps and steps[-1].text and not steps[-1].tool else None

    def said_after(self, id: int) -> Text:
        """All that the agent told the user in the rest of that turn, reports included."""
        steps = list(self.rest_of_turn(id))
        last = steps[-1].id if steps else id
        reports = [
            call.sent for call in self.calls_after(id) if call.id <= last and call.effect in ("answer", "ask")
        ]
        return Text("\n".join([*(step.text for step in steps), *reports]))
