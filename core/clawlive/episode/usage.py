"""What an episode may use, and what it has used."""

from dataclasses import dataclass, fields

from pydantic import BaseModel, ConfigDict, Field


class Limits(BaseModel):
    """The defaults are the standard limits; a run under any others is not ranked."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    # Enough to do the longest task one call a turn, with as many again for looking around.
    turns: int = Field(500, ge=1)
    seconds: float = Field(3600, gt=0)
    tokens: int = Field(50_000_000, ge=1)
    calls: int = Field(2000, ge=1)


@dataclass(frozen=True)
class Usage:
    """Tokens and their cost. The three counts do not overlap, and an unknown cost is None, never 0."""

    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.cached_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.cached_tokens + other.cached_tokens,
            self.output_tokens + other.output_tokens,
            None if self.cost is None or other.cost is None else self.cost + other.cost,
        )


# The columns that hold a use have these names too.
USAGE_FIELDS = tuple(each.name for each in fields(Usage))
