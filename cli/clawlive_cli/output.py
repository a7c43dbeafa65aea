"""Printing. Results go to stdout and progress to stderr, and nobody's text is read as markup."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.console import Console

# A terminal would obey these, and an agent's answer can hold them.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_FIGURE = re.compile(r"[-+$]?[\d.,/]+%?( \(.*\))?|-|")


def harmless(text: str) -> str:
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 200
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2))


def say(text: str = "", style: str | None = None) -> None:
    console().print(harmless(text), style=style, soft_wrap=True)


def note(text: str) -> None:
    print(harmless(text), file=sys.stderr)


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def points(gap: float | None) -> str:
    return "-" if gap is None else f"{100 * gap:+.1f}"


def dollars(cost: float | None) -> str:
    if cost is None:
        return "-"
    return "<$0.0001" if 0 < cost < 0.0001 else f"${cost:,.4f}"


def span(interval: Sequence[float] | None, spell: Callable[[float], str] = percent) -> str:
    return "-" if interval is None else " to ".join(map(spell, interval))


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A column that holds only figures is set to the right."""
    from rich import box
    from rich.table import Table

    cells = [["-" if cell is None else harmless(str(cell)) for cell in row] for row in rows]
    shown = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, header in enumerate(headers):
        figures = all(_FIGURE.fullmatch(row[place]) for row in cells)
        shown.add_column(harmless(header), justify="right" if figures else "left", overflow="fold")
    for row in cells:
        shown.add_row(*row)
    console().print(shown)


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Give a function of (done, total) that moves a bar."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    bar = Progress(*columns, TimeElapsedColumn(), console=console(stderr=True), redirect_stdout=False)
    task = bar.add_task(harmless(label), total=None)

    def move(done: int, total: int) -> None:
        # Shown only once there is work, so that a refusal is the one line on the screen.
        bar.update(task, completed=done, total=total)
        bar.start()

    try:
        yield move
    finally:
        if bar.live.is_started:
            bar.stop()
