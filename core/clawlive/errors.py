"""Errors, sorted by whose doing they are, since that decides whether an episode gets a score."""

from collections.abc import Iterable

# The fix in a message whose cause `resume` cannot mend.
NEW_RUN = "start a new run"


class ClawliveError(Exception):
    """Something could not be done. The message is one line that names the cause and the fix."""


class UsageError(ClawliveError):
    """The request itself makes no sense, whatever is stored."""


class NotFoundError(ClawliveError):
    """No release, run, task or template has that name."""


class IntegrityError(ClawliveError):
    """Stored bytes are not the ones that were written."""


class HarnessError(ClawliveError):
    """A fault of ours, such as a sandbox that will not start. The episode is retried and never scored."""


class ProviderError(ClawliveError):
    """The model's provider still failed after every retry. The episode gets no score."""


class RunStopError(ClawliveError):
    """No episode of this run can go on: a wrong key, an unknown model, a spent budget."""


class AgentStopError(Exception):
    """The agent ended its episode by its own doing, such as a limit. What it did so far is graded."""

    def __init__(self, ending: str, detail: str) -> None:
        super().__init__(detail)
        self.ending = ending
        self.detail = detail


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """What follows an unknown name in a message: the closest known one, if any is close."""
    from difflib import get_close_matches

    return "".join(f" (did you mean {each}?)" for each in get_close_matches(name[:200], sorted(known), 1))
