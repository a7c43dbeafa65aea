"""The patterns of Glob and Grep. An agent writes them, so their cost is bounded."""

import time
from fnmatch import fnmatchcase
from itertools import product

from .errors import ToolError
from .paths import absolute, within

MAX_SPELLINGS = 64


def matching(glob: str, names: list[str], tops: list[str], deadline: float) -> list[str]:
    """The names that fit. A glob that is not absolute may be written from any of the folders `tops`."""
    patterns = _spellings(glob.removeprefix("./"))

    def fitting(name: str) -> bool:
        below = [name.removeprefix(f"{top}/") for top in tops if within(name, [top])]
        for pattern, form in product(patterns, [absolute(name)] if glob.startswith("/") else below):
            if time.monotonic() > deadline:
                raise ToolError("Cannot search: the pattern ran out of time.")
            if _fits(pattern, form):
                return True
        return False

    return list(filter(fitting, names))


def _spellings(pattern: str) -> list[str]:
    """A glob with its braces written out: `*.{a,b}` gives `*.a` and `*.b`."""
    done, waiting = [], [pattern]
    while waiting:
        head, closed, tail = (whole := waiting.pop()).partition("}")
        start, opened, choices = head.rpartition("{")
        if opened and closed:
            waiting += [start + choice + tail for choice in choices.split(",")]
        else:
            done.append(whole)
        if len(done) + len(waiting) > MAX_SPELLINGS:
            raise ToolError(f"The pattern's braces give more than {MAX_SPELLINGS} patterns.")
    return done


def _fits(pattern: str, path: str) -> bool:
    """`*` stays within a name, and `**` stands for any number of folders."""
    names = path.split("/")
    reached = {0}
    for part in pattern.split("/"):
        if not reached:
            break
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and fnmatchcase(names[at], part)}
    return len(names) in reached
