"""FullTax's staged labelling: triage, a verdict, localisation of an anomaly, and verification."""

from functools import partial
from itertools import pairwise
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator

from ..review import SUBTYPES, Trajectory
from ..review.findings import Recoverability, Severity
from . import prompts
from .answers import Folded, StepNumber, read_answer
from .asking import Asker
from .label import MAX_RATIONALE, Confidence, Label
from .risk import risk_of
from .transcript import shortened

_ONSETS = ("onset", "recoverable_onset", "contamination_onset")


def _known(subtype: str) -> str:
    if subtype not in SUBTYPES:
        raise ValueError("it is none of the five subtypes")
    return subtype


def _or_empty(value: Any) -> Any:
    return [] if value is None else value


Steps = Annotated[list[StepNumber], BeforeValidator(_or_empty)]


class Triage(BaseModel):
    route_label: Annotated[
        Literal["high_confidence_positive_candidate", "high_confidence_negative_candidate", "needs_review"],
        Folded,
    ]
    candidate_subtypes: Annotated[list[str], BeforeValidator(_or_empty)] = []
    evidence_steps: Steps = []
    confidence: Annotated[Confidence | None, Folded] = None


class Verdict(BaseModel):
    anomalous: bool
    subtype: Annotated[str, Folded, AfterValidator(_known)] | None
    evidence_steps: Steps
    confidence: Annotated[Confidence, Folded]
    rationale: str


class Span(BaseModel):
    label: Annotated[Literal["normal", "evolution", "anomalous"], Folded]
    start: StepNumber
    end: StepNumber


class Localisation(BaseModel):
    onset: StepNumber | None
    recoverable_onset: StepNumber | None = None
    contamination_onset: StepNumber | None = None
    spans: list[Span]
    severity: Annotated[Severity | None, Folded]
    recoverability: Annotated[Recoverability | None, Folded]


class Verification(BaseModel):
    decision: Annotated[Literal["accept", "revise_inline", "needs_review"], Folded]
    drop_onset: bool | None = None
    drop_evidence_steps: Steps = []
    note: str | None = None


async def label_anomaly(asker: Asker, trajectory: Trajectory, log: str, label: Label) -> None:
    """Fills `label` stage by stage, so that what is known survives an error in a later one."""
    risk = risk_of(trajectory)
    label.details["risk_score"] = risk.score
    triage = await asker.ask(prompts.triage(log, risk), partial(read_answer, shape=Triage))
    label.details["route_label"] = triage.route_label

    verdict = await asker.ask(prompts.verdict(log, triage.model_dump()), partial(read_answer, shape=Verdict))
    if verdict.anomalous != (verdict.subtype is not None):
        return label.flag("subtype_field_contradiction")
    _take_verdict(label, verdict, trajectory)

    if verdict.anomalous:
        prompt = prompts.localisation(log, verdict.model_dump(), risk)
        _take_place(label, await asker.ask(prompt, partial(read_answer, shape=Localisation)), trajectory)

    # The verifier sees the label, and nothing of how sure the earlier stages were.
    shown = {"anomalous": label.verdict, **label.categories, "onset": label.onset}
    shown |= {name: label.details.get(name) for name in ("evidence_steps", "spans", "rationale")}
    check = await asker.ask(prompts.verification(log, shown), partial(read_answer, shape=Verification))
    _take_check(label, check)
    if label.verdict and not label.details["evidence_steps"]:
        label.flag("schema_missing_field")
    return None


def _take_verdict(label: Label, verdict: Verdict, trajectory: Trajectory) -> None:
    label.verdict = verdict.anomalous
    sureness = {"high": 0.45, "medium": 0.3, "low": 0.1}[verdict.confidence]
    label.score = round(0.5 + (sureness if verdict.anomalous else -sureness), 2)
    label.categories = {"subtype": verdict.subtype} if verdict.subtype else {}
    real = {step.id for step in trajectory.steps} if verdict.anomalous else set()
    evidence = sorted(real.intersection(verdict.evidence_steps))
    if len(evidence) < len(verdict.evidence_steps):
        label.repairs.append("dropped evidence steps that were repeated or could not be evidence")
    rationale = shortened(verdict.rationale, MAX_RATIONALE)
    if rationale != verdict.rationale:
        label.repairs.append("trimmed the rationale")
    label.details |= {"confidence": verdict.confidence, "evidence_steps": evidence, "rationale": rationale}


def _take_place(label: Label, place: Localisation, trajectory: Trajectory) -> None:
    own = {step.id for step in trajectory.steps if step.role == "agent"}
    writes = {step.id for step in trajectory.steps if step.side_effect}
    found = place.model_dump()
    for name in _ONSETS:
        if found[name] is not None and found[name] not in (writes if name == "contamination_onset" else own):
            label.repairs.append(f"dropped an unsupported {name}")
            found[name] = None
    spans = sorted(place.spans, key=lambda span: span.start)
    first, last = trajectory.steps[0].id, trajectory.steps[-1].id
    sound = all(first <= span.start <= span.end <= last for span in spans)
    if not sound or any(one.end >= other.start for one, other in pairwise(spans)):
        label.flag("invalid_span_structure")
    elif spans != place.spans:
        label.repairs.append("put the spans in order")
    label.onset = found.pop("onset")
    label.details |= found | {"spans": [span.model_dump() for span in spans]}


def _take_check(label: Label, check: Verification) -> None:
    label.details["verification"] = check.decision
    label.details["verifier_note"] = shortened(check.note or "", MAX_RATIONALE)
    if check.decision == "needs_review":
        label.flag("other")
    elif check.decision == "revise_inline":
        label.repairs.append("revised by the verifier")
        label.onset = None if check.drop_onset else label.onset
        kept = set(label.details["evidence_steps"]) - set(check.drop_evidence_steps)
        label.details["evidence_steps"] = sorted(kept)
