"""Anthropic's Messages protocol."""

import json
import re
from dataclasses import replace

from pydantic_core import to_json

from ..canonical import Json
from ..episode.arguments import parse_arguments
from ..episode.tools import ToolResult
from .dialect import (
    NO_REPLY,
    Call,
    Outcome,
    Parsed,
    Tokens,
    UnreadableError,
    as_count,
    as_object,
    as_text,
    distinct_ids,
    encode_request,
    legal_name,
    text_of,
)

# The protocol demands an output limit. It is halved for a model or a context that has less room.
MOST_OUTPUT = 16_384
LEAST_OUTPUT = 1_024
ABOUT_OUTPUT = re.compile(r"max_(completion_)?tokens|output tokens|(in|for) the (completion|output)")
CACHE = {"cache_control": {"type": "ephemeral"}}
CUT_OFF = {"max_tokens", "model_context_window_exceeded", "refusal"}
OUTCOMES: dict[str, Outcome] = {"pause_turn": "paused", "model_context_window_exceeded": "overflow"}


class Messages:
    def __init__(self, model: str, system: str | None, tools: list[Json]) -> None:
        fixed: Json = {"model": model}
        if system:
            fixed["system"] = [_text(system) | CACHE]
        if tools:
            fixed["tools"] = [
                {"name": tool["name"], "description": tool["description"], "input_schema": tool["parameters"]}
                for tool in tools
            ]
        self._fixed, self._has_tools, self._most_output = to_json(fixed), bool(tools), MOST_OUTPUT

    def request(self, history: list[Json]) -> bytes:
        *earlier, last = history
        # Writing to the cache costs extra, and a plain exchange without tools never reads it back.
        if self._has_tools and last["role"] == "user":
            *blocks, final = last["content"]
            last = {**last, "content": [*blocks, final | CACHE]}
        return encode_request(self._fixed, max_tokens=self._most_output, messages=[*earlier, last])

    def parse(self, body: Json, turn: int) -> Parsed:
        content, stop = body.get("content"), as_text(body.get("stop_reason"))
        parts = content if isinstance(content, list) else [content] if content else []
        blocks = [dict(part) if isinstance(part, dict) else _text(as_text(part)) for part in parts]
        uses = [block for block in blocks if block.get("type") == "tool_use"]
        text = text_of(blocks)
        if not (text or uses) and stop in ("", "tool_use"):
            raise UnreadableError("the reply holds no message")
        for use, call_id in zip(uses, distinct_ids([use.get("id") for use in uses], turn), strict=True):
            use["id"] = call_id
        calls = [Call(use["id"], as_text(use.get("name")), use.get("input", "")) for use in uses]
        if stop in CUT_OFF and uses and blocks[-1] is uses[-1]:
            # The server closes a cut-off input, so it looks whole. Open it again, or half a call would run.
            calls[-1] = replace(calls[-1], arguments=json.dumps(calls[-1].arguments)[:-1])
        return Parsed(
            {"role": "assistant", "content": content},
            {"role": "assistant", "content": blocks or [_text(NO_REPLY)]},
            text,
            calls,
            stop or None,
            OUTCOMES.get(stop, "complete"),
            _tokens(as_object(body.get("usage"))),
        )

    def user(self, text: str) -> Json:
        return {"role": "user", "content": [_text(text)]}

    def results(self, results: list[tuple[Call, ToolResult]]) -> list[Json]:
        blocks = [
            {
                "type": "tool_result",
                "tool_use_id": call.id,
                "content": result.text,
                "is_error": result.error is not None,
            }
            for call, result in results
        ]
        return [{"role": "user", "content": blocks}]

    def mend(self, message: Json) -> Json:
        blocks = [_mended(block) for block in message["content"] if not _blank(block)]
        if not blocks or blocks[-1].get("type") in ("thinking", "redacted_thinking"):
            blocks.append(_text(NO_REPLY))
        return {**message, "content": blocks}

    def make_room(self, complaint: str) -> bool:
        if self._most_output <= LEAST_OUTPUT or not ABOUT_OUTPUT.search(complaint):
            return False
        self._most_output //= 2
        return True


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _blank(block: Json) -> bool:
    return block.get("type") == "text" and not as_text(block.get("text")).strip()


def _mended(block: Json) -> Json:
    if block.get("type") != "tool_use":
        return block
    arguments, problem = parse_arguments(block.get("input"))
    return {**block, "name": legal_name(block.get("name")), "input": {} if problem else arguments}


def _tokens(usage: Json) -> Tokens | None:
    tokens = Tokens(
        as_count(usage.get("input_tokens")),
        as_count(usage.get("output_tokens")),
        as_count(usage.get("cache_read_input_tokens")),
        as_count(usage.get("cache_creation_input_tokens")),
    )
    counted = tokens.input + tokens.cache_read + tokens.cache_write and usage.get("output_tokens") is not None
    return tokens if counted else None
