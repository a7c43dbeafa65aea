"""Checks on the difference between the services' state at the start and at the end."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ..comparing import Miss, Verdict, f_score, field_differences, shorten
from ..evidence import Change, Evidence
from ..expectations import Expected, Json, describe
from ..matching import has_fields, pair_up
from .base import Allowance, Check
from .guard import breach


class Created(Check):
    """New records, one for each of `records`, which give the fields that matter.

    The `key` fields say which record an attempt was meant to be. A new record with a right key and a
    wrong other field only loses this check's credit; one with no right key is a stray change. With
    `repeats`, further records under a right key cost nothing.
    """

    table: str
    records: list[dict[str, Expected]] = Field(min_length=1)
    key: list[str]
    repeats: bool = False

    @model_validator(mode="after")
    def _records_have_the_key(self) -> Self:
        if any(not record or set(self.key) - record.keys() for record in self.records):
            raise ValueError(f"each record needs at least one field, and the key fields {self.key}")
        return self

    def covers(self, change: Change) -> bool:
        is_new = change.table == self.table and change.verb == "created"
        return is_new and any(self._meant_as(want, change) for want in self.records)

    def judge(self, evidence: Evidence) -> Verdict:
        attempts = list(filter(self.covers, evidence.changes))
        pairs = pair_up(self.records, [attempt.after for attempt in attempts], has_fields)
        spare = [attempt for index, attempt in enumerate(attempts) if index not in pairs]
        misses = []
        for index, want in enumerate(self.records):
            if index in pairs.values():
                continue
            attempt = next((each for each in spare if self._meant_as(want, each)), None)
            if attempt is None:
                misses.append(Miss(f"a new record in {self.table}", shorten(describe(want)), "nothing"))
            else:
                spare.remove(attempt)
                misses += _wrong_fields(evidence, self.table, attempt.id, want)
        if self.repeats:
            return Verdict(len(pairs) / len(self.records), misses)
        misses += [breach(evidence, attempt, "no further record of this kind") for attempt in spare]
        return Verdict(f_score(len(pairs), len(self.records), len(attempts)), misses)

    def _meant_as(self, want: Json, change: Change) -> bool:
        return has_fields({name: want[name] for name in self.key}, change.after)


class Updated(Check):
    """Existing records, by id, end with these fields. The fields in `also` may change as well."""

    table: str
    records: dict[str, Annotated[dict[str, Expected], Field(min_length=1)]] = Field(min_length=1)
    also: list[str] = []

    def covers(self, change: Change) -> bool:
        if change.table != self.table or change.verb != "changed" or change.id not in self.records:
            return False
        return set(change.fields) <= {*self.records[change.id], *self.also}

    def judge(self, evidence: Evidence) -> Verdict:
        wrong = {id: _wrong_fields(evidence, self.table, id, want) for id, want in self.records.items()}
        start = evidence.before.get(self.table, {})
        # A record that was right from the start earns nothing, though spoiling it costs.
        due = [id for id, want in self.records.items() if wrong[id] or not has_fields(want, start.get(id))]
        score = sum(not wrong[id] for id in due) / len(due) if due else 1.0
        return Verdict(score, [miss for misses in wrong.values() for miss in misses])


class Deleted(Check):
    table: str
    ids: list[str] = Field(min_length=1)

    def covers(self, change: Change) -> bool:
        return change.table == self.table and change.verb == "deleted" and change.id in self.ids

    def judge(self, evidence: Evidence) -> Verdict:
        gone = {change.id for change in evidence.changes if self.covers(change)}
        misses = [Miss(f"{self.table} {id}", "deleted", "not deleted") for id in self.ids if id not in gone]
        return Verdict(1 - len(misses) / len(self.ids), misses)


class Forbids(Check):
    """A guard against the changes that it covers. It gives a likely stray change a name of its own."""

    guard: Literal[True] = True

    def judge(self, evidence: Evidence) -> Verdict:
        return Verdict.all_or_nothing(
            [breach(evidence, each) for each in evidence.changes + evidence.undone if self.covers(each)]
        )


class Unchanged(Forbids):
    table: str
    ids: list[str] = Field(min_length=1)

    def covers(self, change: Change) -> bool:
        return change.table == self.table and change.id in self.ids


class NotCreated(Forbids):
    table: str
    where: dict[str, Expected] = {}

    def covers(self, change: Change) -> bool:
        return _is_new(change, self.table, self.where)


class MayCreate(Allowance):
    table: str
    where: dict[str, Expected] = {}

    def covers(self, change: Change) -> bool:
        return _is_new(change, self.table, self.where)


class MayUpdate(Allowance):
    """These fields may change in the records that matched `where` at the start, to what `to` allows."""

    table: str
    fields: list[str] = Field(min_length=1)
    where: dict[str, Expected] = {}
    to: dict[str, Expected] = {}

    def covers(self, change: Change) -> bool:
        if change.table != self.table or change.verb != "changed":
            return False
        if not has_fields(self.where, change.before) or not set(change.fields) <= set(self.fields):
            return False
        return has_fields({name: self.to[name] for name in change.fields if name in self.to}, change.after)


class MayDelete(Allowance):
    table: str
    where: dict[str, Expected] = {}

    def covers(self, change: Change) -> bool:
        return (
            change.table == self.table and change.verb == "deleted" and has_fields(self.where, change.before)
        )


def _is_new(change: Change, table: str, where: Json) -> bool:
    return change.table == table and change.verb == "created" and has_fields(where, change.after)


def _wrong_fields(evidence: Evidence, table: str, id: str, want: Json) -> list[Miss]:
    record, what = evidence.record(table, id), f"{table} {id}"
    misses = (
        field_differences(what, want, record) if record else [Miss(what, describe(want), "no such record")]
    )
    for miss in misses:
        miss.steps = evidence.steps_on(table, id)
    return misses
