"""Search and paging, the same in every service."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from typing import Annotated, Any, TypeVar

from pydantic import Field

from .context import Json, Record, ToolError

PAGE_SIZE = 25

Page = Annotated[int, Field(ge=1, description=f"Which page of {PAGE_SIZE} results; see next_page.")]
Query = Annotated[
    str, Field(max_length=500, description='Words or "quoted phrases" that must all occur, in any case.')
]

T = TypeVar("T")

# Models write typographic hyphens, minus signs and quotes in place of the plain ones.
_PLAIN = str.maketrans("\u2010\u2011\u2012\u2013\u2212\u2018\u2019\u201c\u201d", "-----''\"\"")


def paged(records: Sequence[T], page: int, show: Callable[[T], Any]) -> Json:
    pages = max(1, -(-len(records) // PAGE_SIZE))
    if page > pages:
        raise ToolError(f"There is no page {page}; the last page is {pages}.")
    return {
        "items": [show(record) for record in records[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]],
        "total": len(records),
        "page": page,
        "next_page": page + 1 if page < pages else None,
    }


def folded(text: str) -> str:
    """Text as it is searched: letter case, spacing and the style of hyphens and quotes do not count."""
    return " ".join((text if text.isascii() else text.translate(_PLAIN)).casefold().split())


def found_in(query: str, *texts: str | None) -> bool:
    if not query:
        return True
    haystack = folded(" ".join(filter(None, texts)))
    terms = re.findall(r'"([^"]+)"|([^\s"]+)', folded(query))
    return all((phrase or word) in haystack for phrase, word in terms)


def has(record: Record, /, **wanted: Any) -> bool:
    """Whether the record passes each filter that was given. A list passes if it holds the value."""
    for name, value in wanted.items():
        actual = getattr(record, name)
        if value is not None and not (value in actual if isinstance(actual, list) else value == actual):
            return False
    return True


def within(day: date | None, since: date | None, until: date | None) -> bool:
    """Whether a day lies in a range that includes both ends. A missing day lies in none."""
    if since and until and since > until:
        raise ToolError(f"The range starts on {since}, after its end on {until}.")
    if day is None:
        return not since and not until
    return (since or day) <= day <= (until or day)


def one_of(name: str | None, names: Iterable[str], what: str) -> str | None:
    """The stored spelling of a name that was given in any letter case."""
    if name is None:
        return None
    choices = sorted(set(names))
    for choice in choices:
        if choice.casefold() == name.casefold():
            return choice
    raise ToolError(
        f"There is no {what} named {name[:300]!r}. The choices are: {', '.join(choices) or 'none'}."
    )


def preview(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= 100 else f"{line[:97]}..."
