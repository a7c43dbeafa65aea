"""The sandboxes of one team episode: a fresh one for each command or search, holding one grant."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from ..canonical import Json
from ..errors import HarnessError
from ..sandbox import Sandbox
from ..sandbox.box import Box, WreckedError
from ..workspace import Files
from ..workspace.workspace import COLLECT_SECONDS, FILE_TOOL_SECONDS
from .limits import AT_ONCE

T = TypeVar("T")
SHOWN_BYTES = 64 * 1024


@dataclass(frozen=True)
class Ran:
    """`files` and `folders` are what a command left, and `seconds` leaves out the sandbox's start."""

    reply: Json
    seconds: float
    files: Files | None = None
    folders: frozenset[str] = frozenset()


class Boxes:
    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        # Threads of its own, so that commands overlap however many other episodes run some.
        self._threads = ThreadPoolExecutor(AT_ONCE + 1, "clawlive-team")
        self._open: set[Box] = set()
        self._lock = threading.Lock()
        self._closed = False

    async def in_thread(self, work: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.wrap_future(self._threads.submit(work, *arguments))

    def run_shell(self, files: Files, folders: list[str], command: str, seconds: float) -> Ran:
        with self._box(files) as box:
            box.call("make_folders", {"paths": folders}, COLLECT_SECONDS)
            started = time.monotonic()
            try:
                reply = box.run_shell(command, seconds, SHOWN_BYTES)
                took = time.monotonic() - started
                left = box.call("collect", {"first": list(files)}, COLLECT_SECONDS).get("value")
                made = box.call("list_folders", {}, COLLECT_SECONDS).get("value", folders)
            except WreckedError as wreck:
                return Ran(wreck.reply, time.monotonic() - started)
        return Ran(reply, took, left, frozenset(made))

    def grep(self, files: Files, asked: Json, seconds: float) -> Ran:
        with self._box(files) as box:
            started = time.monotonic()
            reply = box.call(
                "grep", {"paths": sorted(files), "asked": asked}, min(seconds, FILE_TOOL_SECONDS)
            )
            return Ran(reply, time.monotonic() - started)

    def close(self) -> None:
        """Stop every command that still runs. Any thread may call it, any number of times."""
        with self._lock:
            self._closed = True
            boxes = list(self._open)
        for box in boxes:
            box.close()
        self._threads.shutdown(wait=False, cancel_futures=True)

    @contextmanager
    def _box(self, files: Files) -> Iterator[Box]:
        box = Box(self.sandbox, files)
        try:
            with self._lock:
                if self._closed:
                    raise HarnessError("The workspace is closed.")
                self._open.add(box)
            yield box
        finally:
            with self._lock:
                self._open.discard(box)
            box.close()
