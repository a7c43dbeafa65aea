"""Options that several commands share."""

import datetime
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from clawlive.errors import UsageError

AsJson = Annotated[bool, Option("--json", help="Print one JSON document.")]
ReleaseName = Annotated[
    str | None, Option("--release", help="A release's name or digest. The default is the newest.")
]
RunId = Annotated[str, Argument(metavar="RUN", help="A run's id, or `last`.")]
SandboxKind = Annotated[
    Literal["auto", "docker", "bwrap", "none"], Option("--sandbox", help="Where workspace commands run.")
]
Processes = Annotated[
    int | None,
    Option("--jobs", min=1, max=256, help="Processes that prove tasks. The default is one a core."),
]
Graders = Annotated[
    Literal["release", "current"],
    Option("--graders", help="The release's own graders, or the installed ones."),
]
Url = Annotated[str | None, Option(help="A registry that speaks ClawHub's API. The default is ClawHub.")]
FromFile = Annotated[Path | None, Option("--from", help="A saved ranking: JSON, JSON Lines or CSV.")]
Day = Annotated[str | None, Option("--date", metavar="YYYY-MM-DD", help="The day of the reading.")]


def parse_day(text: str | None) -> datetime.date | None:
    try:
        return None if text is None else datetime.date.fromisoformat(text)
    except ValueError:
        raise UsageError(f"--date {text!r:.40} is not a date; write it like 2026-10-26") from None
