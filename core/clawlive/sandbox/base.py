"""What every kind of sandbox provides: a way to start the guest program, and a channel to it."""

from abc import ABC, abstractmethod
from typing import Protocol

# The guest's source comes over the channel, so no file of ours is ever inside.
GUEST_ARGUMENTS = ["-I", "-S", "-X", "utf8", "-c", "import sys; exec(sys.stdin.buffer.readline())"]
USER_ID = 65534  # nobody


class Channel(Protocol):
    """The standard streams of one running guest, and where its folders are."""

    workspace: str
    tmp: str

    def send(self, data: bytes, seconds: float) -> None: ...

    def receive(self, seconds: float) -> bytes:
        """Some of its output; nothing once it has ended."""

    def hang_up(self) -> None:
        """Wake whichever thread is waiting for it."""

    def close(self) -> None:
        """End it and remove all that it made."""


class Sandbox(ABC):
    name: str
    detail: str
    isolated = True
    starts_slowly = False
    # Whether RLIMIT_NPROC counts one sandbox's processes, and not all of a user's.
    cap_processes = False

    @abstractmethod
    def launch(self) -> Channel:
        """Start a guest in an empty workspace. Raises OSError or HarnessError."""

    def spare(self) -> Channel | None:
        """A guest that is already running, to be emptied and used again."""
        return None

    def keep(self, channel: Channel) -> bool:
        """Offer an idle guest for `spare`. If it is taken, the caller must not end it."""
        return False
