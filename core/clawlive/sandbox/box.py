"""One running sandbox, as the host talks to it."""

import json
import re
import threading
from collections.abc import Sequence
from contextlib import suppress

from ..canonical import Json
from ..errors import HarnessError
from .base import Sandbox
from .guest.limits import OUTPUT_BYTES
from .program import guest_program

# How much longer than its work a guest may take to answer, on a machine that is very busy.
PATIENCE_SECONDS = 120


class WreckedError(Exception):
    """A command ended the sandbox that it ran in. That is the command's doing, not a fault of ours."""

    @property
    def reply(self) -> Json:
        """What stands for the reply of `Box.run_shell`."""
        output = {"stdout": "", "stderr": "", "cut": False}
        return {"exit_code": 137, **output, "timed_out": False, "stopped": "destroyed its sandbox"}


class Box:
    """A workspace that lasts from call to call. Faults of the sandbox are raised as HarnessError."""

    def __init__(self, sandbox: Sandbox, files: Json, programs: Sequence[str] = ()) -> None:
        self._sandbox = sandbox
        self._talking = threading.Lock()
        self._closed = False
        self._sound = self._kept = False
        spare = sandbox.spare()
        try:
            self._channel = spare or sandbox.launch()
        except OSError as error:
            raise HarnessError(f"The {sandbox.name} sandbox did not start: {error}") from error
        start = {
            "workspace": self._channel.workspace,
            "tmp": self._channel.tmp,
            "files": files,
            "programs": list(programs),
            "cap_processes": sandbox.cap_processes,
        }
        try:
            preface = b"" if spare else guest_program()
            self.missing: list[str] = self._ask(start, 0, "did not start", preface)["missing"]
        except BaseException:
            self.close()
            raise

    def run_shell(self, command: str, seconds: float, keep: int) -> Json:
        """Give `exit_code`, `stdout` and `stderr` (cut to `keep` bytes), `cut`, `timed_out`, `stopped`."""
        workspace, tmp = self._channel.workspace, self._channel.tmp
        # Without a sandbox the folders lie elsewhere; commands and results still use the usual names.
        command = re.sub(r"(?<![\w./~})-])/workspace(?![\w.-])", lambda _: workspace, command)
        if not self._sandbox.isolated:
            self._ask({}, 0)  # If it was lost before the command, the command is not to blame.
        try:
            reply = self._ask({"command": command, "seconds": seconds, "keep": keep}, seconds)
        except HarnessError:
            # No command can end an isolated guest, so that loss is never put down to the agent.
            if self._closed or self._sandbox.isolated:
                raise
            reply = {"wrecked": True}
        self._intact(reply)
        for stream in ("stdout", "stderr"):
            reply[stream] = reply[stream].replace(workspace, "/workspace").replace(tmp, "/tmp")
        return reply

    def call(self, function: str, arguments: Json, seconds: float) -> Json:
        """Run one of the guest's functions, which gives a `value` or an `error`."""
        reply = self._ask({"function": function, "arguments": arguments, "seconds": seconds}, seconds)
        return self._intact(reply)

    def close(self) -> None:
        if self._sound and not self._closed:
            self._kept = self._sandbox.keep(self._channel)
        self._closed = True
        if self._kept:
            return
        self._channel.hang_up()
        with self._talking:
            self._channel.close()

    def _intact(self, reply: Json) -> Json:
        if "wrecked" in reply:
            self._sound = False
            self.close()
            raise WreckedError
        return reply

    def _ask(self, request: Json, seconds: float, failure: str = "was lost", preface: bytes = b"") -> Json:
        received = bytearray()
        cause = "it ended without a word"
        with self._talking:
            assert not self._kept, "its guest now serves another box"
            self._sound = False
            with suppress(OSError):  # If it has ended, what it said last tells why.
                self._channel.send(preface + json.dumps(request).encode() + b"\n", PATIENCE_SECONDS)
            try:
                while len(received) <= OUTPUT_BYTES:
                    data = self._channel.receive(seconds + PATIENCE_SECONDS)
                    if not data:
                        break
                    received += data
                    # Warnings from the sandbox's own programs may come before the reply.
                    if (
                        received.endswith(b"}\n")
                        and (line := received[:-1].rpartition(b"\n")[2])[:2] == b'{"'
                    ):
                        reply: Json = json.loads(line)
                        self._sound = True
                        return reply
            except (OSError, ValueError) as error:
                cause = str(error)
            # A reply that came late would be taken for the next one.
            self._channel.hang_up()
        said = received[-500:].decode(errors="replace").strip().rpartition("\n")[2]
        raise HarnessError(f"The {self._sandbox.name} sandbox {failure}: {said or cause}")
