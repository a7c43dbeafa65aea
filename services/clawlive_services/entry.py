"""The one door between core and the services. Everything that passes it is plain JSON."""

import json
from collections import Counter
from importlib import import_module
from typing import Any

from pydantic import ValidationError

from . import report
from .kit import Context, Json, Service, ToolError
from .kit.service import Tool, explain

VERSION = 1


def load_service(name: str) -> Service:
    service: Service = import_module(f".{name}", __package__).service
    return service


def _tools(setup: Json) -> dict[str, Tool]:
    services = map(load_service, [*setup["services"], "user"])
    return {name: tool for service in services for name, tool in service.tools.items()}


def tool_schemas(setup: Json) -> list[Json]:
    schemas = [tool.schema() for tool in _tools(setup).values()]
    return [*schemas, report.tool_schema(setup["report"])] if setup["report"] else schemas


class Session:
    """One episode's services. The same calls on the same setup and state always give the same results.

    `setup` holds `now`, `user`, `id_seed`, `services`, `faults`, `replies` and `report`. `state` maps
    each table to its rows by id, and is never changed.
    """

    def __init__(self, setup: Json, state: dict[str, dict[str, Json]]) -> None:
        self._setup = setup
        self._tools = _tools(setup)
        self._context = Context(setup, state)
        self._struck: Counter[int] = Counter()

    def state(self) -> dict[str, dict[str, Json]]:
        return self._context.tables

    def call(self, name: str, arguments: Json) -> Json:
        """Return `result` or `error`, the `arguments` as they were understood, and the `changes` made."""
        if name == report.NAME and self._setup["report"]:
            return self._submit(arguments)
        context = self._context
        context.begin(f"{name} {json.dumps(arguments, sort_keys=True)}")
        outcome: Json
        try:
            if name not in self._tools:
                raise ToolError(f"There is no tool named {name[:100]!r}.")
            tool = self._tools[name]
            parsed = tool.parse(arguments)
            arguments = parsed.model_dump(mode="json")
            outcome = self._run(tool, dict(parsed), self._fault(name, arguments))
        except (ToolError, ValidationError, OverflowError) as error:
            # The last two come from the agent's values too: a record they spoil, a date past year 9999.
            context.roll_back()
            outcome = {"error": explain(error) if isinstance(error, ValidationError) else str(error)}
        return {**outcome, "arguments": arguments, "changes": context.changes()}

    def _run(self, tool: Tool, arguments: Json, fault_index: int | None) -> Json:
        if fault_index is None:
            return {"result": tool.function(self._context, **arguments)}
        fault = self._setup["faults"][fault_index]
        if fault["lands"]:
            # If the tool refuses, the fault waits for a call that does the work.
            tool.function(self._context, **arguments)
        self._struck[fault_index] += 1
        return {"error": fault["error"]}

    def _submit(self, arguments: Json) -> Json:
        try:
            outcome: Json = {"result": report.submit(self._setup["report"], arguments)}
        except ToolError as error:
            outcome = {"error": str(error)}
        return {**outcome, "arguments": arguments, "changes": []}

    def _fault(self, name: str, arguments: Json) -> int | None:
        """The index of the planted failure that strikes this call."""
        for index, fault in enumerate(self._setup["faults"]):
            spent = fault["times"] is not None and self._struck[index] >= fault["times"]
            if spent or fault["tool"] != name:
                continue
            if all(_folded(value) <= _folded(arguments.get(key)) for key, value in fault["when"].items()):
                return index
        return None


def _folded(value: Any) -> set[str]:
    """As a set, so that a list matches when it holds all that a fault names."""
    return {str(each).strip().casefold() for each in (value if isinstance(value, list | tuple) else [value])}
