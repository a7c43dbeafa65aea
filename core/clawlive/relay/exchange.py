"""One try of one request: the provider's reply is passed to the agent as it comes, without the key."""

import json
import re
from collections.abc import AsyncIterator

from starlette.types import Send

from ..canonical import Json
from ..providers.cleaning import decode
from ..providers.dialect import Parsed, UnreadableError, as_object, as_text
from ..providers.endpoint import Endpoint
from ..providers.failures import Kind, RequestFailedError, error_in, sort_failure
from ..providers.transport import Client, Response, read_body, retry_after, sending
from .protocols import Protocol

MAX_STREAM_BYTES = 64 * 2**20
# Held back until more comes, so that a try that fails before any content can be repeated unseen.
OPENINGS = {"message_start", "ping", "response.created", "response.queued", "response.in_progress"}
# Held back until the turn is recorded, so that the agent's next request finds it counted.
CLOSINGS = {"message_stop", "response.completed", "response.incomplete"}


class Exchange:
    """`conclude` gives the agent what was held back. If that is never called, its connection is cut."""

    def __init__(self, endpoint: Endpoint, protocol: Protocol, send: Send, *, hide_usage: bool) -> None:
        self.begun = False
        self.pieces = 0  # Streamed so far. Each is about a token.
        self._endpoint = endpoint
        self._protocol = protocol
        self._send = send
        self._hide_usage = hide_usage
        self._status, self._type = 502, "application/json"
        self._held: list[str] = []

    async def run(self, client: Client, request: bytes, headers: Json, seconds: float) -> Parsed:
        """Raises `RequestFailedError`."""
        async with sending(client, self._endpoint, request, seconds, headers) as response:
            self._status = response.status_code
            try:
                if response.is_success and "text/event-stream" in response.headers.get("content-type", ""):
                    self._type = "text/event-stream"
                    body = self._protocol.assemble(await self._pass_on(response, request))
                else:
                    body = await self._read(response, request)
                return self._protocol.parse(body, 0)
            except UnreadableError as error:
                raise RequestFailedError(Kind.TRANSIENT, str(error)) from None

    async def conclude(self) -> None:
        await self._flush(more=False)

    async def _read(self, response: Response, request: bytes) -> Json:
        body = decode(raw := await read_body(response))
        if not response.is_success or not isinstance(body, dict) or error_in(body):
            self._held.append(self._endpoint.scrubber.text(raw.decode(errors="replace")))
            raise sort_failure(self._endpoint, self._status, body, raw, retry_after(response.headers))
        scrubbed: Json = self._endpoint.scrubber.reply(body, request)
        self._held.append(json.dumps(scrubbed))
        return scrubbed

    async def _pass_on(self, response: Response, request: bytes) -> list[Json]:
        events = []
        async for name, data in _events(response):
            if data == b"[DONE]":
                self._held.append("data: [DONE]\n\n")
                break
            event = as_object(self._endpoint.scrubber.reply(decode(data), request))
            text = f"{f'event: {name}{chr(10)}' if name else ''}data: {json.dumps(event)}\n\n"
            if error_in(failed := as_object(event.get("response")) or event):
                self._held.append(self._endpoint.scrubber.text(text))
                raise sort_failure(self._endpoint, self._status, failed, data, None)
            events.append(event)
            # It was asked for by us, and an agent that did not ask may trip over a chunk with no choice.
            if not event or (self._hide_usage and event.get("usage") and not event.get("choices")):
                continue
            self._held.append(text)
            if (kind := as_text(event.get("type"))) in CLOSINGS:
                break
            if kind not in OPENINGS:
                self.pieces += 1
                await self._flush(more=True)
        return events

    async def _flush(self, *, more: bool) -> None:
        if not self.begun:
            self.begun = True
            headers = [(b"content-type", self._type.encode())]
            await self._send({"type": "http.response.start", "status": self._status, "headers": headers})
        body, self._held = "".join(self._held).encode(), []
        await self._send({"type": "http.response.body", "body": body, "more_body": more})


async def _events(response: Response) -> AsyncIterator[tuple[str, bytes]]:
    """Each server-sent event's name and data. Lines are split as bytes: text may hold U+2028."""
    name, data, rest, size = "", [], b"", 0
    async for chunk in response.aiter_bytes():
        if (size := size + len(chunk)) > MAX_STREAM_BYTES:
            raise UnreadableError(f"the stream is over {MAX_STREAM_BYTES >> 20} MiB")
        *lines, rest = (rest + chunk).split(b"\n")
        for line in lines:
            field, _, value = line.rstrip(b"\r").partition(b":")
            if field == b"data":
                data.append(value.strip())
            elif field == b"event" and re.fullmatch(rb" ?[a-z_.]{1,100}", value):
                name = value.strip().decode()
            elif not line.strip():
                if data:
                    yield name, b"\n".join(data)
                name, data = "", []
    if rest.startswith(b"data:"):
        data.append(rest[5:].strip())
    if data:
        yield name, b"\n".join(data)
