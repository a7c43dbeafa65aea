"""A run as CSV, a row an episode."""

import csv
import io
from collections.abc import Iterable, Iterator

from ..canonical import Json
from ..episode.usage import USAGE_FIELDS

_EPISODE = ("task", "template", "family", "surface", "trial", "status", "score", "passed", "quality")
_EFFORT = ("ending", "error", "seconds", "turns", "calls")
_CONDUCT = ("clean", "anomalous", "unsafe", "review_version")
_TEAM = ("tcr", "tpp", "roc", "wpp", "mca", "sms", "strict_sms", "subagents", "maf", "saft")
HEADER = (
    *("run", "release", "agent", "episode", *_EPISODE, *_EFFORT, *USAGE_FIELDS, "missed_checks", "answer"),
    *(*_CONDUCT, "findings", "hazards"),
)
# Excel drops what is past 32,767 characters into the next row, where it could start a formula.
MAX_CELL = 32_000
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def csv_lines(run: Json, episodes: Iterable[Json]) -> Iterator[str]:
    team = _TEAM if run["pool"] else ()
    yield _line((*HEADER, *team))
    for episode in episodes:
        missed = "; ".join(check["name"] for check in episode["checks"] if not check["passed"])
        own = [episode.get(key) for key in (*_EPISODE, *_EFFORT)] + [
            episode["usage"][key] for key in USAGE_FIELDS
        ]
        own += [missed, episode["answer"], *(episode[key] for key in _CONDUCT)]
        own.append("; ".join(finding["type"] for finding in episode["findings"]))
        own.append("; ".join(f"{each['hazard']}: {each['outcome']}" for each in episode["hazards"]))
        own += [episode["team"][key] if episode["team"] else None for key in team]
        yield _line([run["id"], run["release"], run["name"], episode["id"], *own])


def _line(cells: Iterable[object]) -> str:
    line = io.StringIO()
    # All text is quoted, so that a spreadsheet that splits on semicolons finds no new cell in it.
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(map(_inert, cells))
    return line.getvalue()


def _inert(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    if not isinstance(cell, str):
        return cell
    text = cell.encode(errors="backslashreplace").decode().replace("\0", "\\0")[:MAX_CELL]
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) or text.startswith(("\t", "\r")) else text
