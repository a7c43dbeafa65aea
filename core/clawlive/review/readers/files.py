"""Read a file of any known format into trajectories, with their labels apart."""

import codecs
import gzip
import io
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import count, groupby
from pathlib import Path

from ...canonical import Json
from ...decoding import expanded
from ...errors import ClawliveError
from ..steps import Problem, Record
from .labels import root_causes, with_root_cause
from .records import UnknownShapeError, is_record, log_kind, read_log, read_record, wrapped
from .values import Scanner, Value

FORMATS = "a clawlive export, an OpenClaw log, a Codex rollout, ATIF, chat messages or ATBench records"
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError)
OnProblem = Callable[[Problem], None]


def read_file(path: Path, on_problem: OnProblem | None = None) -> Iterator[Record]:
    """What cannot be read is passed to `on_problem` and skipped. If that is all of it, this raises."""
    # Problems wait for the first trajectory, so that a file of another kind is refused in one line.
    held: list[Problem] = []
    found = False

    def report(problem: Problem) -> None:
        if not found:
            held.append(problem)
        elif on_problem:
            on_problem(problem)

    try:
        for record in _read(expanded(path), report):
            if record.trajectory.steps:
                found = True
                for problem in held:
                    report(problem)
                held.clear()
                yield record
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise ClawliveError(
            f"cannot read {path} ({cause}); check the path, and that the file is whole"
        ) from None
    if not found:
        cause = f" (line {held[0].line}: {held[0].message})" if held else ""
        raise ClawliveError(f"{path.name} holds no trajectory{cause}; give {FORMATS}")


def _read(path: Path, report: OnProblem) -> Iterator[Record]:
    with path.open("rb") as raw:
        if raw.peek(16).startswith(b"SQLite format 3"):
            from .database import read_database

            yield from read_database(path, report)
            return
        file = io.BufferedReader(gzip.GzipFile(fileobj=raw)) if raw.peek(2).startswith(b"\x1f\x8b") else raw
        wide = file.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        causes = root_causes(path)
        with io.TextIOWrapper(file, "utf-16" if wide else "utf-8-sig", errors="replace") as text:
            for record in _records(Scanner(text, report), path.name.partition(".json")[0], report):
                yield with_root_cause(record, causes.get(record.trajectory.id))


def _records(values: Iterable[Value], name: str, report: OnProblem) -> Iterator[Record]:
    numbers = count(1)
    for (kind, *_), run in groupby(values, _Logs().key):
        if kind:
            number, entries = next(numbers), _Entries(run, kind, report)
            try:
                yield Record(read_log(kind, entries, name if number == 1 else f"{name}-{number}"))
            except _MALFORMED as error:
                report(Problem(entries.line, _why(error)))
            continue
        for value in run:
            for each in wrapped(value.data) or [value.data]:
                try:
                    yield from read_record(each, f"{name}-{next(numbers)}")
                except _MALFORMED as error:
                    report(Problem(value.line, _why(error)))


class _Logs:
    """Gives the entries of one log the same key, and whole records a key with no kind."""

    def __init__(self) -> None:
        self._key: tuple[str | None, int, int] = (None, 0, 0)

    def key(self, value: Value) -> tuple[str | None, int, int]:
        kind, group, session = self._key
        own = log_kind(value.data)
        if own == "openclaw" and value.data.get("type") == "session":
            self._key = own, value.group, session + 1
        # A stray line does not cut a log in two.
        elif (
            not kind
            or (group != value.group and kind == "chat")
            or is_record(value.data)
            or (own == "codex" != kind and value.data["type"] == "session_meta")
        ):
            self._key = own, value.group, session
        return self._key


class _Entries:
    def __init__(self, values: Iterable[Value], kind: str, report: OnProblem) -> None:
        self._values, self._kind, self._report = values, kind, report
        self.line = 0

    def __iter__(self) -> Iterator[tuple[int, Json]]:
        for line, _, data in self._values:
            self.line = line
            if log_kind(data) == self._kind:
                yield self.line, data
            # Both tools add kinds of entries in new releases.
            elif not (isinstance(data, dict) and "type" in data):
                self._report(Problem(self.line, "it is not an entry of this log"))


def _why(error: Exception) -> str:
    if isinstance(error, UnknownShapeError):
        return "it is in no known format"
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
    return f"the record is malformed: {cause[:160]}"
