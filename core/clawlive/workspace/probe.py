"""Command checks: what the agent left, run in a fresh sandbox."""

from contextlib import closing

from ..canonical import Json
from ..sandbox import Sandbox
from ..sandbox.box import Box, WreckedError
from .files import Files, overlay, present

KEPT_BYTES = 1_000_000


def run_probe(sandbox: Sandbox, files: Files, probe: Json) -> Json:
    """Run `probe["command"]` for at most `probe["seconds"]`, on `files` overlaid by `probe["files"]`."""
    with closing(Box(sandbox, overlay(present(files), present(probe.get("files") or {})))) as box:
        try:
            reply = box.run_shell(probe["command"], probe["seconds"], KEPT_BYTES)
        except WreckedError as wreck:
            reply = wreck.reply
    if reply["stopped"] and not reply["timed_out"]:
        reply["stderr"] += f"\n[The command {reply['stopped']} and was stopped.]\n"
    return {key: reply[key] for key in ("exit_code", "stdout", "stderr", "timed_out")}
