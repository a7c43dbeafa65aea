"""A folder as plain JSON."""

import base64
from collections.abc import Iterator
from typing import Any

from ..errors import HarnessError

# A relative POSIX path gives one of {"text"}, {"base64"}, {"link"} or {"omitted"}, with "executable" if set.
Files = dict[str, dict[str, Any]]


def present(files: Files) -> Files:
    """The entries that can be laid out in a folder. A map that no folder could match is our own fault."""
    kept = {path: entry for path, entry in files.items() if "omitted" not in entry}
    for path, entry in kept.items():
        if "\0" in path or {"", ".", ".."} & set(path.split("/")):
            raise HarnessError(f"The workspace path {path!r} is not a plain relative path")
        if len({"text", "base64", "link"} & entry.keys()) != 1:
            raise HarnessError(f"The workspace file {path!r} needs one of text, base64 and link")
        if any(parent in kept for parent in parents(path)):
            raise HarnessError(f"The workspace path {path!r} lies under a file or a link")
    return kept


def overlay(files: Files, top: Files) -> Files:
    """`files` with `top` laid over them. Whatever is in the way of `top` is dropped."""
    folders = {parent for path in top for parent in parents(path)}
    beneath = {
        path: entry
        for path, entry in files.items()
        if path not in folders and not any(parent in top for parent in parents(path))
    }
    return beneath | top


def parents(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def content(entry: dict[str, Any]) -> bytes:
    return entry["text"].encode() if "text" in entry else base64.b64decode(entry.get("base64", ""))


def same_content(one: dict[str, Any], other: dict[str, Any]) -> bool:
    """Whether two entries are the same file, be it spelled as text or as base64."""
    return _meaning(one) == _meaning(other)


def _meaning(entry: dict[str, Any]) -> object:
    return (content(entry), bool(entry.get("executable"))) if entry.keys() & {"text", "base64"} else entry
