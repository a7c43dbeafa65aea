"""Sandboxes that are emptied and used again. For our own solutions only: an agent always gets a new one."""

from collections.abc import Iterator
from contextlib import contextmanager

from .base import Channel, Sandbox


class _Reusing(Sandbox):
    def __init__(self, sandbox: Sandbox) -> None:
        self.name, self.detail = sandbox.name, sandbox.detail
        self.isolated, self.cap_processes = sandbox.isolated, sandbox.cap_processes
        self.idle: list[Channel] = []
        self._sandbox = sandbox

    def launch(self) -> Channel:
        return self._sandbox.launch()

    def spare(self) -> Channel | None:
        return self.idle.pop() if self.idle else None

    def keep(self, channel: Channel) -> bool:
        self.idle.append(channel)
        return True


@contextmanager
def reusing(sandbox: Sandbox | None) -> Iterator[Sandbox | None]:
    """For one thread. Starting a guest is half the cost of a proof with a workspace."""
    if not sandbox:
        yield None
        return
    shared = _Reusing(sandbox)
    try:
        yield shared
    finally:
        for channel in shared.idle:
            channel.close()
