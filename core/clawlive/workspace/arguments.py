"""A tool's arguments as a model: how a call is checked against it, and how an agent is told of it."""

import inspect
from typing import ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from ..canonical import Json

A = TypeVar("A", bound="Arguments")
MAX_COMMAND_BYTES = 100_000


class Arguments(BaseModel):
    # A subclass's docstring is the tool's description.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
    kind: ClassVar[str] = "write"


def validated(tool: str, model: type[A], arguments: Json) -> A:
    """A null counts as left out. Raises ValueError with a message for the agent."""
    names = [field.alias or name for name, field in model.model_fields.items()]
    if unknown := [name for name in arguments if name not in names]:
        raise ValueError(f"Unknown argument {unknown[0][:100]!r}. {tool} takes {', '.join(names) or 'none'}.")
    try:
        return model.model_validate({name: value for name, value in arguments.items() if value is not None})
    except ValidationError as error:
        problems = (
            f"{one['loc'][0]}: {one['msg'].removeprefix('Value error, ')}." for one in error.errors()[:5]
        )
        raise ValueError(" ".join(problems)) from None


def describe(name: str, model: type[Arguments]) -> Json:
    schema = model.model_json_schema()
    properties = {
        field: {key: value for key, value in spec.items() if key != "title"}
        for field, spec in schema["properties"].items()
    }
    parameters = {"properties": properties, "required": schema.get("required", [])}
    return {
        "name": name,
        "description": " ".join((inspect.getdoc(model) or "").split()),
        "parameters": {"type": "object", **parameters, "additionalProperties": False},
        "kind": model.kind,
    }
