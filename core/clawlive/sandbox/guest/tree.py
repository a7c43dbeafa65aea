"""Turn a map of files into the current folder, and back."""

from __future__ import annotations

import binascii
import os
import stat
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from .limits import (
    COLLECTED_BYTES,
    COLLECTED_FILE_BYTES,
    COLLECTED_FILES,
    COLLECTED_NAMES,
    MIB,
    PATH_BYTES,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Entry = dict[str, Any]

START_TIME = 1_767_225_600  # 2026-01-01T00:00:00Z


def unpack(files: dict[str, Entry]) -> None:
    """Folders are made first and links last, so nothing is ever written through a link."""
    folders = {"."}
    for path in files:
        if path.split("/")[-2:] == [".git", "HEAD"]:
            # A map of files holds no empty folder, and git needs these two even when they are empty.
            folders.update({path[:-4] + "objects", path[:-4] + "refs"}.difference(files))
        while path := os.path.dirname(path):
            folders.add(path)
    for folder in sorted(folders):
        os.makedirs(folder, exist_ok=True)
    for path, entry in sorted(files.items(), key=lambda item: ("link" in item[1], item[0])):
        if "link" in entry:
            os.symlink(entry["link"], path)
            continue
        with open(path, "wb") as file:
            file.write(entry["text"].encode() if "text" in entry else binascii.a2b_base64(entry["base64"]))
        os.chmod(path, 0o755 if entry.get("executable") else 0o644)
    for path in (*files, *folders):
        os.utime(path, (START_TIME, START_TIME), follow_symlinks=False)


def empty(folder: str) -> None:
    os.chmod(folder, stat.S_IMODE(os.stat(folder).st_mode) | stat.S_IRWXU)
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            empty(entry.path)
            os.rmdir(entry.path)
        else:
            os.unlink(entry.path)


def walk(top: str, skip: str = "", unlock: bool = False) -> Iterator[tuple[str, os.stat_result]]:
    """All that is not a folder, and each folder that cannot be entered, shallowest first."""
    folders = deque([top])
    while folders:
        folder = folders.popleft()
        try:
            if unlock:
                _allow(folder, stat.S_IRUSR | stat.S_IXUSR)
            paths = [os.path.normpath(f"{folder}/{name}") for name in sorted(os.listdir(folder))]
        except OSError:
            yield folder, os.lstat(folder)
            continue
        for path in paths:
            with suppress(OSError):
                status = os.lstat(path)
                if not stat.S_ISDIR(status.st_mode) or len(os.fsencode(path)) > PATH_BYTES:
                    yield path, status
                elif os.path.basename(path) != skip:
                    folders.append(path)


def collect(first: list[str]) -> dict[str, Entry]:
    """The starting files come first, then small before large and shallow before deep."""
    starting = set(first)
    found = sorted(walk(".", unlock=True), key=lambda item: (item[0] not in starting, item[1].st_size > MIB))
    files: dict[str, Entry] = {}
    room = COLLECTED_BYTES
    for path, status in found[:COLLECTED_NAMES]:
        if len(files) >= COLLECTED_FILES:
            entry: Entry = {"omitted": f"past the limit of {COLLECTED_FILES} files"}
        else:
            entry = _read(path, status, room)
        if "omitted" not in entry:
            room -= status.st_size
        _add(files, printable(path), entry)
    if len(found) > COLLECTED_NAMES:
        _add(files, "*", {"omitted": f"{len(found) - COLLECTED_NAMES} more files, too many to name"})
    return dict(sorted(files.items()))


def printable(name: str) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")


def _add(files: dict[str, Entry], name: str, entry: Entry) -> None:
    """A made-up name, which only an omitted entry has, never takes the place of a real one."""
    if name in files and "omitted" not in entry:
        files[name], entry = entry, files[name]
    while name in files:
        name += "*"
    files[name] = entry


def _read(path: str, status: os.stat_result, room: int) -> Entry:
    if printable(path) != path:
        return {"omitted": "its name is not UTF-8"}
    if len(path.encode()) > PATH_BYTES:
        return {"omitted": f"its path is longer than {PATH_BYTES} bytes"}
    if stat.S_ISLNK(status.st_mode):
        target = os.readlink(path)
        return {"link": target} if printable(target) == target else {"omitted": "its target is not UTF-8"}
    if not stat.S_ISREG(status.st_mode):
        return {"omitted": "not a regular file"}
    if status.st_size > COLLECTED_FILE_BYTES:
        return {"omitted": f"larger than {COLLECTED_FILE_BYTES // MIB} MiB"}
    if status.st_size > room:
        return {"omitted": f"past the limit of {COLLECTED_BYTES // MIB} MiB in all"}
    try:
        _allow(path, stat.S_IRUSR)
        with open(path, "rb") as file:
            data = file.read(status.st_size)
    except OSError as error:
        return {"omitted": f"unreadable ({error.strerror})"}
    mode = {"executable": True} if status.st_mode & stat.S_IXUSR else {}
    with suppress(UnicodeDecodeError):
        if b"\0" not in data:
            return {"text": data.decode(), **mode}
    return {"base64": binascii.b2a_base64(data, newline=False).decode(), **mode}


def _allow(path: str, bits: int) -> None:
    mode = os.lstat(path).st_mode
    if mode & bits != bits:
        os.chmod(path, stat.S_IMODE(mode) | bits)
