"""A sandbox's first process: it answers the host, a line of JSON for a line, until the host hangs up."""

from __future__ import annotations

import json
import os
import select
import signal
import sys
import time
from contextlib import suppress

from . import granted, remainder, tools, tree
from .child import ISOLATED, TIMED_OUT, OverfullError, Runner
from .limits import LIFETIME_SECONDS, OUTPUT_BYTES
from .shield import adopt_orphans, shield

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]

GIT_CONFIG = "[user]\nname = Agent\nemail = agent@example.com\n[init]\ndefaultBranch = main\n"
ENVIRONMENT = {
    "TZ": "UTC",
    "LANG": "C.UTF-8",
    "LC_ALL": "C.UTF-8",
    "TERM": "dumb",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONHASHSEED": "0",
    "GIT_CONFIG_NOSYSTEM": "1",
    # With fixed dates, the same calls give the same commit ids.
    "GIT_AUTHOR_DATE": f"{tree.START_TIME} +0000",
    "GIT_COMMITTER_DATE": f"{tree.START_TIME} +0000",
}


def serve() -> None:
    end = time.monotonic() + LIFETIME_SECONDS
    start = json.loads(sys.stdin.buffer.readline())
    workspace = start["workspace"]
    _settle(start["tmp"])
    runner = Runner(start["cap_processes"])
    _send(_furnish(start))
    del start
    while select.select([0], [], [], max(0, end - time.monotonic()))[0]:
        line = sys.stdin.buffer.readline()
        if not line.endswith(b"\n"):
            break
        _enter(workspace)
        try:
            _send(_answer(runner, json.loads(line)))
        except OverfullError:
            _send(json.dumps({"wrecked": True}))
            break
    os._exit(0)


def _answer(runner: Runner, request: Json) -> str:
    if "command" in request:
        return _run_shell(runner, **request)
    if "function" in request:
        return _run_function(runner, **request)
    if "files" in request:
        for folder in (request["tmp"], request["workspace"]):
            _enter(folder)
            tree.empty(".")
        return _furnish(request)
    return json.dumps({"alive": True})


def _enter(workspace: str) -> None:
    """The last command may have locked the folder or, without a sandbox, removed or replaced it."""
    if os.path.islink(workspace) or os.path.isfile(workspace):
        os.unlink(workspace)
    os.makedirs(workspace, exist_ok=True)
    os.chmod(workspace, 0o755)
    os.chdir(workspace)


def _settle(tmp: str) -> None:
    if ISOLATED:
        shield()
    elif sys.platform == "linux":
        adopt_orphans()
    kept = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ}
    os.environ.clear()
    os.environ.update(ENVIRONMENT, HOME=tmp, TMPDIR=tmp, **kept)
    os.umask(0o022)


def _furnish(start: Json) -> str:
    _enter(start["workspace"])
    with open(f"{start['tmp']}/.gitconfig", "w") as file:
        file.write(GIT_CONFIG)
    tree.unpack(start["files"])
    return json.dumps({"missing": [name for name in start["programs"] if not _find(name)]})


def _find(program: str) -> bool:
    return any(os.access(f"{folder}/{program}", os.X_OK) for folder in os.environ["PATH"].split(":"))


def _run_shell(runner: Runner, command: str, seconds: float, keep: int) -> str:
    def become_shell() -> None:
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        # Under memory pressure the command should go first. An undumpable process may not say so itself.
        prelude = "echo 1000 2>/dev/null >/proc/self/oom_score_adj; " if ISOLATED else ""
        os.execvp("sh", ["sh", "-c", prelude + 'exec bash -c "$0"', command])

    code, out, err, stopped = runner.run(become_shell, seconds, keep)
    reply = {"exit_code": code, "stdout": out.text(), "stderr": err.text(), "stopped": stopped}
    return json.dumps({**reply, "timed_out": stopped == TIMED_OUT, "cut": max(out.size, err.size) > keep})


def _run_function(runner: Runner, function: str, arguments: Json, seconds: float) -> str:
    """Even a file tool gets a child, since a pattern can take any time and a file any memory."""

    def answer() -> None:
        try:
            module = next(each for each in (tools, tree, remainder, granted) if hasattr(each, function))
            reply = {"value": getattr(module, function)(**arguments)}
        except OSError as error:
            reply = {"error": error.strerror}
        except ValueError as error:
            reply = {"error": str(error)}
        _send(json.dumps(reply))

    code, out, _, stopped = runner.run(answer, seconds, OUTPUT_BYTES)
    if code:
        return json.dumps({"error": f"the tool {stopped or 'could not cope with it'}"})
    return out.text().rstrip()


def _send(line: str) -> None:
    with suppress(BrokenPipeError), open(1, "wb", closefd=False) as channel:
        channel.write(line.encode() + b"\n")
