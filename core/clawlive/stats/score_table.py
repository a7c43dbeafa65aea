"""Read another benchmark's scores: a row a task and a column a model, as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ..decoding import decode, read_bytes
from ..errors import ClawliveError

MAX_MEGABYTES = 20
MAX_CELLS = 500_000
MAX_NAME = 100
# A flag of 0 and 1 would pass for a model's scores.
NOT_SCORES = {"released", "id", "index", "no", "weight", "mean", "average", "avg", "total", "median", ""}
_HEADER_WITHIN = 20
_NUMBER = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?) ?(%?)", re.IGNORECASE)
_MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_TOTALS = {"total", "totals", "grandtotal", "subtotal", "sum", "mean", "average", "avg"}

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class ScoreTable:
    """`scores` has, for each model, a score or None for each task in turn."""

    categories: dict[str, str]
    scores: dict[str, list[float | None]]
    skipped: list[str]


def read_score_table(path: Path, skip: Collection[str] = ()) -> ScoreTable:
    try:
        return _parse(decode(read_bytes(path, MAX_MEGABYTES)), {_plain(name) for name in skip})
    except (ValueError, csv.Error) as error:
        raise ClawliveError(f"{path.name} is refused: {error}; correct it and import it again") from None


def _parse(text: str, skip: set[str]) -> ScoreTable:
    header, rows = _split(text)
    keys = [_plain(name) for name in header]
    if unknown := skip - set(keys):
        raise ValueError(f"it has no column {min(unknown)!r} to skip")
    _require_distinct(header)
    task, category = keys.index("taskid"), keys.index("category")
    rows = [(line, cells) for line, cells in rows if _plain(cells[task]) not in _TOTALS]
    if not rows:
        raise ValueError("it has no task under its header")
    categories = _categories(rows, task, category)
    others = [at for at in range(len(header)) if at not in (task, category)]
    models = [at for at in others if keys[at] not in NOT_SCORES | skip and _holds_scores(rows, at)]
    if not models:
        raise ValueError("no column holds scores from 0 to 1 (percentages need their % sign)")
    scores = {
        header[at][:MAX_NAME]: [_score(line, header[at], cells[at]) for line, cells in rows] for at in models
    }
    skipped = [header[at] for at in sorted(set(others) - set(models)) if header[at]]
    return ScoreTable(categories, scores, skipped)


def _require_distinct(header: list[str]) -> None:
    """Names are compared as they are kept, or one model's scores would replace another's."""
    seen = set()
    for name in (name[:MAX_NAME] for name in header if name):
        if name.casefold() in seen:
            raise ValueError(f"two columns are named {name!r}")
        seen.add(name.casefold())


def _categories(rows: list[Row], task: int, category: int) -> dict[str, str]:
    """Each task's, in the case in which it was first written."""
    categories: dict[str, str] = {}
    spellings: dict[str, str] = {}
    for line, cells in rows:
        if not 0 < len(cells[task]) <= MAX_NAME or not 0 < len(cells[category]) <= MAX_NAME:
            raise ValueError(f"line {line} needs a task_id and a category, of at most {MAX_NAME} characters")
        if cells[task] in categories:
            raise ValueError(f"line {line} repeats the task {cells[task]!r}")
        categories[cells[task]] = spellings.setdefault(cells[category].casefold(), cells[category])
    return categories


def _split(text: str) -> tuple[list[str], list[Row]]:
    """The header, which titles may come before, and the rows under it."""
    for delimiter in ",;\t|":
        rows = _rows(text, delimiter)
        for _, header in islice(rows, _HEADER_WITHIN):
            if {"taskid", "category"} <= set(map(_plain, header)):
                return header, list(_fitted(rows, header))
    raise ValueError("it is not CSV with a header that names the columns task_id and category")


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        cells = [cell.strip(" \t\n\xa0\x1a\u200b\ufeff") for cell in cells]
        filled = [cell for cell in cells if cell]
        if filled and not (len(filled) == 1 and filled[0].startswith(("#", "```"))):
            yield reader.line_num, cells


def _fitted(rows: Iterator[Row], header: list[str]) -> Iterator[Row]:
    named = max(at for at, name in enumerate(header) if name) + 1
    for count, (line, cells) in enumerate(rows, 1):
        if count * len(header) > MAX_CELLS:
            raise ValueError(f"it has more than {MAX_CELLS} cells")
        if len(cells) < named or any(cells[len(header) :]):
            raise ValueError(f"line {line} has {len(cells)} cells, and the header has {named}")
        if cells[:named] != header[:named]:
            yield line, cells + [""] * (len(header) - len(cells))


def _holds_scores(rows: list[Row], column: int) -> bool:
    """Most of its cells decide, so that one slip is an error and does not drop a model."""
    numbers = [_number(cells[column]) for _, cells in rows if cells[column].lower() not in _MISSING]
    return sum(number is not None and 0 <= number <= 1 for number in numbers) > len(numbers) / 2


def _score(line: int, model: str, cell: str) -> float | None:
    if cell.lower() in _MISSING:
        return None
    if (number := _number(cell)) is None or not 0 <= number <= 1:
        raise ValueError(f"line {line} gives {model} {cell[:40]!r}, which is not a score from 0 to 1")
    return number


def _number(cell: str) -> float | None:
    # No score reaches a thousand, so a comma is a decimal point.
    found = _NUMBER.fullmatch(cell.replace("\xa0", " ").replace("\u202f", " ").removeprefix("'"))
    return round(float(found[1].replace(",", ".")) / (100 if found[2] else 1), 9) if found else None


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
