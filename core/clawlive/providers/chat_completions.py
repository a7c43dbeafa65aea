"""OpenAI's Chat Completions protocol, as OpenAI and the servers that copy it speak it."""

import json
from typing import Any

from pydantic_core import to_json

from ..canonical import Json
from ..episode.arguments import parse_arguments
from ..episode.tools import ToolResult
from .dialect import (
    NO_REPLY,
    Call,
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

# The server gave up part way, whatever the status says: OpenRouter, vLLM, DeepSeek and Z.ai in turn.
BROKEN_OFF = {"error", "abort", "insufficient_system_resource", "network_error"}


class ChatCompletions:
    def __init__(self, model: str, system: str | None, tools: list[Json]) -> None:
        self._system = [{"role": "system", "content": system}] if system else []
        fixed: Json = {"model": model}
        if tools:
            fields = ("name", "description", "parameters")
            fixed["tools"] = [
                {"type": "function", "function": {field: tool[field] for field in fields}} for tool in tools
            ]
        self._fixed = to_json(fixed)

    def request(self, history: list[Json]) -> bytes:
        return encode_request(self._fixed, messages=self._system + history)

    def parse(self, body: Json, turn: int) -> Parsed:
        choice = first_choice(body)
        message, stop = as_object(choice.get("message")), as_text(choice.get("finish_reason"))
        # Gemini reports a call that it could not read as a stop reason, which OpenRouter passes on.
        garbled = "MALFORMED_FUNCTION_CALL" in f"{stop} {choice.get('native_finish_reason')}".upper()
        if stop in BROKEN_OFF and not garbled:
            raise UnreadableError(f"the reply was broken off ({stop})")
        sent = message.get("tool_calls") or []
        sent = [as_object(call) for call in (sent if isinstance(sent, list) else [sent])]
        ids = distinct_ids([call.get("id") for call in sent], turn)
        sent = [{**call, "id": call_id} for call, call_id in zip(sent, ids, strict=True)]
        text = text_of(message.get("content")) or as_text(message.get("refusal"))
        if not (text or sent or garbled) and stop in ("", "tool_calls"):
            raise UnreadableError("the reply holds no message")
        echo = {**message, "role": "assistant"}
        if sent:
            echo["tool_calls"] = sent
        elif not message.get("content"):
            echo["content"] = text or NO_REPLY
        return Parsed(
            message,
            echo,
            text,
            [_call(call) for call in sent],
            stop or None,
            "garbled" if garbled else "overflow" if stop == "model_context_window_exceeded" else "complete",
            _tokens(as_object(body.get("usage"))),
        )

    def user(self, text: str) -> Json:
        return {"role": "user", "content": text}

    def results(self, results: list[tuple[Call, ToolResult]]) -> list[Json]:
        return [{"role": "tool", "tool_call_id": call.id, "content": result.text} for call, result in results]

    def mend(self, message: Json) -> Json:
        if not message.get("tool_calls"):
            return {field: value for field, value in message.items() if field != "tool_calls"}
        return {**message, "tool_calls": [_mended(call) for call in message["tool_calls"]]}

    def make_room(self, complaint: str) -> bool:
        return False  # No output limit is sent, so the server's own applies.


def first_choice(body: Json) -> Json:
    choices = body.get("choices")
    return as_object(choices[0]) if isinstance(choices, list) and choices else {}


def _call(call: Json) -> Call:
    function = as_object(call.get("function"))
    return Call(call["id"], as_text(function.get("name")), function.get("arguments", ""))


def _mended(call: Json) -> Json:
    function = as_object(call.get("function"))
    arguments: Any = function.get("arguments")
    if parse_arguments(arguments)[1]:
        arguments = "{}"
    elif not isinstance(arguments, str):
        arguments = json.dumps(arguments)
    function = {**function, "name": legal_name(function.get("name")), "arguments": arguments}
    return {**call, "type": "function", "function": function}


def _tokens(usage: Json) -> Tokens | None:
    prompt = as_count(usage.get("prompt_tokens"))
    if not prompt or (usage.get("completion_tokens") is None and usage.get("total_tokens") is None):
        return None
    details = as_object(usage.get("prompt_tokens_details"))
    read = min(prompt, as_count(details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens")))
    written = min(prompt - read, as_count(details.get("cache_write_tokens")))
    # Gemini and xAI bill reasoning as output, but count it in the total alone.
    output = max(as_count(usage.get("completion_tokens")), as_count(usage.get("total_tokens")) - prompt)
    return Tokens(prompt - read - written, output, read, written)
