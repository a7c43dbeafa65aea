"""What the two protocols have in common: the parts of a reply, and the job of translating them."""

import re
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from pydantic_core import to_json

from ..canonical import Json
from ..episode.tools import ToolResult

# Stands for an empty reply in the history, since servers refuse an assistant message with nothing in it.
NO_REPLY = "(no reply)"

# What a stop reason means for the episode. "garbled": the server could not read the model's tool call.
Outcome = Literal["complete", "paused", "garbled", "overflow"]


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: Any


@dataclass(frozen=True)
class Tokens:
    """Counts that do not overlap. Writing to a cache has its own price."""

    input: int
    output: int
    cache_read: int = 0
    cache_write: int = 0


@dataclass(frozen=True)
class Parsed:
    """A reply's parts. `message` is as it came; `echo` is the same with what the protocol needs filled in."""

    message: Json
    echo: Json
    text: str
    calls: list[Call]
    stop_reason: str | None
    outcome: Outcome
    tokens: Tokens | None


class UnreadableError(Exception):
    """A response is not a model's reply."""


class Dialect(Protocol):
    """One protocol, as spoken in one conversation."""

    def __init__(self, model: str, system: str | None, tools: list[Json]) -> None: ...

    def request(self, history: list[Json]) -> bytes: ...

    def parse(self, body: Json, turn: int) -> Parsed: ...

    def user(self, text: str) -> Json: ...

    def results(self, results: list[tuple[Call, ToolResult]]) -> list[Json]: ...

    def mend(self, message: Json) -> Json:
        """An assistant message without the malformed parts for which a server may refuse it."""

    def make_room(self, complaint: str) -> bool:
        """Ask for less output, if that is what the server complains of. Return whether anything changed."""


def encode_request(fixed: bytes, **fields: Any) -> bytes:
    """`fixed` is a JSON object that is encoded once, since the tools' schemas are most of a request."""
    return b"%b,%b" % (fixed[:-1], to_json(fields)[1:])


def as_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_count(value: Any) -> int:
    return int(value) if type(value) in (int, float) and 0 <= value < 2**31 else 0


def text_of(content: Any) -> str:
    """The visible text of a message's content, which is a string or a list of parts."""
    if not isinstance(content, list):
        return as_text(content)
    shown = [part for part in content if as_object(part).get("type", "text") in ("text", "refusal")]
    return "".join(
        as_text(part.get("text") or part.get("refusal") if isinstance(part, dict) else part) for part in shown
    )


def distinct_ids(given: list[Any], turn: int) -> list[str]:
    """The calls' ids, with a new one for each that is missing or repeated, so that results can be matched."""
    ids: dict[str, None] = {}
    for place, call_id in enumerate(given):
        while not as_text(call_id) or call_id in ids:
            call_id = f"c{turn:04d}{place:04d}"  # Mistral's templates want nine letters and digits.
            place += len(given)
        ids[call_id] = None
    return list(ids)


def legal_name(name: Any) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", as_text(name))[:64] or "unnamed"
