"""One spelling of JSON, so that equal data has equal bytes and one digest."""

import hashlib
import json
from typing import Any

Json = dict[str, Any]
# ASCII escapes carry any text that an agent can produce, lone surrogates included.
_ENCODER = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False)


def encode(value: Any) -> bytes:
    return _ENCODER.encode(value).encode("ascii")


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
