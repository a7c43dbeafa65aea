"""A conversation with a model: its history, its connection, and the tries that one reply may take."""

import asyncio
from dataclasses import dataclass
from typing import Self

from ..canonical import Json
from ..episode.clock import Clock
from ..episode.tools import ToolResult
from ..episode.usage import Usage
from ..settings import Settings
from .cleaning import strict
from .dialect import Call, Outcome, Parsed, UnreadableError
from .endpoint import Endpoint
from .failures import Kind, RequestFailedError, explain
from .prices import Pricer, usage_of
from .transport import open_client, pause, post

# What servers answer to a request that they cannot render. llama.cpp's is the 500.
BAD_REQUEST = {400, 422, 500}


@dataclass(frozen=True)
class Reply:
    """One turn of a model. `message` is the assistant message whole; `seconds` leaves out our own waits."""

    message: Json
    text: str
    calls: list[Call]
    stop_reason: str | None
    outcome: Outcome
    usage: Usage
    estimated: bool
    seconds: float


class Conversation:
    """Use it in `async with`, which closes its connection."""

    def __init__(
        self,
        endpoint: Endpoint,
        settings: Settings,
        pricer: Pricer | None,
        system: str | None,
        tools: list[Json],
    ) -> None:
        self._endpoint = endpoint
        self._settings = settings
        self._pricer = pricer
        self._dialect = endpoint.provider.dialect(endpoint.model, system, tools)
        self.history: list[Json] = []
        self._client = open_client(endpoint)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._client.aclose()

    def say(self, text: str) -> None:
        self.history.append(self._dialect.user(strict(text)))

    def give_results(self, results: list[tuple[Call, ToolResult]]) -> None:
        self.history += strict(self._dialect.results(results))

    def show(self, parts: list[Json]) -> None:
        """Say content parts, such as images, which must be in the protocol's own form."""
        self.history.append({"role": "user", "content": parts})

    async def reply(self) -> Reply:
        """Ask the model for its next message, and add it to the history."""
        attempts, backoff = self._settings.model_attempts, self._settings.model_backoff_seconds
        failures = 0
        with Clock() as clock:
            while True:
                try:
                    return await self._try(clock)
                except RequestFailedError as failure:
                    failures += 1
                    if failure.kind is not Kind.TRANSIENT or failures == attempts:
                        raise explain(failure, self._endpoint, attempts) from None
                    await asyncio.sleep(pause(failure.retry_after, failures, backoff))

    async def _try(self, clock: Clock) -> Reply:
        while True:
            request = self._dialect.request(self.history)
            clock.restart()
            try:
                body = await post(self._client, self._endpoint, request, self._settings.model_timeout_seconds)
                parsed = self._dialect.parse(body, len(self.history))
            except UnreadableError as error:
                raise RequestFailedError(Kind.TRANSIENT, str(error)) from None
            except RequestFailedError as failure:
                if self._adapt(failure):
                    continue
                if failure.kind is not Kind.GARBLED:
                    raise
                # The model did answer. Asking again in silence would give it a second chance for free.
                echo = self._dialect.user("(an unreadable tool call)") | {"role": "assistant"}
                parsed = Parsed({}, echo, "", [], failure.detail, "garbled", None)
            return self._accept(parsed, len(request), clock.seconds)

    def _adapt(self, failure: RequestFailedError) -> bool:
        """Change what the server may have refused the request for. Return whether anything changed."""
        if failure.kind is Kind.FATAL or failure.status not in BAD_REQUEST:
            return False
        if self._dialect.make_room(failure.detail):
            return True
        # A server that lost the model's own call has already taken the history.
        if failure.kind is Kind.OVERFLOW or (
            failure.kind is Kind.GARBLED and "arguments as JSON" not in failure.detail
        ):
            return False
        before = self.history
        self.history = [self._dialect.mend(sent) if sent["role"] == "assistant" else sent for sent in before]
        return self.history != before

    def _accept(self, parsed: Parsed, request_bytes: int, seconds: float) -> Reply:
        message = strict(parsed.message)
        self.history.append(strict(parsed.echo))
        return Reply(
            message=message,
            text=strict(parsed.text),
            calls=[_recordable(call) for call in parsed.calls],
            stop_reason=strict(parsed.stop_reason),
            outcome=parsed.outcome,
            usage=usage_of(parsed.tokens, self._pricer, request_bytes, message),
            estimated=parsed.tokens is None,
            seconds=seconds,
        )


def _recordable(call: Call) -> Call:
    # An object keeps its NaN, so that the gateway refuses it and no tool runs on a stand-in.
    arguments = strict(call.arguments) if isinstance(call.arguments, str) else call.arguments
    return Call(strict(call.id), strict(call.name), arguments)
