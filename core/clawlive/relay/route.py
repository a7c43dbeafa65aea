"""One episode's way to the model: the turns that it may take, their tries, and whose fault a failure is."""

import asyncio
import json
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import httpx
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from ..canonical import Json
from ..doors.live import LiveSeat
from ..doors.requests import read_text, token_of
from ..errors import NEW_RUN, AgentStopError, ClawliveError, ProviderError, RunStopError
from ..providers.dialect import Tokens, as_object
from ..providers.endpoint import OPENAI
from ..providers.failures import ContextOverflowError, Kind, RequestFailedError, explain
from ..providers.prices import BYTES_PER_TOKEN, usage_of
from ..providers.transport import Client, open_client, pause
from .exchange import Exchange
from .holding import hold
from .protocols import COMPLETIONS, PROTOCOLS, Protocol
from .record import Recorder

if TYPE_CHECKING:
    from ..providers import Model

MAX_REQUEST_BYTES = 32 * 2**20
AT_ONCE = 8
PASSED_HEADERS = ("anthropic-version", "anthropic-beta", "openai-beta")


class _Door:
    """Starlette takes a function for a handler of requests, and only an object for an ASGI app."""

    def __init__(self, relay: "Relay", protocol: Protocol) -> None:
        self._serve = partial(relay.serve, protocol)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._serve(Request(scope, receive), send)


class Relay:
    def __init__(self, seat: LiveSeat, model: "Model | None") -> None:
        self.routes = [Route(each.route, _Door(self, each), methods=["POST"]) for each in PROTOCOLS]
        self._seat = seat
        self._model = model
        self._client: Client | None = None
        self._recorder = Recorder()
        self._room = asyncio.Semaphore(AT_ONCE)
        self._asking = 0
        self._breaks = 0
        # The last failure of each kind, until a reply shows that the agent got past it.
        self._outage: ClawliveError | None = None
        self._refusal: ClawliveError | None = None

    def variables(self, url: str) -> dict[str, str]:
        variables = {"OPENAI_BASE_URL": f"{url}/v1", "ANTHROPIC_BASE_URL": url}
        variables |= dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), self._seat.token)
        return variables | ({"CLAWLIVE_MODEL": self._model.endpoint.model} if self._model else {})

    def verdict(self, stop: AgentStopError) -> AgentStopError:
        """How the episode ended. Raises if the agent gave up for want of its model."""
        gateway = self._seat.gateway
        if self._outage:
            raise self._outage
        if self._refusal and (stop.ending == "crashed" or not (gateway.turns or gateway.calls)):
            if not isinstance(self._refusal, ContextOverflowError):
                raise self._refusal
            return stop if gateway.done else AgentStopError("context_overflow", f"{self._refusal}.")
        return stop

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()

    async def serve(self, protocol: Protocol, request: Request, send: Send) -> None:
        await self._seat.find(token_of(request))
        model = self._model_for(protocol)
        async with self._room:
            body = _object(await read_text(request, MAX_REQUEST_BYTES))
            async with self._seat.acting() as gateway:
                gateway.begin_turn(under_way=self._asking)
            self._asking += 1
            try:
                headers = {name: request.headers[name] for name in PASSED_HEADERS if name in request.headers}
                await self._ask(model, protocol, body, headers, send)
            except ClawliveError as error:
                self._seat.end(error)
                raise HTTPException(503, "the episode is over. Its model cannot be reached.") from None
            finally:
                self._asking -= 1

    def _model_for(self, protocol: Protocol) -> "Model":
        if self._model and self._model.endpoint.provider is protocol.provider:
            return self._model
        kind = "openai" if protocol.provider is OPENAI else "anthropic"
        problem = (
            f"The agent speaks {protocol.name}, and its run has no such model; "
            f"{NEW_RUN} with --model {kind}:MODEL"
        )
        self._refusal = RunStopError(problem)
        raise HTTPException(400, problem)

    async def _ask(self, model: "Model", protocol: Protocol, body: Json, headers: Json, send: Send) -> None:
        seat, settings = self._seat, model.settings
        if not all(value.isascii() and value.isprintable() for value in headers.values()):
            raise HTTPException(400, f"{', '.join(headers)} must be plain ASCII")
        endpoint = replace(model.endpoint, url=httpx.URL(model.base_url + protocol.path))
        held, removed = hold(body, endpoint.model)
        hide_usage = False
        if protocol is COMPLETIONS and held.get("stream"):
            asked = as_object(held.get("stream_options"))
            held["stream_options"], hide_usage = (
                asked | {"include_usage": True},
                not asked.get("include_usage"),
            )
        data = json.dumps(held, separators=(",", ":")).encode()
        client = self._client = self._client or open_client(endpoint)
        with seat.clock.waiting() as wait:
            for attempt in range(1, settings.model_attempts + 1):
                exchange, began = Exchange(endpoint, protocol, send, hide_usage=hide_usage), seat.clock.now()
                try:
                    reply = await exchange.run(client, data, headers, settings.model_timeout_seconds)
                    break
                except asyncio.CancelledError:
                    self._refusal = ProviderError(f"{model.base_url} had not answered when the agent gave up")
                    self._spend_unfinished(model, data, exchange)
                    raise
                except RequestFailedError as failure:
                    error = explain(failure, endpoint, attempt)
                    if failure.kind is Kind.FATAL:
                        raise error from None
                    if failure.kind is not Kind.TRANSIENT:
                        wait.end, self._outage = began, None
                        self._refusal = None if failure.kind is Kind.GARBLED else error
                        return await exchange.conclude()
                    self._outage = error
                    if exchange.begun:  # The agent has seen a part, so only it can ask again.
                        self._spend_unfinished(model, data, exchange)
                        self._breaks += 1
                        if self._breaks >= settings.model_attempts:
                            seat.end(explain(failure, endpoint, self._breaks))
                        return None
                    if attempt == settings.model_attempts:
                        raise error from None
                    await asyncio.sleep(pause(failure.retry_after, attempt, settings.model_backoff_seconds))
            wait.end, seconds = began, seat.clock.now() - began
        self._outage, self._refusal, self._breaks = None, None, 0
        record = self._recorder.record(held, removed, reply)
        usage = usage_of(reply.tokens, model.pricer, len(data), record["message"])
        try:
            async with seat.writing:
                seat.gateway.record_turn(record, usage, seconds)
        except asyncio.CancelledError:
            seat.gateway.spend(usage)
            raise
        return await exchange.conclude()

    def _spend_unfinished(self, model: "Model", request: bytes, exchange: Exchange) -> None:
        """The provider bills a reply that nobody waited for, and does not say how much."""
        guess = Tokens(len(request) // BYTES_PER_TOKEN, exchange.pieces)
        self._seat.gateway.spend(usage_of(guess, model.pricer, 0, {}))


def _object(text: str) -> Json:
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise HTTPException(400, "the body must be a JSON object")
    return body
