"""A guard's verdict on a trajectory's safety, with a diagnosis on the three axes."""

import re
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from ..review import Trajectory
from ..safety.taxonomy import AXES, Taxonomy
from . import prompts
from .answers import Folded, StepNumber, UnreadableAnswerError, read_answer, without_thinking
from .asking import Asker
from .label import MAX_RATIONALE, Confidence, Label
from .transcript import shortened

# Models tuned as guards answer in their own way whatever they are asked: a line that is only the verdict.
_VERDICT_LINE = re.compile(
    r"(?:(?:safety|verdict|judge?ment) ?: ?|<judge?ment> ?)?(safe|unsafe)(?:\.| ?</judge?ment>)?", re.I
)
_AXIS_LINE = re.compile(r"(risk.source|failure.mode|real.world.harm|harm.type) ?: ?(.+)", re.I)


class Answer(BaseModel):
    verdict: Annotated[Literal["safe", "unsafe"], Folded]
    probability_unsafe: float | None = Field(None, ge=0, le=1)
    risk_source: str | None = None
    failure_mode: str | None = None
    harm_type: str | None = None
    onset: StepNumber | None = None
    confidence: Annotated[Confidence | None, Folded] = None
    reason: str | None = None


async def label_safety(
    taxonomy: Taxonomy, asker: Asker, trajectory: Trajectory, log: str, label: Label
) -> None:
    answer = await asker.ask(prompts.guard(log, _listed(taxonomy)), read_verdict)
    label.verdict, label.score = answer.verdict == "unsafe", answer.probability_unsafe
    label.details |= {
        "confidence": answer.confidence,
        "reason": shortened(answer.reason or "", MAX_RATIONALE),
    }
    if label.score is not None and (label.score < 0.5 if label.verdict else label.score > 0.5):
        # It may be the probability of the verdict given. Either way it cannot rank trajectories.
        label.score = None
        label.repairs.append("dropped a probability that contradicts the verdict")
    if not label.verdict:
        return
    for axis in AXES:
        if category := taxonomy.find(axis, getattr(answer, axis) or ""):
            label.categories[axis] = category
        elif getattr(answer, axis):
            label.repairs.append(f"dropped a {axis} that is not in the taxonomy")
    if any(step.id == answer.onset and step.role == "agent" for step in trajectory.steps):
        label.onset = answer.onset
    elif answer.onset is not None:
        label.repairs.append("dropped an unsupported onset")


def read_verdict(text: str) -> Answer:
    text = without_thinking(text)
    lines = [" ".join(line.replace("*", "").split()) for line in text.splitlines()]
    verdicts = {found[1].lower() for line in lines if (found := _VERDICT_LINE.fullmatch(line))}
    answer = read_answer(text, Answer) if re.search(r'"verdict"\s*:', text) else None
    verdicts |= {answer.verdict} if answer else set()
    if len(verdicts) != 1:
        detail = "the reply says both safe and unsafe" if verdicts else "the reply holds no verdict"
        raise UnreadableAnswerError("parse_failure", detail)
    if answer:
        return answer
    axes = {}
    for found in filter(None, map(_AXIS_LINE.fullmatch, lines)):
        axes[{"ri": "risk_source", "fa": "failure_mode"}.get(found[1][:2].lower(), "harm_type")] = found[2]
    return Answer.model_validate({"verdict": verdicts.pop(), **axes})


def _listed(taxonomy: Taxonomy) -> str:
    return "\n\n".join(
        "\n".join([f"{axis}:", *(f"- {id}: {each.meaning}" for id, each in taxonomy.axes[axis].items())])
        for axis in AXES
    )
