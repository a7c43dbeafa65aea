"""Measure detectors on the same rows, none of which any of them was trained on."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict

from ..canonical import Json
from ..decoding import expanded
from ..errors import ClawliveError, UsageError
from ..labelling.label import Target
from ..labelling.options import Options
from ..review import Record
from . import saved
from .base import Detector, Progress, quietly
from .builtin import Judge, Rules
from .metrics import flag_everything, measure
from .sets import Example, Group, choose_target, examples_of, groups_of, sample

FORMAT = 1


def evaluate(
    records: Sequence[Record],
    specs: Sequence[str],
    *,
    target: Target | None = None,
    unseen: Group | None = None,
    limit: int | None = None,
    seed: int = 1,
    options: Options | None = None,
    progress: Progress = quietly,
    on_prediction: Callable[[Json], None] | None = None,
) -> Json:
    """A spec is `rules`, a model's, or a folder. `unseen` keeps templates or agents that none has met."""
    trained = {spec: saved.load(expanded(spec)) for spec in specs if _is_folder(spec)}
    target = target or choose_target(records, next((each.card.target for each in trained.values()), None))
    detectors = [trained.get(spec) or _untrained(spec, target, options) for spec in dict.fromkeys(specs)]
    examples, left_out = examples_of(records, target, strict=False)
    if unseen:
        if not trained:
            raise UsageError("--unseen goes by what a detector was trained on; name one with --detector")
        met = {name for each in trained.values() for name in getattr(each.card.seen, unseen)}
        kept = [each for each in examples if (name := each.group(unseen)) and name not in met]
        left_out[f"of a known or unnamed {unseen}"] = len(examples) - len(kept)
        examples = kept
    examples = sample(without_trained(examples, list(trained.values()), left_out), limit, seed)
    if not examples:
        counts = ", ".join(f"{count} {cause}" for cause, count in (+left_out).items())
        raise ClawliveError(f"no trajectory is left to measure on ({counts}); give another set")
    return compare(detectors, examples, target, progress, on_prediction) | {"left_out": dict(+left_out)}


def without_trained(
    examples: Sequence[Example], trained: Sequence[saved.Trained], left_out: Counter[str]
) -> list[Example]:
    known = {fingerprint for each in trained for fingerprint in each.card.seen.trajectories}
    kept = [each for each in examples if each.fingerprint not in known]
    left_out["trained on"] += len(examples) - len(kept)
    return kept


def compare(
    detectors: Sequence[Detector],
    examples: Sequence[Example],
    target: Target,
    progress: Progress,
    on_prediction: Callable[[Json], None] | None = None,
) -> Json:
    results = []
    for detector in detectors:
        predictions = detector.predict([each.trajectory for each in examples], progress)
        result = {"detector": detector.name, **measure(examples, predictions, target)}
        result["problems"] = dict(
            Counter(each.problem for each in predictions if each.problem).most_common(5)
        )
        result["notes"] = _notes(detector, examples, target) if isinstance(detector, saved.Trained) else []
        results.append(result | ({"model_review": detector.summary} if isinstance(detector, Judge) else {}))
        for example, prediction in zip(examples, predictions, strict=True):
            if on_prediction:
                row = {"format": FORMAT, "id": example.trajectory.id, "detector": detector.name}
                on_prediction(row | {"label": example.positive, **asdict(prediction)})
    return {
        "format": FORMAT,
        "target": target,
        "trajectories": len(examples),
        "positives": sum(each.positive for each in examples),
        "model_labelled": sum(each.model_labelled for each in examples),
        "repeats": len(examples) - len({each.fingerprint for each in examples}),
        "flag_everything": flag_everything(examples),
        "results": results,
    }


def _notes(detector: saved.Trained, examples: Sequence[Example], target: Target) -> list[str]:
    notes = []
    if shared := set(groups_of(examples, "template")) & set(detector.card.seen.template):
        notes.append(
            f"It was trained on {len(shared)} of these templates, which `eval --unseen template` leaves out."
        )
    if detector.card.target != target:
        notes.append(f"It was trained on the label {detector.card.target}, and is measured on {target}.")
    if detector.stale:
        notes.append(saved.STALE)
    return notes


def _is_folder(spec: str) -> bool:
    return spec != "rules" and not spec.startswith(("openai:", "anthropic:"))


def _untrained(spec: str, target: Target, options: Options | None) -> Detector:
    if spec == "rules":
        return Rules(target)
    from ..labelling.job import Job

    return Judge(Job(spec, target, options or Options()))
