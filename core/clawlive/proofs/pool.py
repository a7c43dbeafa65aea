"""Draw and prove many tasks, on every core."""

import gc
import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from multiprocessing.connection import wait
from pathlib import Path
from typing import Self, TypeVar

from clawlive_fixtures.authoring import Template
from clawlive_fixtures.catalogue import Entry
from clawlive_fixtures.draw import Draw
from clawlive_fixtures.hazards import Overlay, UnfitError

from ..errors import ClawliveError
from ..release.code import GRADERS, SERVICES, Code, installed_source, load_code
from ..release.seeds import derive
from ..sandbox import Sandbox, choose_sandbox
from .prove import Proof, Proven, prove

T = TypeVar("T")
R = TypeVar("R")
# After so many failed proofs, the fault is taken to be the task's own.
MAX_OVERLAYS_TRIED = 5
UNFIT = "none fits this template"


@dataclass(frozen=True)
class Order:
    """One task to draw. Of its `overlays`, if any, it gets the first that fits and is proven."""

    id: str
    entry: Entry
    seed: int
    overlays: tuple[Overlay, ...] = ()


@dataclass(frozen=True)
class Candidate:
    """`proven` is None if the draw itself was at fault."""

    proofs: list[Proof]
    proven: Proven | None = None

    @property
    def problems(self) -> list[str]:
        return [f"{proof.solution}: {proof.problem}" for proof in self.proofs if proof.problem]


class Prover:
    """With one job it works in this process."""

    def __init__(self, sandbox: str = "auto", jobs: int | None = None, image: str | None = None) -> None:
        self._sandbox = sandbox
        self._image = image
        self._jobs = jobs or os.cpu_count() or 1
        self._pool: ProcessPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def require_programs(self, entries: Iterable[Entry]) -> None:
        """Settle on a sandbox that has what these templates need, or refuse at once and not task by task."""
        templates = [entry.template for entry in entries if entry.template.surface != "services"]
        if programs := sorted({program for template in templates for program in template.programs}):
            chosen = choose_sandbox(self._sandbox, trusted=True, programs=programs, image=self._image)
            self._sandbox = chosen.name

    def prove(self, orders: Sequence[Order]) -> Iterator[Candidate]:
        """The outcomes, in the order given."""
        return self.map(_try, orders)

    def map(self, work: Callable[[T, str, str | None], R], orders: Sequence[T]) -> Iterator[R]:
        """`work(order, kind of sandbox, image)` for each order, in turn."""
        settings = [self._sandbox] * len(orders), [self._image] * len(orders)
        if not self._pool and min(self._jobs, len(orders)) <= 1:
            return map(work, orders, *settings)
        context = multiprocessing.get_context("spawn")
        self._pool = self._pool or ProcessPoolExecutor(
            self._jobs, context, _follow_parent, gc.get_threshold()
        )
        return self._pool.map(work, orders, *settings)


def _follow_parent(*gc_thresholds: int) -> None:
    """Collect garbage as seldom as the parent, leave Ctrl-C to it, and end with it even if it is killed."""
    gc.set_threshold(*gc_thresholds)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()
    assert parent

    def watch() -> None:
        wait([parent.sentinel])
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@cache
def installed_code() -> Code:
    return load_code({package: installed_source(package) for package in (SERVICES, GRADERS)})


@cache
def sandbox_for(kind: str, image: str | None) -> Sandbox:
    return choose_sandbox(kind, trusted=True, image=image)


def _try(order: Order, sandbox_kind: str, image: str | None) -> Candidate:
    template, failed = order.entry.template, []
    if not order.overlays:
        return _try_template(order, template, sandbox_kind, image)
    for overlay in order.overlays:
        with suppress(UnfitError):
            candidate = _try_template(order, overlay.over(template), sandbox_kind, image)
            if not candidate.problems:
                return candidate
            failed.append(candidate)
        if len(failed) == MAX_OVERLAYS_TRIED:
            break
    return failed[0] if failed else Candidate([Proof("a hazard", "fit", None, UNFIT)])


def _try_template(order: Order, template: Template, sandbox_kind: str, image: str | None) -> Candidate:
    try:
        draw = Draw(template, order.seed)
        if problems := list(draw.problems()):
            return Candidate([Proof("the lint", "find nothing", None, each) for each in problems[:5]])
        other = Draw(template, derive(order.seed, "another seed"))
        sandbox = sandbox_for(sandbox_kind, image) if draw.fixture["files"] else None
        proven = prove(order.id, draw, other, installed_code(), sandbox)
    except (ClawliveError, UnfitError):
        raise
    except Exception as error:
        # A template is anyone's code, and its crash on one seed is a failed proof like any other.
        return Candidate([Proof("the template", "run", None, crash(error))])
    return Candidate(proven.proofs, proven)


def crash(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if "templates" in Path(frame.filename).parts] or frames
    place = ", ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in own[-3:])
    return f"{type(error).__name__} at {place}: {' '.join(str(error).split())[:600]}"
