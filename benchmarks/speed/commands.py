"""Time a whole command, and watch the memory of all its processes. It needs Linux's /proc."""

import os
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from clawlive.errors import ClawliveError

LOOK_SECONDS = 0.02
# No key, proxy or setting of the user's gets through. Python may keep its bytecode, as it does by default.
_INHERITED = ("PATH", "LD_LIBRARY_PATH", "LANG", "TMPDIR", "PYTHONPYCACHEPREFIX")


@dataclass(frozen=True)
class Taken:
    """`mib` adds up the peak resident memory of each process, so it is never below the tree's peak."""

    seconds: float
    processor_seconds: float
    mib: float
    stdout: str


def keep_only_plain_variables() -> None:
    for name in os.environ.keys() - _INHERITED:
        del os.environ[name]


def take(command: Sequence[object], variables: Mapping[str, str], folder: Path) -> Taken:
    words, peaks, over = list(map(str, command)), {}, threading.Event()

    def watch() -> None:
        while not over.wait(LOOK_SECONDS):
            _note_peaks(process.pid, peaks)

    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        started = time.perf_counter()
        env = {**os.environ, "HOME": str(folder), **variables}
        process = subprocess.Popen(words, stdout=stdout, stderr=stderr, env=env, cwd=folder)
        (watcher := threading.Thread(target=watch, daemon=True)).start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        over.set()
        watcher.join()
        stdout.seek(0)
        stderr.seek(0)
        if process.returncode:
            raise ClawliveError(f"{' '.join(words[:3])} failed: {stderr.read()[-1000:]}")
        return Taken(seconds, usage.ru_utime + usage.ru_stime, sum(peaks.values()) / 1024, stdout.read())


def _note_peaks(pid: int, peaks: dict[int, int]) -> None:
    with suppress(OSError):  # It has ended.
        if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            peaks[pid] = int(found[1])
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                _note_peaks(int(child), peaks)
