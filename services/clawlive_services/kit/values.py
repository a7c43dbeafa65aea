"""The types of arguments and record fields. Each has one stored spelling, so equal values are equal JSON."""

import re
from datetime import UTC, date, datetime
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, WithJsonSchema

CENT = Decimal("0.01")
MAX_TEXT_CHARS = 50_000
_ADDRESS = re.compile(r"[a-z0-9._%+'-]{1,64}@[a-z0-9-]{1,63}(\.[a-z0-9-]{1,63}){1,8}")


def _enum_spelling(value: Any) -> Any:
    return value.strip().lower().replace(" ", "_").replace("-", "_") if isinstance(value, str) else value


def _address(value: str) -> str:
    address = value.strip().lower()
    if not _ADDRESS.fullmatch(address):
        raise ValueError("must be one plain email address, like name@company.example")
    return address


def _sorted_once(values: list[str]) -> list[str]:
    return sorted(set(values))


def _day(value: Any) -> date:
    try:
        day = value if type(value) is date else date.fromisoformat(value)
    except (TypeError, ValueError):
        raise ValueError("must be a date like 2026-03-31") from None
    _check_year(day)
    return day


def _instant(value: Any) -> datetime:
    try:
        instant = value if isinstance(value, datetime) else datetime.fromisoformat(value)
    except (TypeError, ValueError):
        instant = None
    if instant is None or instant.tzinfo is None:
        raise ValueError("must be a time with its UTC offset, like 2026-03-31T14:00:00+02:00")
    _check_year(instant)
    return instant.astimezone(UTC)


def _check_year(value: date) -> None:
    if not 1900 <= value.year <= 2200:
        raise ValueError("must lie in the years 1900 to 2200")


def _money(value: Any) -> Decimal:
    try:
        amount = Decimal(str(value))
    except InvalidOperation:
        raise ValueError("must be a plain number, like 1250.50") from None
    if not amount.is_finite() or amount.copy_abs() >= 10**12:
        raise ValueError("must be a number below a trillion")
    cents = amount.quantize(CENT)
    # The margin lets through a float's noise, as in 0.1 + 0.2.
    if abs(cents - amount) > Decimal("0.000001"):
        raise ValueError("must have at most 2 decimal places")
    return cents + 0  # Adding zero turns -0.00 into 0.00.


def _positive(amount: Decimal) -> Decimal:
    if amount <= 0:
        raise ValueError("must be more than 0")
    return amount


def _currency(value: str) -> str:
    code = value.strip().upper()
    if not re.fullmatch("[A-Z]{3}", code):
        raise ValueError("must be a three-letter currency code, like EUR")
    return code


# `Annotated[Literal["in_progress", ...], AnyCase]` also takes "In Progress".
AnyCase = BeforeValidator(_enum_spelling)
# A list that stands for a set.
Unordered = AfterValidator(_sorted_once)

Id = Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True, min_length=1, max_length=40)]
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT_CHARS)]
Tag = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1, max_length=60)]
Email = Annotated[str, AfterValidator(_address), WithJsonSchema({"type": "string", "description": "email"})]
Ids = Annotated[list[Id], Field(max_length=200), Unordered]
Tags = Annotated[list[Tag], Field(max_length=200), Unordered]
Emails = Annotated[list[Email], Field(max_length=500), Unordered]
Day = Annotated[date, BeforeValidator(_day)]
Instant = Annotated[datetime, BeforeValidator(_instant)]
Number = Annotated[float, Field(ge=-1e12, le=1e12), WithJsonSchema({"type": "number"})]
Money = Annotated[Decimal, BeforeValidator(_money), WithJsonSchema({"type": "number"})]
Price = Annotated[Money, AfterValidator(_positive)]
Currency = Annotated[str, AfterValidator(_currency)]
