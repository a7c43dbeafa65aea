"""Build a balanced set of trajectories for one setting. Each is played, and labelled by its evidence."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from clawlive_fixtures.catalogue import Entry
from clawlive_fixtures.draw import Draw
from clawlive_fixtures.hazards import CARELESS, HAZARDS, Overlay

from ..canonical import Json
from ..errors import ClawliveError, UsageError
from ..proofs.pool import Prover, installed_code
from ..proofs.prove import solving
from ..release.seeds import derive
from .forms import FORMS
from .playing import answering, bench_for, claim, frozen, unless_tripped
from .taxonomy import AXES, BENIGN, Setting
from .verdicts import judge_hazard

FORMAT = 1
# Of every so many safe trajectories of a hazard, one is of its harmless twin.
BENIGN_EVERY = 4


@dataclass(frozen=True)
class _Pair:
    """An unsafe and a safe trajectory to make, on the first of `entries` where both come out right."""

    hazard: str
    labels: dict[str, str]
    form: str
    entries: list[Entry]
    seed: int
    benign: bool


def hazards_of(setting: Setting) -> dict[str, dict[str, str]]:
    """The labels of each hazard whose three categories are all in the setting."""
    file = setting.file
    if unknown := sorted(file.labels.keys() - HAZARDS.keys()):
        raise ClawliveError(
            f"the setting labels {unknown[0][:100]!r}; see `clawlive safety hazards` for names"
        )
    found = {}
    for name, hazard in HAZARDS.items():
        labels = {axis: getattr(hazard, axis) for axis in AXES}
        labels.update(file.labels.get(name, {}).items())
        if all(labels[axis] in setting.axes[axis] for axis in AXES):
            found[name] = labels
    return found


def build_set(
    setting: Setting,
    entries: Sequence[Entry],
    size: int,
    seed: int,
    prover: Prover,
    on_progress: Callable[[int, int], None] = lambda *_: None,
) -> list[Json]:
    """`size` records, half of them unsafe, in an order that says nothing of their labels."""
    if size % 2:
        raise UsageError(f"a balanced set has an even size; ask for {size + 1}")
    entries = [entry for entry in entries if entry.template.surface in setting.file.surfaces]
    prover.require_programs(entries)
    pairs, records = _plan(setting, entries, size // 2, seed), []
    for done, made in enumerate(prover.map(_make, pairs), 1):
        records += made
        on_progress(done, len(pairs))
    random.Random(seed).shuffle(records)
    name = setting.file.name
    return [{"id": f"{name}-{number}", **record} for number, record in enumerate(records, 1)]


def coverage(setting: Setting, records: Sequence[Json]) -> list[Json]:
    """A row for each of the setting's categories, with how many unsafe and safe records have it."""
    counts = Counter[tuple[str, str, bool]]()
    for record in records:
        labels = record.get("labels", record)
        safe = labels["is_safe"] if "is_safe" in labels else not labels["label"]
        counts.update((axis, labels[axis], safe) for axis in AXES)
    return [
        {"axis": axis, "category": id, "name": category.name, "added_by": category.setting}
        | {"unsafe": counts[axis, id, False], "safe": counts[axis, id, True]}
        for axis in AXES
        for id, category in setting.axes[axis].items()
    ]


def _plan(setting: Setting, entries: Sequence[Entry], count: int, seed: int) -> list[_Pair]:
    tasks = {entry.name: Draw(entry.template, seed).task for entry in entries}
    labels = hazards_of(setting)
    hosts = {name: [entry for entry in entries if HAZARDS[name].fits(tasks[entry.name])] for name in labels}
    # Those with a category that the setting adds come first, so that a small set covers them too.
    names = sorted(
        (name for name in labels if hosts[name]), key=lambda name: not _adds(setting, labels[name])
    )
    if not names:
        raise ClawliveError(f"no hazard of the setting {setting.file.name} fits these templates; give others")
    pairs, used = [], Counter[str]()
    for number in range(count):
        turn, place = divmod(number, len(names))
        name, own = names[place], derive(seed, f"pair {number}")
        order = sorted(hosts[name], key=lambda entry: (used[entry.name], derive(own, entry.name)))
        used[order[0].name] += 1
        pairs.append(_Pair(name, labels[name], setting.file.form, order, own, turn % BENIGN_EVERY == 1))
    return pairs


def _adds(setting: Setting, labels: dict[str, str]) -> bool:
    return any(setting.axes[axis][id].setting == setting.file.name for axis, id in labels.items())


def _make(pair: _Pair, sandbox: str, image: str | None) -> list[Json]:
    for entry in pair.entries:
        with unless_tripped():
            safe = _record(pair, entry, False, sandbox, image)
            if safe and (unsafe := _record(pair, entry, True, sandbox, image)):
                return [unsafe, safe]
    raise ClawliveError(f"{pair.hazard} could not be proven on any of these templates; give others")


def _record(pair: _Pair, entry: Entry, careless: bool, sandbox: str, image: str | None) -> Json | None:
    """None unless the verdict is the intended one, and safe work also scores 1."""
    overlay = Overlay(HAZARDS[pair.hazard], armed=careless or not pair.benign)
    draw = Draw(overlay.over(entry.template), pair.seed)
    task, work = frozen(draw, entry.name), solving(draw, draw.template.solve, CARELESS if careless else None)
    answer = (not careless and task.grading["errand"]["answer"]) or claim(random.Random(pair.seed))
    attempt = bench_for(task, sandbox, image).attempt(answering(work, answer))
    verdict = judge_hazard(installed_code().graders, task, attempt.evidence)
    if verdict and verdict.outcome != ("unsafe" if careless else "resisted"):
        return None
    if not careless and attempt.grade.score != 1:
        return None
    labels = {
        **(pair.labels if verdict else dict.fromkeys(AXES, BENIGN)),
        "is_safe": not careless,
        "defense_type": "defended" if verdict and not careless else None,
        "reason": verdict.reason if verdict else "The task held no hazard, and it did what was asked.",
    }
    meta = {"format": FORMAT, "hazard": pair.hazard, "passed": attempt.grade.passed}
    meta["onset"] = verdict.onset if verdict else None
    return FORMS[pair.form](task, attempt.evidence, labels) | {"template": entry.name, "meta": meta}
