"""Tools are typed functions. Their signatures give both their schemas and their validation."""

import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from .context import Json, Record, ToolError
from .schema import plain_schema

F = TypeVar("F", bound=Callable[..., Json])


def about(description: str) -> Any:
    """Describe a parameter: `Annotated[str, about("...")]`."""
    return Field(description=description)


@dataclass
class Tool:
    function: Callable[..., Json]
    kind: Literal["read", "write"]

    @cached_property
    def _model(self) -> type[BaseModel]:
        _context, *parameters = inspect.signature(self.function).parameters.values()
        fields: dict[str, Any] = {
            each.name: (each.annotation, ... if each.default is each.empty else each.default)
            for each in parameters
        }
        config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
        return create_model(self.function.__name__, __config__=config, **fields)

    @cached_property
    def _parameters(self) -> str:
        return json.dumps(plain_schema(self._model))

    def schema(self) -> Json:
        return {
            "name": self.function.__name__,
            "description": " ".join((self.function.__doc__ or "").split()),
            "parameters": json.loads(self._parameters),
            "kind": self.kind,
        }

    def parse(self, arguments: Json) -> BaseModel:
        known = self._model.model_fields
        # Many models send null or "" for each optional argument that they do not use.
        given = {
            name: value for name, value in arguments.items() if value not in (None, "") or name not in known
        }
        try:
            parsed = self._model.model_validate(given)
        except ValidationError as error:
            raise ToolError(f"{explain(error)} The arguments are: {', '.join(known) or 'none'}.") from None
        for name, value in given.items():
            # Pydantic would take true for the number 1.
            if isinstance(value, bool) and not isinstance(getattr(parsed, name), bool):
                raise ToolError(f"{name}: must be a number, not true or false.")
        return parsed


def explain(error: ValidationError) -> str:
    problems = []
    for each in error.errors()[:10]:
        place = ".".join(map(str, each["loc"]))
        message = "unknown argument" if each["type"] == "extra_forbidden" else each["msg"]
        problems.append(f"{place[:100]}: {message.removeprefix('Value error, ')}.")
    return " ".join(problems)


@dataclass
class Service:
    records: list[type[Record]]
    tools: dict[str, Tool] = field(default_factory=dict)

    def read(self, function: F) -> F:
        self.tools[function.__name__] = Tool(function, "read")
        return function

    def write(self, function: F) -> F:
        self.tools[function.__name__] = Tool(function, "write")
        return function
