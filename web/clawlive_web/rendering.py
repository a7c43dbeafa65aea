"""Templates, and the ways that they write figures. Everything that they print is escaped."""

import json
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined

from clawlive.safety.taxonomy import load_taxonomy

UNKNOWN = "\N{EN DASH}"
HEAT_STEPS = 6
_SPELLED = {
    "hr": "HR",
    "devops": "DevOps",
    "email-calendar": "Email and calendar",
    "cross-system": "Cross-system",
}


def render(template: str, /, **values: Any) -> bytes:
    # An agent's text can hold half of a surrogate pair.
    return TEMPLATES.get_template(f"{template}.html").render(values).encode(errors="backslashreplace")


def link(path: str, /, **query: object) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given, errors='replace')}" if given else path


def percent(rate: float | None, places: int = 1, sign: str = "%") -> str:
    """Only all or none reads as 100 or 0."""
    if rate is None:
        return UNKNOWN
    least = 10**-places
    return f"{min(max(rate * 100, least), 100 - least) if 0 < rate < 1 else rate * 100:.{places}f}{sign}"


def points(difference: float | None) -> str:
    if difference is None:
        return UNKNOWN
    return f"{difference * 100:+.1f}".replace("-", "\N{MINUS SIGN}") if round(difference, 3) else "0.0"


def dollars(amount: float | None) -> str:
    if amount is None:
        return UNKNOWN
    if 0 < amount < 0.0001:
        return "<$0.0001"
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${amount:.{3 if amount >= 0.01 else 4}f}"


def number(value: float | None, places: int = 0) -> str:
    return UNKNOWN if value is None else f"{value:,.{places}f}"


def count(amount: int, noun: str, plural: str | None = None) -> str:
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


def label(name: str) -> str:
    return _SPELLED.get(name) or sentence(name.replace("_", " ").replace("-", " "))


def category(name: str, axis: str) -> str:
    known = load_taxonomy().axes[axis].get(name)
    return known.name if known else label(name)


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def moment(stamp: str | None) -> str:
    return f"{datetime.fromisoformat(stamp):%Y-%m-%d %H:%M} UTC" if stamp else UNKNOWN


def as_text(value: object, indent: int | None = 2) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=indent, ensure_ascii=False)


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}\N{HORIZONTAL ELLIPSIS}"


def heat(rate: float | None) -> str:
    return "blank" if rate is None else f"h{min(int(rate * HEAT_STEPS), HEAT_STEPS - 1)}"


TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    auto_reload=False,
)
TEMPLATES.globals["link"] = link
for _filter in (
    percent,
    points,
    dollars,
    number,
    count,
    label,
    category,
    sentence,
    moment,
    as_text,
    clip,
    heat,
):
    TEMPLATES.filters[_filter.__name__] = _filter
