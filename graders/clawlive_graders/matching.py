"""Whether a found value means what was expected.

Letter case, spacing, list order, number spelling and the zone that an instant is written in do not
count. A missing value is never zero, false or empty, and what was found is only ever read as data.
"""

import json
import re
from collections.abc import Callable, Sequence
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any

from .expectations import Json, operator_of
from .spelling import fold, read_day, read_instant, read_number, read_time

# Binary floats miss decimal values by less than this share. However large the number, a cent still counts.
_FLOAT_NOISE = Decimal("1e-12")
_MOST_NOISE = Decimal("0.001")


def matches(expected: Any, found: Any) -> bool:
    if isinstance(expected, str):
        return expected == found or _same_text(expected, found)
    if operator := operator_of(expected):
        return _OPERATORS[operator[0]](operator[1], found)
    if expected is None:
        return found is None
    if isinstance(expected, bool):
        return found is expected or (isinstance(found, str) and fold(found) == str(expected).lower())
    if isinstance(expected, int | float):
        return _between([expected, expected], found)
    if isinstance(expected, list):
        return isinstance(found, list) and len(found) == len(expected) and _includes(expected, found)
    found = _with_names_of(expected, found)
    # A field under an operator may be left out if the operator takes null.
    required = {name for name, want in expected.items() if not operator_of(want)}
    return has_fields(expected, found) and bool(required <= found.keys() <= expected.keys())


def _with_names_of(expected: Json, found: Any) -> Any:
    """An object's keys are often answers too, such as people's names, so their spelling does not count."""
    if not isinstance(found, dict) or found.keys() <= expected.keys():
        return found
    names = {fold(name): name for name in expected}
    renamed = {names.get(fold(str(name)), name): value for name, value in found.items()}
    return renamed if len(names) == len(expected) and len(renamed) == len(found) else found


def has_fields(expected: Json, found: Any) -> bool:
    return isinstance(found, dict) and all(matches(want, found.get(name)) for name, want in expected.items())


def pair_up(
    expected: Sequence[Any], found: Sequence[Any], same: Callable[[Any, Any], bool] = matches
) -> dict[int, int]:
    """The largest one-to-one pairing, as {index in found: index in expected}.

    Pairing greedily could spend on a loose expectation the only item that fits a strict one.
    """
    pairs: dict[int, int] = {}
    free = dict.fromkeys(range(len(found)))
    known: dict[tuple[int, int], bool] = {}

    def fits(want: int, index: int) -> bool:
        if (want, index) not in known:
            known[want, index] = same(expected[want], found[index])
        return known[want, index]

    def place(want: int, tried: set[int]) -> bool:
        # Free items first: in a right answer, one of them nearly always fits.
        for index in (*free, *sorted(pairs)):
            if index not in tried and fits(want, index):
                tried.add(index)
                if index in free or place(pairs[index], tried):
                    free.pop(index, None)
                    pairs[index] = want
                    return True
        return False

    for want in range(len(expected)):
        place(want, set())
    return pairs


def _same_text(expected: str, found: Any) -> bool:
    if isinstance(found, str):
        moment, folded = _readings(expected)
        return folded == fold(found) if moment is None else moment == read_time(found)
    # Services store money as text, and a report gives it as a number. Leading zeros mark a code.
    number = None if re.match(r"0\d", expected) else read_number(expected)
    return number is not None and _between([number, number], found)


@lru_cache(4096)
def _readings(expected: str) -> tuple[datetime | None, str]:
    """Pairing two lists compares each expected text with every item."""
    return read_time(expected), fold(expected)


def _between(bounds: list[Any], found: Any) -> bool:
    if not isinstance(bounds[0], str):
        low, high, number = Decimal(str(bounds[0])), Decimal(str(bounds[1])), read_number(found)
        slack = min(max(abs(low), abs(high), Decimal(1)) * _FLOAT_NOISE, _MOST_NOISE)
        return number is not None and low - number <= slack and number - high <= slack
    read: Callable[[Any], Any] = read_instant if read_instant(bounds[0]) else read_day
    value = read(found)
    return value is not None and bool(read(bounds[0]) <= value <= read(bounds[1]))


def _mentions(names: list[str], found: Any) -> bool:
    if not isinstance(found, str):
        return False
    text = fold(found)
    return all(re.search(_as_a_word(fold(name)), text) for name in names)


def _as_a_word(name: str) -> str:
    # Letters and digits alone continue a word: Markdown wraps ids in underscores.
    before, after = r"(?<![^\W_])", r"(?![^\W_])"
    if "@" in name[1:]:  # ann@a.example is not in jo.ann@a.example.net
        before, after = rf"{before}(?<![^\W_][._+'-])", rf"{after}(?![.-][^\W_])"
    if name[0].isdigit():  # 2.3 is not in v1.2.3
        before += r"(?<!\d\.)"
    if name[-1].isdigit():  # v1.2 is not in v1.2.3
        after += r"(?!\.\d)"
    # 500 is not in 1,500 or 500,000. Beside any other name a comma parts columns, as in INV-12345,250.
    if re.match(r"\d{1,3}(?!\d)", name):
        before += r"(?<!\d,)"
    if re.search(r"(?<![\w.])(?<!\w[-/])\d{1,3}$", name):
        after += r"(?!,\d{3}\b)"
    return before + re.escape(name) + after


def _includes(items: list[Any], found: Any) -> bool:
    return isinstance(found, list) and len(pair_up(items, found)) == len(items)


def _in_order(items: list[Any], found: Any) -> bool:
    return isinstance(found, list) and len(found) == len(items) and all(map(matches, items, found))


_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "one_of": lambda choices, found: any(matches(choice, found) for choice in choices),
    "all_of": lambda parts, found: all(matches(part, found) for part in parts),
    "none_of": lambda choices, found: not any(matches(choice, found) for choice in choices),
    "mentions": _mentions,
    "includes": _includes,
    "in_order": _in_order,
    "having": has_fields,
    "between": _between,
    "exactly": lambda value, found: json.dumps(value, sort_keys=True) == json.dumps(found, sort_keys=True),
}
