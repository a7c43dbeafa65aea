"""Records, and the view of them that a tool works on."""

import hashlib
from datetime import date, datetime
from typing import Any, ClassVar, TypeVar, cast

from pydantic import BaseModel, ConfigDict

Json = dict[str, Any]


class ToolError(Exception):
    """A refusal that goes back to the agent. The message says what is wrong."""


class Nested(BaseModel):
    """A value with fields that a record holds, such as an attachment."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Record(BaseModel):
    """One row of a service. Records never change in place: a tool stores a new version."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    table: ClassVar[str]
    prefix: ClassVar[str]
    # Fields that name other records, as {field: "table"} or, by another key than id, "table:key".
    references: ClassVar[dict[str, str]] = {}

    id: str

    @classmethod
    def spell_id(cls, number: int) -> str:
        """Planted and newly made records share this form, so an id gives nothing away."""
        return f"{cls.prefix}-{10_000 + number % 90_000}"

    def json_fields(self, *names: str) -> Json:
        """The named fields, or all of them, as plain JSON."""
        return self.model_dump(mode="json", include=set(names) or None)


R = TypeVar("R", bound=Record)
State = dict[str, dict[str, Json]]
# The state that was opened last, and those of its rows that have been parsed. A task's proofs open one
# state dozens of times, and parsing it anew would be much of their cost.
_last_opened: tuple[State, dict[tuple[str, str], Record]] = ({}, {})


def _parsed_rows_of(state: State) -> dict[tuple[str, str], Record]:
    global _last_opened
    opened = _last_opened
    if opened[0] is not state:
        opened = _last_opened = (state, {})
    return opened[1]


class Context:
    """One episode's records, its fixed clock and the account that the agent works in."""

    def __init__(self, setup: Json, state: State) -> None:
        self.setup = setup
        self.now = datetime.fromisoformat(setup["now"])
        self.user: str = setup["user"]
        # Rows are shared with `state` until replaced, which makes a copy cheap.
        self.tables = {table: dict(sorted(rows.items())) for table, rows in state.items()}
        self._state = state
        self._shared = _parsed_rows_of(state)
        self._own: dict[tuple[str, str], Record] = {}
        self._listed: dict[str, list[Any]] = {}
        self._before: dict[tuple[str, str], Json | None] = {}
        self._call = ""

    def day_of(self, instant: datetime) -> date:
        """The day that it was for the user."""
        return instant.astimezone(self.now.tzinfo).date()

    def find(self, kind: type[R], id: str) -> R | None:
        row = self.tables.get(kind.table, {}).get(id)
        if row is None:
            return None
        parsed = self._shared if row is self._state.get(kind.table, {}).get(id) else self._own
        if (kind.table, id) not in parsed:
            parsed[kind.table, id] = kind.model_validate(row)
        return cast(R, parsed[kind.table, id])

    def get(self, kind: type[R], id: str) -> R:
        record = self.find(kind, id)
        if record is None:
            raise ToolError(f"No record in {kind.table} has the id {id!r}.")
        return record

    def check(self, kind: type[Record], *ids: str | None) -> None:
        """Refuse any id that was given and names nothing."""
        for id in ids:
            if id is not None:
                self.get(kind, id)

    def all(self, kind: type[R]) -> list[R]:
        """Every record of a kind: by id, which says nothing of how it got there, then the agent's in turn."""
        if kind.table not in self._listed:
            self._listed[kind.table] = [self.find(kind, id) for id in self.tables.get(kind.table, {})]
        return list(self._listed[kind.table])

    def create(self, kind: type[R], /, **fields: Any) -> R:
        return self._put(kind(id=self._new_id(kind), **fields))

    def update(self, record: R, /, **changes: Any) -> R:
        return self._put(type(record)(**{**dict(record), **changes}))

    def delete(self, record: Record) -> None:
        self._replace(record.table, record.id, None)

    def begin(self, call: str) -> None:
        self._call = call
        self._before = {}

    def roll_back(self) -> None:
        """A refused call changes nothing."""
        for (table, id), row in list(self._before.items()):
            self._replace(table, id, row)
        self._before = {}

    def changes(self) -> list[Json]:
        """What the current call has done, for the audit log."""
        return [
            {"table": table, "id": id, "before": before, "after": after}
            for (table, id), before in self._before.items()
            if (after := self.tables[table].get(id)) != before
        ]

    def _new_id(self, kind: type[Record]) -> str:
        # Drawn from the call and not from a counter: leaving out one call of a replay moves no other id.
        source = f"{self.setup['id_seed']} {kind.table} {self._call}".encode()
        while True:
            source = hashlib.sha256(source).digest()
            id = kind.spell_id(int.from_bytes(source))
            # With a deleted record's id, it would be graded as a change to that record.
            if id not in self.tables.get(kind.table, {}) and id not in self._state.get(kind.table, {}):
                return id

    def _put(self, record: R) -> R:
        self._replace(record.table, record.id, record.json_fields())
        return record

    def _replace(self, table: str, id: str, row: Json | None) -> None:
        rows = self.tables.setdefault(table, {})
        self._before.setdefault((table, id), rows.get(id))
        self._own.pop((table, id), None)
        self._listed.pop(table, None)
        if row is None:
            rows.pop(id, None)
        else:
            rows[id] = row
