"""The pool: the three models that subagents run on, as a run records it. It never holds a key."""

import json
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from ..canonical import digest, encode
from ..decoding import decode, read_bytes
from ..errors import ClawliveError, UsageError

SCRIPTED = "scripted"
KEY_VARIABLE = "OPENAI_API_KEY"
SHAPE = 'llm, vlm and omni each need {"model": NAME, "base_url": URL}'


class PoolModel(BaseModel):
    """`api_key_env` is the variable that holds its key: "" for no key, None for one sealed with the run."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    model: str = Field(min_length=1, max_length=200)
    base_url: str | None = None
    api_key_env: str | None = Field(KEY_VARIABLE, pattern=r"^([A-Z_][A-Z0-9_]{0,99})?$")

    @field_validator("model")
    @classmethod
    def _without_protocol(cls, model: str) -> str:
        return model.removeprefix("openai:")

    @property
    def spec(self) -> str:
        return f"openai:{self.model}"

    def key(self) -> str:
        """From this process's environment. Only the usual variable may be unset, as a local server has it."""
        if self.api_key_env and self.api_key_env != KEY_VARIABLE and not os.environ.get(self.api_key_env):
            raise UsageError(f"its key's variable, {self.api_key_env}, is not set; set it")
        return os.environ.get(self.api_key_env or "", "")


class Pool(BaseModel):
    """With no models it is the scripted pool."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    llm: PoolModel | None = None
    vlm: PoolModel | None = None
    omni: PoolModel | None = None

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.models and (missing := [key for key, model in self if model is None]):
            raise ValueError(f"{missing[0]} is missing")
        return self

    @property
    def models(self) -> Mapping[str, PoolModel]:
        return {key: model for key, model in self if model}

    @property
    def scripted(self) -> bool:
        return not self.models

    @property
    def identity(self) -> str:
        """Equal for pools of the same models at the same addresses, whose runs alone are comparable."""
        named = {key: [each.model, each.base_url] for key, each in self.models.items()}
        return digest(encode(named))[:12] if named else SCRIPTED

    @property
    def label(self) -> str:
        return ", ".join(f"{key} {each.model}" for key, each in self.models.items()) or "scripted pool"


def read_pool(reference: str) -> Pool:
    """From a JSON or TOML file, or the word `scripted`."""
    if reference == SCRIPTED:
        return Pool()
    named = f"the pool file {reference[:200]}"
    fields = _fields(Path(reference), named)
    if not isinstance(fields, dict) or not any(fields.values()):
        raise UsageError(f"{named} names no model; {SHAPE}")
    try:
        pool = Pool.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"][-1:] == ("api_key",):
            raise UsageError(f"{named} holds a key; name its variable with api_key_env instead") from None
        where = "".join(f"{str(part)[:40]!r} " for part in first["loc"])
        cause = first["msg"].removeprefix("Value error, ")
        raise UsageError(f"{named} is not valid ({where}{cause}); {SHAPE}") from None
    if any(each.api_key_env is None for each in pool.models.values()):
        raise UsageError(f'{named} has a null api_key_env; write "" for a server that takes no key')
    return pool


def _fields(path: Path, named: str) -> Any:
    kind = "TOML" if path.suffix.lower() == ".toml" else "JSON"
    try:
        text = decode(read_bytes(path, megabytes=1))
        return tomllib.loads(text) if kind == "TOML" else json.loads(text)
    except ClawliveError as error:
        raise UsageError(f"--pool: {error}") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{named} is not {kind} ({str(error)[:100]}); {SHAPE}") from None
