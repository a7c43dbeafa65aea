"""The five measures and their targets."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

from .commands import Taken, take
from .harnesses import CLAWLIVE, Harnesses
from .workload import TASKS, TURNS

SHORT_REPEATS, HELP_REPEATS = 5, 9


@dataclass(frozen=True)
class Figure:
    measure: str
    value: float
    unit: str
    bound: Literal["at least", "at most"]
    target: float
    taken_from: str

    @property
    def held(self) -> bool:
        return self.value >= self.target if self.bound == "at least" else self.value <= self.target


class Measures:
    """A command that two measures need is run once."""

    def __init__(self, harnesses: Harnesses) -> None:
        self._harnesses = harnesses

    @cached_property
    def _once(self) -> Taken:
        self._harnesses.embedded()  # Python compiles what it imports for the first time.
        return _median(self._harnesses.embedded() for _ in range(SHORT_REPEATS))

    @cached_property
    def _tenfold(self) -> Taken:
        return self._harnesses.embedded(trials=10)

    def episodes(self) -> list[Figure]:
        self._harnesses.inspect(samples=1)
        self._harnesses.embedded()
        ours, theirs = _in_turns(SHORT_REPEATS, self._harnesses.embedded, self._harnesses.inspect)
        self._once = ours
        speed, memory = theirs.seconds / ours.seconds, f"Inspect {theirs.mib:.0f} MiB"
        return [
            Figure("105 episodes: speed, to Inspect's", speed, "times", "at least", 5, _both(ours, theirs)),
            Figure("105 episodes: memory", ours.mib, "MiB", "at most", 250, memory),
        ]

    def waiting(self) -> list[Figure]:
        taken = self._harnesses.embedded(trials=3, jobs=3 * TASKS, model_seconds=1)
        ratio, times = taken.seconds / TURNS, f"{_time(taken)}; waits {TURNS} s"
        return [
            Figure("315 at once: time, to one episode's waits", ratio, "times", "at most", 1.5, times),
            Figure("315 at once: memory", taken.mib, "MiB", "at most", 1024, ""),
        ]

    def celery(self) -> list[Figure]:
        embedded, hosted = self._tenfold, self._harnesses.hosted(trials=10)
        ratio, times = (
            embedded.seconds / hosted.seconds,
            f"{hosted.seconds:.2f} s; embedded {_time(embedded)}",
        )
        return [Figure("Celery: throughput, to embedded", ratio, "times", "at least", 0.5, times)]

    def scaling(self) -> list[Figure]:
        few, many = self._once, self._tenfold
        times, sizes = f"{_time(many)}; 105 in {few.seconds:.2f} s", f"{many.mib:.0f} MiB; {few.mib:.0f} MiB"
        return [
            Figure("1,050 episodes: time, to 105", many.seconds / few.seconds, "times", "at most", 11, times),
            Figure("1,050 episodes: memory, to 105", many.mib / few.mib, "times", "at most", 1.5, sizes),
        ]

    def start(self) -> list[Figure]:
        programs, folder = (CLAWLIVE, self._harnesses.inspect_program), self._harnesses.folder
        helps = (partial(take, [each, "--help"], {}, folder) for each in programs)
        ours, theirs = _in_turns(HELP_REPEATS, *helps)
        speed = theirs.seconds / ours.seconds
        return [Figure("--help: speed, to Inspect's", speed, "times", "at least", 5, _both(ours, theirs))]


MEASURES: dict[str, Callable[[Measures], list[Figure]]] = {
    each.__name__: each
    for each in (Measures.episodes, Measures.waiting, Measures.celery, Measures.scaling, Measures.start)
}


def _in_turns(repeats: int, *commands: Callable[[], Taken]) -> list[Taken]:
    """Each one's median. They take turns, so that a slow spell of the machine falls on all."""
    turns = [[command() for command in commands] for _ in range(repeats)]
    return [_median(runs) for runs in zip(*turns, strict=True)]


def _median(runs: Iterable[Taken]) -> Taken:
    ordered = sorted(runs, key=lambda each: each.seconds)
    return ordered[len(ordered) // 2]


def _time(taken: Taken) -> str:
    return f"{taken.seconds:.2f} s (processor {taken.processor_seconds:.2f})"


def _both(ours: Taken, theirs: Taken) -> str:
    return f"{_time(ours)}; Inspect {_time(theirs)}"
