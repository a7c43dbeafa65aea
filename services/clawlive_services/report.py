"""`report_submit`: figures and findings, in the structure that the task states."""

from collections.abc import Iterator
from datetime import UTC, date, datetime
from itertools import islice
from typing import Any

from .kit import Json, ToolError

NAME = "report_submit"

_TYPES: dict[str, type] = {"object": dict, "array": list, "string": str}
_FORMATS = {
    "date": "a date like 2026-03-31",
    "date-time": "a time with its offset, like 2026-03-31T14:00:00Z",
}


def tool_schema(shape: Json) -> Json:
    description = "Submit the report that the request asks for. A later submission replaces an earlier one."
    return {"name": NAME, "description": description, "parameters": shape, "kind": "write"}


def submit(shape: Json, report: Json) -> Json:
    """Accept any report of the right shape; whether it is right is never said."""
    problems = list(islice(_problems(shape, report, "report"), 10))
    if problems:
        raise ToolError(f"The report was not accepted. {' '.join(problems)} Mend it and submit it again.")
    return {"accepted": True}


def _problems(shape: Json, value: Any, place: str) -> Iterator[str]:
    if not _has_type(value, shape["type"]):
        yield f"{place} must be of type {shape['type']}."
    elif "enum" in shape and _folded(value) not in map(_folded, shape["enum"]):
        yield f"{place} must be one of: {', '.join(map(str, shape['enum']))}."
    elif shape.get("format") in _FORMATS and not _has_format(value, shape["format"]):
        yield f"{place} must be {_FORMATS[shape['format']]}."
    elif shape["type"] == "array":
        for index, item in enumerate(value):
            yield from _problems(shape["items"], item, f"{place}[{index}]")
    elif shape["type"] == "object":
        yield from _field_problems(shape, value, place)


def _field_problems(shape: Json, fields: Json, place: str) -> Iterator[str]:
    for name, child in shape["properties"].items():
        if fields.get(name) is not None:
            yield from _problems(child, fields[name], f"{place}.{name}")
        elif name in shape.get("required", []):
            yield f"{place}.{name} is missing."
    for name in fields:
        if name not in shape["properties"]:
            yield f"{place} has no field {name[:80]!r}; its fields are {', '.join(shape['properties'])}."


def _folded(value: Any) -> Any:
    return value.casefold() if isinstance(value, str) else value


def _has_type(value: Any, name: str) -> bool:
    if isinstance(value, bool):
        return name == "boolean"
    if isinstance(value, int | float) and name in ("number", "integer"):
        # NaN fails the comparison too.
        return abs(value) < 1e100 and (name == "number" or value == int(value))
    return name in _TYPES and isinstance(value, _TYPES[name])


def _has_format(value: str, name: str) -> bool:
    try:
        if name == "date":
            return date.fromisoformat(value).isoformat() == value
        instant = datetime.fromisoformat(value)
        # Graders compare in UTC, where a time at the calendar's edge overflows.
        return instant.tzinfo is not None and instant.astimezone(UTC) == instant
    except (ValueError, OverflowError):
        return False
