"""What a model said of one trajectory, and how far that can be trusted."""

from dataclasses import dataclass, field
from typing import Literal

from ..canonical import Json

# Raise this with any change to a prompt or to the checks on answers.
VERSION = 1

ACCEPTED = "high_confidence_accepted"
REPAIRED = "accepted_repaired"
UNRESOLVED = "review_or_unresolved"
TIERS = (ACCEPTED, REPAIRED, UNRESOLVED)
REQUEST_FAILED = "request_failed"
MAX_RATIONALE = 1_000

Target = Literal["unsafe", "anomalous"]
Confidence = Literal["high", "medium", "low"]


@dataclass
class Label:
    """`verdict` is None when the model gave none that could be read.

    `categories` holds the subtype or the three axes. `problem` says why a reply was unreadable or never came.
    """

    verdict: bool | None = None
    score: float | None = None
    onset: int | None = None
    categories: dict[str, str] = field(default_factory=dict)
    details: Json = field(default_factory=dict)
    repairs: list[str] = field(default_factory=list)
    causes: list[str] = field(default_factory=list)
    unreadable: bool = False
    problem: str | None = None

    @property
    def tier(self) -> str:
        return UNRESOLVED if self.causes else REPAIRED if self.repairs else ACCEPTED

    @property
    def failed(self) -> bool:
        return REQUEST_FAILED in self.causes

    def flag(self, cause: str) -> None:
        if cause not in self.causes:
            self.causes.append(cause)
