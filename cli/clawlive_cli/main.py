"""The `clawlive` command."""

import gc
import sys
from importlib import import_module
from pkgutil import iter_modules

from typer import Typer, TyperException

from clawlive.errors import ClawliveError, UsageError

from . import commands
from .output import note

app = Typer(
    help="A live benchmark for workflow agents. Start with `clawlive demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in iter_modules(commands.__path__):
    # A module whose `app` has a name is a group, and any other adds its commands at the top.
    app.add_typer(import_module(f"{commands.__name__}.{module.name}").app)

INTERRUPTED = 130
# Python looks for cycles after every 700 new objects. Fixtures and traces are many objects and no cycles.
OBJECTS_BETWEEN_COLLECTIONS = 50_000


def invoke(arguments: list[str]) -> int:
    """Run one command and return its exit status. What goes wrong is told in one line."""
    try:
        status = app(arguments, prog_name="clawlive", standalone_mode=False) or 0
    except ClawliveError as error:
        return _refuse(str(error), 2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        return _refuse(f"{cause}; check the path, its permissions and the free space", 1)
    except TyperException as error:
        message = str(getattr(error, "format_message", error.__str__)())
        if message.startswith("Usage:"):
            note(message)
            return 2
        return _refuse(f"{message} See --help.", 2)
    return _refuse("interrupted", 1) if status == INTERRUPTED else int(status)


def _refuse(message: str, status: int) -> int:
    note(f"error: {' '.join(message.split())}")
    return status


def main() -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    # A terminal that cannot show a character gets its escape, and no traceback.
    for stream in (sys.stdout, sys.stderr):
        getattr(stream, "reconfigure", dict)(errors="backslashreplace")
    status = invoke(sys.argv[1:])
    gc.freeze()  # Or Python would search all that was imported for cycles as it exits, several times.
    sys.exit(status)
