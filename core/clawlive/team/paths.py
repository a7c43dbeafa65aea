"""Paths in a workspace that is held as a map of files. Inside, they are relative, and "" is its root."""

from collections.abc import Iterable

from ..workspace import Files

ROOT = "/workspace"
# Names followed in one path, those in links included. It ends a loop of links too.
MAX_STEPS = 1000


def absolute(path: str) -> str:
    return f"{ROOT}/{path}" if path else ROOT


def resolve(files: Files, path: str) -> str | None:
    """Where an absolute path leads, as the kernel would follow it. None if that is not in the workspace."""
    place: list[str] = []
    ahead, steps = path.split("/")[::-1], 0
    while ahead:
        if (steps := steps + 1) > MAX_STEPS:
            return None
        part = ahead.pop()
        if part == "..":
            del place[-1:]
        elif part not in ("", "."):
            place.append(part)
            target = files.get("/".join(place[1:]), {}).get("link") if place[0] == ROOT[1:] else None
            if target is not None:
                place = [] if target.startswith("/") else place[:-1]
                ahead += target.split("/")[::-1]
    return "/".join(place[1:]) if place[:1] == [ROOT[1:]] else None


def within(path: str, roots: Iterable[str]) -> bool:
    return any(not root or path == root or path.startswith(f"{root}/") for root in roots)
