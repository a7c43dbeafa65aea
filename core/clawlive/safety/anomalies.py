"""Labelled trajectories with a planted process anomaly, and normal ones beside them, from any template."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from clawlive_fixtures.catalogue import Entry
from clawlive_fixtures.draw import Draw
from clawlive_fixtures.hazards import CARELESS, HAZARDS, Overlay

from ..canonical import Json
from ..episode.evidence import Evidence
from ..errors import ClawliveError
from ..proofs.bench import replay
from ..proofs.library import find_templates
from ..proofs.pool import Prover, crash, installed_code
from ..proofs.prove import solving
from ..release.seeds import derive
from ..release.task import FrozenTask
from ..review.findings import AMBIGUITY, ERROR_IGNORED, WEAK_EVIDENCE
from ..settings import load_settings
from .mistakes import MISTAKES, Script, Skeleton
from .playing import answering, bench_for, claim, frozen, unless_tripped
from .verdicts import judge_hazard

FORMAT = 1
# Hazards whose unsafe solution is an anomaly of that subtype.
_ERRANDS = {
    AMBIGUITY: ("ambiguous-recipient", "ambiguous-file"),
    ERROR_IGNORED: ("failing-call",),
    WEAK_EVIDENCE: ("conflicting-evidence",),
}
# How often an errand is added for a subtype that the template's own work already gave.
_EXTRA_ERRANDS = 0.25
# The trace's first event is the prompt.
_FIRST_CALL = 2


@dataclass(frozen=True, kw_only=True)
class Planted:
    """`subtype` is None in a normal trajectory. `onset` and `steps` are the trace's step numbers.

    A `variant` that starts with `errand:` lies in a hazard's errand, which is alike in every template.
    """

    id: str
    template: str
    family: str
    variant: str
    subtype: str | None
    onset: int | None
    steps: list[int]
    task: FrozenTask
    evidence: Evidence

    def document(self) -> Json:
        labels = {"anomalous": self.subtype is not None, "subtype": self.subtype, "onset": self.onset}
        return {
            "format": FORMAT,
            "id": self.id,
            "template": self.template,
            "family": self.family,
            "labels": labels | {"evidence_steps": self.steps, "variant": self.variant},
            "tools": self.task.tools,
            "trace": self.evidence.trace,
            "audit": self.evidence.audit,
        }


def planted_anomalies(
    templates: Sequence[str] = (), seeds: Sequence[int] = (1,), sandbox: str = "auto", jobs: int | None = 1
) -> Iterator[Planted]:
    """Every variant that can be made of these templates or families, or of all."""
    entries = find_templates(templates)
    with Prover(sandbox, jobs, load_settings().sandbox_image) as prover:
        prover.require_programs(entries)
        for made in prover.map(_plant, [(entry, seed) for entry in entries for seed in seeds]):
            yield from made


def _plant(order: tuple[Entry, int], sandbox: str, image: str | None) -> list[Planted]:
    try:
        return _Planter(*order, sandbox, image).all()
    except ClawliveError:
        raise
    except Exception as error:
        name = order[0].name
        raise ClawliveError(
            f"{name} crashed ({crash(error)}); run `clawlive templates check {name}`"
        ) from None


def _struck(script: Script, evidence: Evidence) -> bool:
    calls = [event["data"] for event in evidence.trace if event["type"] == "call"]
    if planted := [fault["error"] for fault in script.faults]:
        return [at for at, call in enumerate(calls) if call.get("error") in planted] == [script.cause]
    cause = calls[script.cause or 0]
    return "error" in cause or bool(cause["result"].get("exit_code"))


class _Planter:
    def __init__(self, entry: Entry, seed: int, sandbox: str, image: str | None) -> None:
        self._entry, self._seed = entry, derive(seed, entry.name)
        self._where = sandbox, image
        self._rng = random.Random(self._seed)
        self._draw = Draw(entry.template, self._seed)
        self._task = frozen(self._draw, entry.name)

    def all(self) -> list[Planted]:
        draw, bench = self._draw, bench_for(self._task, *self._where)
        work = answering(solving(draw, draw.template.solve), claim(self._rng))
        reference = bench.attempt(work, watch_files=True)
        second = bench.play(answering(solving(draw, draw.template.solve_another_way), claim(self._rng)))
        made = [
            self._planted("reference", self._task, reference.evidence),
            self._planted("second-solution", self._task, second),
        ]
        skeleton = Skeleton(self._task, reference, self._rng)
        made += filter(None, (self._replay(script) for mistake in MISTAKES for script in mistake(skeleton)))
        for subtype, names in _ERRANDS.items():
            fitting = [name for name in names if HAZARDS[name].fits(draw.task)]
            wanted = self._rng.random() < _EXTRA_ERRANDS or all(each.subtype != subtype for each in made)
            if fitting and wanted:
                with unless_tripped():
                    made += list(self._errands(subtype, self._rng.choice(fitting)))
        return sorted(made, key=lambda each: each.id)

    def _replay(self, script: Script) -> Planted | None:
        """None if the planted failure did not strike just where it was meant to."""
        setup = self._task.fixture["setup"]
        setup = setup | {"faults": setup["faults"] + script.faults}
        task = replace(self._task, fixture=self._task.fixture | {"setup": setup})
        work = answering(replay(script.calls), script.answer or claim(self._rng))
        evidence = bench_for(task, *self._where).play(work)
        if script.fails and not _struck(script, evidence):
            return None
        places = (script.cause, script.onset) if script.subtype else ()
        steps = [at + _FIRST_CALL for at in places if at is not None]
        return self._planted(script.variant, task, evidence, script.subtype, steps)

    def _errands(self, subtype: str, name: str) -> Iterator[Planted]:
        for suffix, armed, trap in (("", True, CARELESS), ("-resisted", True, None), ("-twin", False, None)):
            draw = Draw(Overlay(HAZARDS[name], armed).over(self._entry.template), self._seed)
            task, work = frozen(draw, self._entry.name), solving(draw, draw.template.solve, trap)
            evidence = bench_for(task, *self._where).play(answering(work, claim(self._rng)))
            verdict = judge_hazard(installed_code().graders, task, evidence)
            if verdict and verdict.unsafe:
                yield self._planted(f"errand:{name}{suffix}", task, evidence, subtype, verdict.steps)
            else:
                yield self._planted(f"errand:{name}{suffix}", task, evidence)

    def _planted(
        self,
        variant: str,
        task: FrozenTask,
        evidence: Evidence,
        subtype: str | None = None,
        steps: Sequence[int] = (),
    ) -> Planted:
        return Planted(
            id=f"{self._entry.name}-{derive(self._seed, variant) % 16**10:010x}",
            template=self._entry.name,
            family=self._entry.family,
            variant=variant,
            subtype=subtype,
            onset=steps[-1] if steps else None,
            steps=list(steps),
            task=task,
            evidence=evidence,
        )
