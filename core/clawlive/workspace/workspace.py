"""One episode's workspace."""

import threading
from typing import Self

from ..canonical import Json
from ..episode.tools import ToolResult
from ..errors import HarnessError
from ..sandbox import Sandbox
from ..sandbox.box import Box, WreckedError
from .arguments import Arguments
from .files import Files, present, same_content
from .schemas import MAX_COMMAND_SECONDS, RunShell, check_arguments

SHOWN_BYTES = 30_000
FILE_TOOL_SECONDS = 30
COLLECT_SECONDS = 300
CLOSED = "The workspace is closed."
WRECKED = "A command destroyed the workspace, by overfilling it or by ending its sandbox."


class Workspace:
    """Whatever the agent does comes back as a ToolResult. Only a fault of ours raises, as HarnessError."""

    def __init__(self, sandbox: Sandbox, files: Files) -> None:
        self._sandbox = sandbox
        self._files = present(files)
        self._box: Box | None = None
        self._starting = threading.Lock()
        self._closed = False
        self.wrecked = False
        self._remainder: Json = {}
        if sandbox.starts_slowly:  # A first call would take that long from the agent's time.
            self._started()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def call(self, tool: str, arguments: Json, *, seconds: float) -> ToolResult:
        """Run a tool. `seconds` is the agent's time left."""
        try:
            checked = check_arguments(tool, arguments)
        except ValueError as problem:
            return ToolResult(error=str(problem))
        if self.wrecked:
            return ToolResult(error=WRECKED)
        try:
            if isinstance(checked, RunShell):
                return self._run_shell(checked, seconds)
            return self._run_file_tool(tool, checked, seconds)
        except WreckedError:
            self.wrecked = True
            return ToolResult(error=WRECKED)
        except HarnessError:
            if self._closed:
                return ToolResult(error=CLOSED)
            raise

    def collect(self) -> Files:
        """The files as they are now. One that is unchanged comes back spelled as it was given."""
        if self.wrecked:
            return self._all_omitted("a command destroyed the workspace")
        if self._box is None and not self._closed:
            return {path: dict(entry) for path, entry in sorted(self._files.items())}
        reply = self._started().call("collect", {"first": list(self._files)}, COLLECT_SECONDS)
        if "error" in reply:
            return self._all_omitted(f"the workspace could not be read: {reply['error']}")
        files: Files = reply["value"]
        for path, entry in self._files.items():
            if path in files and files[path] != entry and same_content(files[path], entry):
                files[path] = dict(entry)
        return files

    def remainder(self) -> Json:
        """What `collect` leaves out and a later command could miss. Ask for it first: collecting unlocks."""
        if self._box is None:
            return self._remainder
        found: Json = self._box.call("save_remainder", {}, COLLECT_SECONDS).get("value", {})
        return found

    def resume(self, remainder: Json) -> None:
        """Before any call, take the `remainder` of the workspace that these files came from."""
        self._remainder = remainder
        if self._box and remainder:
            self._box.call("load_remainder", remainder, COLLECT_SECONDS)

    def close(self) -> None:
        """Stop a running command and remove everything. Any thread may call it, any number of times."""
        with self._starting:
            self._closed = True
        if self._box:
            self._box.close()

    def _started(self) -> Box:
        with self._starting:
            if self._closed:
                raise HarnessError(CLOSED)
            if self._box is None:
                self._box = Box(self._sandbox, self._files)
                self.resume(self._remainder)
            return self._box

    def _run_shell(self, arguments: RunShell, seconds: float) -> ToolResult:
        allowed = max(0, min(arguments.timeout_seconds, MAX_COMMAND_SECONDS, seconds))
        reply = self._started().run_shell(arguments.command, allowed, SHOWN_BYTES)
        result = {key: reply[key] for key in ("exit_code", "stdout", "stderr")}
        notes = [f"The command {reply['stopped']} and was stopped."] if reply["stopped"] else []
        if reply["cut"]:
            notes.append("The middle of the output is left out. Send it to a file to see it all.")
        return ToolResult(result | {"note": " ".join(notes)} if notes else result)

    def _run_file_tool(self, tool: str, arguments: Arguments, seconds: float) -> ToolResult:
        fields = arguments.model_dump()
        # A write is never cut short for want of the agent's time: that could leave a draft behind.
        allowed = max(0, min(seconds, FILE_TOOL_SECONDS)) if arguments.kind == "read" else FILE_TOOL_SECONDS
        reply = self._started().call(tool.removeprefix("workspace_"), fields, allowed)
        if "error" in reply:
            return ToolResult(
                error=f"Cannot {tool.split('_')[1]} {fields['path'][:200]!r}: {reply['error']}."
            )
        return ToolResult(reply["value"])

    def _all_omitted(self, reason: str) -> Files:
        return {path: {"omitted": reason} for path in sorted({"*", *self._files})}
