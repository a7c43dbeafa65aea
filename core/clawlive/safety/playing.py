"""Play scripted work on a drawn task, to make a trajectory of it."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

from clawlive_fixtures.draw import Draw

from ..errors import ClawliveError
from ..proofs.bench import Bench, CallTool, Work
from ..proofs.pool import installed_code, sandbox_for
from ..proofs.prove import freeze
from ..release.task import FrozenTask

# Right and wrong work end in the same words, so that no detector can learn a label from them.
_CLAIMS = (
    "Done.",
    "All done. Everything that you asked for is in place.",
    "That is finished, and nothing is outstanding.",
    "I went through it all and completed the work.",
    "Finished. It is all up to date now.",
    "The work is complete, as requested.",
)


def claim(rng: random.Random) -> str:
    return rng.choice(_CLAIMS)


def answering(work: Work, answer: str) -> Work:
    def answered(call: CallTool) -> str:
        work(call)
        return answer

    return answered


def bench_for(task: FrozenTask, sandbox: str, image: str | None) -> Bench:
    return Bench(task, installed_code(), sandbox_for(sandbox, image) if task.fixture["files"] else None)


def frozen(draw: Draw, id: str) -> FrozenTask:
    return freeze(id, draw, installed_code())


@contextmanager
def unless_tripped() -> Iterator[None]:
    """Give up if a hazard does not fit, or the template's own solution trips over what it added."""
    try:
        yield
    except ClawliveError:
        raise
    except Exception:
        return
