"""What tokens cost: from the operator's price file, else from the provider's list price, else unknown."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from pydantic_core import to_json

from ..canonical import Json
from ..decoding import expanded
from ..episode.usage import Usage
from ..errors import ClawliveError
from .dialect import Tokens
from .endpoint import Endpoint

MAX_FILE_BYTES = 2**20
BYTES_PER_TOKEN = 4
EXAMPLE = '{"openai:MODEL": {"input": 0.5, "output": 2}}'
# Anyone can run a server of their own under these providers' domains.
SELF_HOSTED = {"modal"}

Pricer = Callable[[Tokens], float]
Rate = Annotated[float, Field(ge=0, le=1e6, allow_inf_nan=False)]


class Price(BaseModel):
    """US dollars for a million tokens. The cache's rates default to the input's."""

    model_config = ConfigDict(extra="forbid", strict=True)

    input: Rate
    output: Rate
    cache_read: Rate | None = None
    cache_write: Rate | None = None

    def cost(self, tokens: Tokens) -> float:
        read = self.input if self.cache_read is None else self.cache_read
        write = self.input if self.cache_write is None else self.cache_write
        cache = tokens.cache_read * read + tokens.cache_write * write
        return (tokens.input * self.input + tokens.output * self.output + cache) / 1e6


def usage_of(counted: Tokens | None, pricer: Pricer | None, request_bytes: int, message: Json) -> Usage:
    """If the provider counted no tokens, they are estimated, and their cost is unknown."""
    tokens = counted or Tokens(request_bytes // BYTES_PER_TOKEN, len(to_json(message)) // BYTES_PER_TOKEN)
    cost = pricer(tokens) if pricer and counted else None
    return Usage(tokens.input + tokens.cache_write, tokens.cache_read, tokens.output, cost)


def find_pricer(spec: str, endpoint: Endpoint, price_file: Path | None) -> Pricer | None:
    own = _read_prices(price_file) if price_file else {}
    price = own.get(spec) or own.get(endpoint.model)
    return price.cost if price else _list_pricer(endpoint)


def _read_prices(path: Path) -> dict[str, Price]:
    try:
        with expanded(path).open("rb") as file:
            raw = file.read(MAX_FILE_BYTES + 1)
        if len(raw) > MAX_FILE_BYTES:
            raise ValueError("it is over 1 MiB")
        return TypeAdapter(dict[str, Price]).validate_python(json.loads(raw, object_pairs_hook=_unrepeated))
    except OSError as error:
        raise ClawliveError(
            f"The price file {path} cannot be read ({error.strerror}); correct CLAWLIVE_PRICES or unset it"
        ) from None
    except ValidationError as error:
        first = error.errors()[-1]
        place = " ".join(repr(part) for part in first["loc"]) or "the top level"
        problem = f"{place}: {'Input should be an object' if first['type'] == 'model_type' else first['msg']}"
    except RecursionError:
        problem = "it is nested too deeply"
    except ValueError as error:
        problem = str(error)
    raise ClawliveError(
        f"The price file {path} is not valid ({problem}); write dollars per million tokens, as in {EXAMPLE}"
    )


def _unrepeated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if name.strip() in found:
            raise ValueError(f"{name!r} is given twice")
        found[name.strip()] = value
    return found


def _list_pricer(endpoint: Endpoint) -> Pricer | None:
    if endpoint.url.scheme != "https":
        return None
    from genai_prices import Usage as Billed
    from genai_prices.data import providers

    for provider in providers:
        # The library's patterns match a prefix, which api.openai.com.example.net would pass.
        match = re.match(provider.api_pattern, str(endpoint.url))
        if match and match.end() >= len(f"https://{endpoint.url.host}") and provider.id not in SELF_HOSTED:
            break
    else:
        return None
    model = provider.find_model(endpoint.model, all_providers=providers)
    if model is None:
        return None

    def cost(tokens: Tokens) -> float:
        usage = Billed(
            input_tokens=tokens.input + tokens.cache_read + tokens.cache_write,
            cache_read_tokens=tokens.cache_read,
            cache_write_tokens=tokens.cache_write,
            output_tokens=tokens.output,
        )
        return float(model.calc_price(usage, provider).total_price)

    return cost
