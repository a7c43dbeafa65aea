"""A ranking from a file: JSON, JSON Lines or CSV, told apart by content."""

import csv
import datetime
import io
import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from ..decoding import decode, read_bytes
from ..errors import ClawliveError
from .items import FIELDS, parse_skills, spelling
from .models import TOP, Reading

MAX_MEGABYTES = 100
_HEADER_WITHIN = 30
# What may stand around JSON documents: space, comment lines and a Markdown fence.
_FILLER = r"(?:[\s\ufeff\x1a\x1e]+|(?:#|//|```).*)*+"
_SPACE = re.compile(_FILLER)
_JSON = re.compile(_FILLER + r"[\[{]")


def read_file(path: Path) -> Reading:
    data = read_bytes(path, MAX_MEGABYTES)
    try:
        text = decode(data)
        items, more = _json_items(text) if _JSON.match(text) else (_csv_items(text), False)
        skills = parse_skills(items)
        if not skills:
            raise ValueError("it holds no skills")
        if more and len(skills) < TOP:
            raise ValueError(f"its pages stop at {len(skills)} of the top {TOP}, with more pages to come")
    except ValueError as error:
        raise ClawliveError(f"cannot use {path.name}: {error}; correct the file or export it again") from None
    name = path.name.encode(errors="replace").decode()
    return Reading(skills=skills, source=name, raw=[data], date=_date_in(name))


def _date_in(name: str) -> datetime.date | None:
    for year, _, month, day in re.findall(r"(?<!\d)(20\d\d)([-_.]?)(\d\d)\2(\d\d)(?!\d)", name):
        try:
            return datetime.date(int(year), int(month), int(day))
        except ValueError:
            continue
    return None


def _json_items(text: str) -> tuple[list[tuple[str, Any]], bool]:
    """The listings, and whether they came in API pages of which none is the last."""
    items: list[Any] = []
    cursors = []
    for document in _documents(text):
        for value in document if isinstance(document, list) else [document]:
            page = _page(value)
            items.extend([value] if page is None else page)
            if page is not None:
                cursors.append(value.get("nextCursor"))
    return [(f"item {number}", item) for number, item in enumerate(items, 1)], bool(cursors) and all(cursors)


def _page(value: Any) -> list[Any] | None:
    if isinstance(value, dict):
        for key, inner in value.items():
            if isinstance(inner, list) and spelling(key) in ("items", "skills", "data", "results", "records"):
                return inner
    return None


def _documents(text: str) -> Iterator[Any]:
    """One JSON document, or several in a row, as JSON Lines and `curl >>` leave them."""
    decoder, position = json.JSONDecoder(), 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        try:
            document, position = decoder.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            raise ValueError(f"its JSON breaks at line {error.lineno}, column {error.colno}") from None
        except (RecursionError, ValueError):
            raise ValueError("its JSON is nested too deeply or holds an endless number") from None
        yield document


def _csv_items(text: str) -> list[tuple[str, Any]]:
    delimiter, start, header = _header(text)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    items = []
    try:
        for cells in islice(reader, start, None):
            filled = [cell.strip() for cell in cells if cell.strip(" \t\xa0\x1a")]
            if not filled or [spelling(cell) for cell in cells] == header or _is_remark(filled):
                continue
            if any(cell.strip() for cell in cells[len(header) :]):
                raise ValueError(
                    f"line {reader.line_num} has too many cells (quote any {delimiter!r} within a cell)"
                )
            items.append((f"line {reader.line_num}", dict(zip(header, cells, strict=False))))
    except csv.Error as error:
        raise ValueError(f"its CSV breaks at line {reader.line_num} ({error})") from None
    return items


def _is_remark(filled: list[str]) -> bool:
    """A comment, a fence, or a spreadsheet's row of totals, which would pass for the most popular skill."""
    if len(filled) == 1 and filled[0].startswith(("#", "```")):
        return True
    figures_only = not any(character.isalpha() for cell in filled[1:] for character in cell)
    return figures_only and spelling(filled[0]) in ("total", "totals", "grandtotal", "subtotal", "sum")


def _header(text: str) -> tuple[str, int, list[str]]:
    """The delimiter, the number of rows up to the header's end (titles may come first), and its names."""
    if not text.strip():
        raise ValueError("it is empty")
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text[:100_000]), delimiter=delimiter, skipinitialspace=True)
        for number, cells in enumerate(islice(reader, _HEADER_WITHIN), 1):
            names = [spelling(cell) for cell in cells]
            if all(set(names) & set(FIELDS[field]) for field in ("slug", "downloads")):
                for name in names:
                    if names.count(name) > 1 and any(name in known for known in FIELDS.values()):
                        raise ValueError(f"it has two columns named {name}")
                return delimiter, number, names
    raise ValueError("it is neither JSON nor CSV with a header that names the columns slug and downloads")
