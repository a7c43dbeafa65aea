"""One HTTP exchange with a model's server, and how long to wait before the next after a failure."""

import asyncio
import io
import math
import random
import ssl
import time
from collections.abc import AsyncIterable, AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx
from aiohttp.http import HttpProcessingError

from ..canonical import Json
from ..errors import RunStopError
from .cleaning import decode
from .endpoint import Endpoint, parse_url
from .failures import Kind, RequestFailedError, error_in, sort_failure

MAX_RESPONSE_BYTES = 16 * 2**20
MAX_WAIT_SECONDS = 120.0
CONNECT_SECONDS = 30.0
# Under the five seconds after which many servers close an idle connection.
IDLE_SECONDS = 4.0
MAX_HEADER_BYTES = 2**16
# aiohttp warns of a larger body, unless it is a stream.
LARGE_BYTES = 2**20
LOOPBACK = {"localhost", "127.0.0.1", "::1"}


@dataclass(frozen=True)
class Response:
    """`aiter_bytes` gives the body as it comes."""

    status_code: int
    headers: Mapping[str, str]
    aiter_bytes: Callable[[], AsyncIterable[bytes]]

    @property
    def is_success(self) -> bool:
        return 200 <= self.status_code < 300


@dataclass(frozen=True)
class Client:
    """One conversation's connections. A request costs aiohttp a fifth of what it costs httpx."""

    session: aiohttp.ClientSession

    async def aclose(self) -> None:
        await self.session.close()


def open_client(endpoint: Endpoint) -> Client:
    """Call it on the event loop that will use it."""
    proxy = _proxy_for(endpoint.url)
    context = _certificates() if endpoint.url.scheme == "https" else True
    session = aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(ssl=context, keepalive_timeout=IDLE_SECONDS),
        headers=endpoint.headers,
        proxy=proxy,
        timeout=aiohttp.ClientTimeout(connect=CONNECT_SECONDS),
        cookie_jar=aiohttp.DummyCookieJar(),
        max_field_size=MAX_HEADER_BYTES,
    )
    return Client(session)


@cache
def _certificates() -> ssl.SSLContext:
    # Loading them takes longer than a whole scripted episode.
    try:
        return httpx.create_ssl_context()
    except OSError as error:
        raise RunStopError(f"Certificates could not be loaded ({error}); check SSL_CERT_FILE") from None


def _proxy_for(url: httpx.URL) -> str | None:
    # With `trust_env`, aiohttp would look for it again on every request, and send what .netrc holds.
    if url.host in LOOPBACK or proxy_bypass(url.netloc.decode()):
        return None
    proxies = getproxies()
    if not (proxy := proxies.get(url.scheme) or proxies.get("all")):
        return None
    if parse_url(proxy := proxy if "://" in proxy else f"http://{proxy}") is None:
        raise RunStopError(
            "The proxy cannot be used; set HTTPS_PROXY, HTTP_PROXY and ALL_PROXY to http URLs, or unset them"
        )
    return proxy


@asynccontextmanager
async def sending(
    client: Client, endpoint: Endpoint, request: bytes, timeout: float, headers: Json | None = None
) -> AsyncIterator[Response]:
    """A failure of the connection, even while the response is read, is raised as `RequestFailedError`."""
    body = io.BytesIO(request) if len(request) > LARGE_BYTES else request
    opening = client.session.post(str(endpoint.url), data=body, headers=headers, allow_redirects=False)
    try:
        async with asyncio.timeout(timeout) as deadline, opening as response:
            yield Response(response.status, response.headers, response.content.iter_any)
    except (aiohttp.ClientError, HttpProcessingError, OSError) as error:
        late = f"no reply within {timeout:g} seconds"
        raise RequestFailedError(
            Kind.TRANSIENT, late if deadline.expired() else _cause(endpoint, error)
        ) from None


def _cause(endpoint: Endpoint, error: Exception) -> str:
    if isinstance(error, aiohttp.ClientHttpProxyError):  # Its own words hold the proxy's password.
        return f"the proxy answered HTTP {error.status}"
    if isinstance(error, aiohttp.ClientResponseError | HttpProcessingError):
        return "the reply is not valid HTTP"  # Its own words may quote a part of an echoed key.
    if isinstance(error, aiohttp.ServerDisconnectedError | aiohttp.ClientPayloadError):
        return "the server closed the connection before its reply was whole"
    return " ".join(endpoint.scrubber.text(f"{type(error).__name__} {error}").split())[:300]


async def post(client: Client, endpoint: Endpoint, request: bytes, timeout: float) -> Json:
    """Return the body of a successful response, without the key, or raise `RequestFailedError`."""
    async with sending(client, endpoint, request, timeout) as response:
        raw = await read_body(response)
    body = decode(raw)
    if not response.is_success or not isinstance(body, dict) or error_in(body):
        raise sort_failure(endpoint, response.status_code, body, raw, retry_after(response.headers))
    scrubbed: Json = endpoint.scrubber.reply(body, request)
    return scrubbed


async def read_body(response: Response) -> bytes:
    raw = bytearray()
    async for chunk in response.aiter_bytes():
        raw += chunk
        if len(raw) > MAX_RESPONSE_BYTES:
            raise RequestFailedError(Kind.TRANSIENT, f"the reply is over {MAX_RESPONSE_BYTES >> 20} MiB")
    return bytes(raw)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that the server asks for, if it asks."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        try:
            seconds = float(headers.get(name, "")) * unit
        except ValueError:
            continue
        if math.isfinite(seconds) and seconds >= 0:
            return seconds
    try:
        moment: datetime = parsedate_to_datetime(headers.get("retry-after", ""))
        return max(0.0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None


def pause(asked: float | None, failures: int, backoff: float) -> float:
    """Seconds until the next try. Jitter keeps episodes that failed together from returning together."""
    if asked is not None:
        return min(asked + random.uniform(0, backoff), MAX_WAIT_SECONDS)
    return min(backoff * 2.0 ** min(failures, 30), MAX_WAIT_SECONDS) * random.uniform(0.5, 1)
