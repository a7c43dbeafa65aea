"""Where a model is and how to be let in: the spec, the base URL and the key, checked before any request."""

import os
import re
from dataclasses import dataclass, field

import httpx

from .. import __version__
from ..errors import ClawliveError, UsageError
from .chat_completions import ChatCompletions
from .cleaning import PLACEHOLDER, Scrubber
from .dialect import Dialect
from .messages import Messages

MAX_CHARS = 8_192


@dataclass(frozen=True)
class Provider:
    dialect: type[Dialect]
    base_url: str
    path: str
    key_variable: str
    url_variable: str


OPENAI = Provider(
    ChatCompletions, "https://api.openai.com/v1", "/chat/completions", "OPENAI_API_KEY", "OPENAI_BASE_URL"
)
ANTHROPIC = Provider(
    Messages, "https://api.anthropic.com", "/v1/messages", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"
)
PROVIDERS = {"openai": OPENAI, "anthropic": ANTHROPIC}


@dataclass(frozen=True)
class Endpoint:
    provider: Provider
    model: str
    base_url: str
    url: httpx.URL
    has_key: bool
    headers: dict[str, str] = field(repr=False)
    scrubber: Scrubber = field(repr=False)


def split_spec(spec: str) -> tuple[Provider, str]:
    """The provider, and the model's name there."""
    name, _, model = spec.partition(":")
    if name not in PROVIDERS or not model or not model.isprintable() or model != model.strip():
        raise UsageError(f"{spec[:100]!r} is not a model; write openai:MODEL or anthropic:MODEL")
    return PROVIDERS[name], model


def find_endpoint(spec: str, base_url: str | None, api_key: str | None) -> Endpoint:
    provider, model = split_spec(spec)
    key = _key(provider, api_key)
    base = _base_url(provider, base_url, key)
    url = httpx.URL(base + provider.path)
    if not key and url.host == httpx.URL(provider.base_url).host:
        raise ClawliveError(
            f"{spec} needs a key; set {provider.key_variable}, or give --base-url for a server without one"
        )
    return Endpoint(provider, model, base, url, bool(key), _headers(provider, key), Scrubber(key))


def _key(provider: Provider, given: str | None) -> str:
    key = (os.environ.get(provider.key_variable, "") if given is None else given).strip()
    if len(key) > MAX_CHARS or not re.fullmatch(r"[ -~]*", key):
        source = provider.key_variable if given is None else "The API key"
        raise UsageError(
            f"{source} cannot go in a header: it must be one line of at most {MAX_CHARS} ASCII characters; "
            "copy the key again"
        )
    return key


def _base_url(provider: Provider, given: str | None, key: str) -> str:
    text = (given or os.environ.get(provider.url_variable) or provider.base_url).strip()
    source = "The base URL" if given else provider.url_variable
    # These errors never quote the URL: a malformed one may hold a secret anywhere.
    url = parse_url(text)
    if url is None:
        raise UsageError(f"{source} is not a valid http or https URL; write it like {provider.base_url}")
    if url.userinfo or "?" in text or "#" in text or (key in text and not PLACEHOLDER.fullmatch(key)):
        raise UsageError(
            f"{source} holds credentials, a query or a fragment; "
            f"remove them, and put the key in {provider.key_variable}"
        )
    if url.scheme == "http" and url.host == httpx.URL(provider.base_url).host:
        raise UsageError(f"{source} would send the key to {url.host} unencrypted; write https")
    path = url.raw_path.decode().rstrip("/").removesuffix(provider.path)
    if provider is ANTHROPIC:
        path = path.removesuffix("/v1")
    return f"{url.scheme}://{url.netloc.decode()}{path}"


def parse_url(text: str) -> httpx.URL | None:
    try:
        url = httpx.URL(text)
        named = bool(url.host and re.fullmatch(rb"[\w.:-]+", url.raw_host.decode().encode("idna")))
    except (httpx.InvalidURL, ValueError):
        return None
    port = 80 if url.port is None else url.port
    sound = named and url.scheme in ("http", "https") and 0 < port < 65_536
    return url if sound and len(text) <= MAX_CHARS and not re.search(r"\s", text) else None


def _headers(provider: Provider, key: str) -> dict[str, str]:
    headers = {
        "content-type": "application/json",
        "accept": "application/json",
        "accept-encoding": "identity",
        "user-agent": f"clawlive/{__version__}",
    }
    if provider is ANTHROPIC:
        # The version that compatible servers copy. Some read the key from this header, some as a bearer's.
        headers |= {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})
    return headers | ({"authorization": f"Bearer {key}"} if key else {})
