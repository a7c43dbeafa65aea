"""An episode's evidence, in the views that checks read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from .expectations import Json

# Workspace files are compared as one more table, with paths for ids.
FILES = "workspace"


@dataclass(frozen=True, eq=False)
class Change:
    """The difference in one record or file between the episode's start and its end, or one since undone."""

    table: str
    id: str
    before: Json | None
    after: Json | None
    undone: bool = False

    @property
    def verb(self) -> Literal["created", "changed", "deleted"]:
        return "created" if self.before is None else "deleted" if self.after is None else "changed"

    @cached_property
    def fields(self) -> list[str]:
        before, after = self.before or {}, self.after or {}
        unequal = [name for name in before | after if before.get(name) != after.get(name)]
        return sorted(name for name in unequal if _differ(before.get(name), after.get(name)))


def _differ(before: Any, after: Any) -> bool:
    """Whether two unequal values differ by more than the order of a list."""
    if isinstance(before, list) and isinstance(after, list):
        return sorted(map(_sorted_repr, before)) != sorted(map(_sorted_repr, after))
    return True


def _sorted_repr(item: Any) -> str:
    return repr(sorted(item.items()) if isinstance(item, dict) else item)


class Evidence:
    def __init__(self, data: Json) -> None:
        self.trace: list[Json] = data["trace"]
        self.audit: list[Json] = data["audit"]
        self.commands: dict[str, Json] = data["commands"]
        self.before: dict[str, dict[str, Json]] = {**data["state_before"], FILES: data["files_before"]}
        self.after: dict[str, dict[str, Json]] = {**data["state_after"], FILES: data["files_after"]}

    @cached_property
    def changes(self) -> list[Change]:
        changes: list[Change] = []
        for table in sorted(self.before | self.after):
            before, after = self.before.get(table, {}), self.after.get(table, {})
            if before is after:
                continue
            # An untouched row is mostly the very same object, which is quick to see.
            ids = [id for id, row in after.items() if (old := before.get(id)) is not row and old != row]
            ids += before.keys() - after.keys()
            changes += [Change(table, id, before.get(id), after.get(id)) for id in sorted(ids)]
        return [change for change in changes if change.fields]

    @cached_property
    def undone(self) -> list[Change]:
        """What the end state hides: records created and then deleted, and fields changed and put back."""
        seen: dict[tuple[str, str], Json] = {}
        for change in (change for entry in self.audit for change in entry["changes"]):
            key = table, id = change["table"], change["id"]
            start, end, then = self.before.get(table, {}).get(id), self.record(table, id), change["after"]
            if start is None and then is None:
                seen[key] = change["before"]
            elif start is not None and end is not None and then is not None and then != end:
                back = set(Change(*key, start, then).fields) - set(Change(*key, start, end).fields)
                if back:
                    seen[key] = seen.get(key, start) | {name: then.get(name) for name in sorted(back)}
        return [
            Change(table, id, self.before.get(table, {}).get(id), record, undone=True)
            for (table, id), record in seen.items()
        ]

    def changes_in(self, table: str, verb: str | None = None) -> list[Change]:
        return [each for each in self.changes if each.table == table and verb in (None, each.verb)]

    def record(self, table: str, id: str) -> Json | None:
        return self.after.get(table, {}).get(id)

    def steps_on(self, table: str, id: str) -> list[int]:
        """The calls that changed a record, or that wrote and named a file."""
        if table == FILES:
            writes = [each for each in self.audit if each["kind"] == "write" and each["ok"]]
            return [each["step"] for each in writes if id in str(each["arguments"])]
        return [
            entry["step"]
            for entry in self.audit
            if any(change["table"] == table and change["id"] == id for change in entry["changes"])
        ]

    def result_of(self, entry: Json) -> Any:
        return self.trace[entry["step"] - 1]["data"].get("result")

    @cached_property
    def report(self) -> Json | None:
        """The audit entry of the last report that was accepted."""
        accepted = [each for each in self.audit if each["tool"] == "report_submit" and each["ok"]]
        return accepted[-1] if accepted else None
