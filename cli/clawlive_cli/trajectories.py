"""The options and files of the commands that read trajectories: `review`, `label` and `detector`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from clawlive.errors import UsageError

from .output import note

if TYPE_CHECKING:
    from clawlive.review import Problem, Record

MAX_PROBLEMS_SHOWN = 20

Sources = Annotated[
    list[str], Argument(metavar="FILE|RUN...", help="A file of trajectories, a folder of them, or a run.")
]
BaseUrl = Annotated[str | None, Option(help="The address of the model's server.")]
Jobs = Annotated[int, Option(min=1, max=256, help="Trajectories that the model is asked about at once.")]
MaxChars = Annotated[int, Option(min=1_000, help="A longer log is cut to this before the model sees it.")]
Setting = Annotated[
    str | None, Option(help="Offer a guard only the categories of base, claw, codex or a setting's file.")
]
Budget = Annotated[float | None, Option(help="Stop asking after this many US dollars.")]
TokenBudget = Annotated[int | None, Option(help="Stop asking after this many tokens.")]
RetryUnreadable = Annotated[
    bool, Option("--retry-unreadable", help="Ask again where the kept reply could not be read.")
]


def read_all(sources: list[str]) -> tuple[list["Record"], int]:
    """The records, and how many parts could not be read."""
    from clawlive.review.sources import read_source

    problems: list[str] = []

    def skipped(path: Path, problem: "Problem") -> None:
        problems.append(problem.in_file(path))

    records = [record for source in sources for record in read_source(source, skipped)]
    for problem in problems[:MAX_PROBLEMS_SHOWN]:
        note(f"skipped {problem}")
    if len(problems) > MAX_PROBLEMS_SHOWN:
        note(f"skipped {len(problems) - MAX_PROBLEMS_SHOWN:,} more; `clawlive review --json` lists them all")
    return records, len(problems)


def require_writable(output: Path, sources: list[str]) -> None:
    """Asked first, so that no model is paid for a result that has nowhere to go."""
    if output.is_dir() or not output.parent.is_dir() or (output.exists() and not output.is_file()):
        raise UsageError(f"{output} cannot be written; give a file's name in a folder that exists")
    if any(output.resolve().is_relative_to(Path(source).resolve()) for source in sources if source):
        raise UsageError(f"{output} is among the files to be read; write to another place")
