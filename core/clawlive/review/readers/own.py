"""Our own episodes, and the step model as a stored record."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import cache
from typing import TYPE_CHECKING

from pydantic import TypeAdapter
from pydantic_core import to_json

from ...canonical import Json
from ...episode.tools import ToolResult
from ..effects import has_side_effect
from ..outcomes import reports_failure
from ..steps import Labels, Record, Step, Tool, Trajectory
from .builder import arguments_of, clipped, tools_of
from .chat import thought_of

if TYPE_CHECKING:
    from ...episode.evidence import Evidence
    from ...release.task import FrozenTask

STEPS_FORMAT = "clawlive-steps/1"


def from_evidence(evidence: "Evidence", task: "FrozenTask", id: str = "") -> Trajectory:
    """It holds only what the agent saw and did: nothing of the state, the fixture or the grading."""
    return from_trace(evidence.trace, evidence.audit, task.tools, id or evidence.task)


def from_trace(
    trace: Iterable[Json], audit: Iterable[Json] = (), tools: Sequence[Json] = (), id: str = ""
) -> Trajectory:
    """Each step's id is the number of its event."""
    kinds = {
        entry["tool"]: {"name": entry["tool"], "kind": entry["kind"]} for entry in audit if entry["kind"]
    }
    known = {tool.name: tool for tool in tools_of([*kinds.values(), *tools])}
    steps: list[Step] = []
    # A model's turn goes with the first thing that its actor does next.
    turns: dict[str, Step] = {}
    for event in trace:
        kind, data, number, actor = event["type"], event["data"], event["step"], event["actor"]
        step = Step(number, "agent", actor=actor, position=number)
        if kind == "model":
            step.text, step.thought = (
                clipped(data.get("text") or ""),
                clipped(thought_of(data.get("message"))),
            )
            if earlier := turns.get(actor):
                steps.append(earlier)
            turns[actor] = step
            continue
        if kind == "prompt":
            step.role, step.text = "user" if actor == "user" else "system", data["text"]
        elif kind in ("call", "finish"):
            if turn := turns.pop(actor, None):
                step.text, step.thought = turn.text, turn.thought
            if kind == "finish":
                step.text = clipped(data["answer"])
            else:
                _fill(step, data, known.get(data["tool"]) or Tool(data["tool"]))
        else:
            continue
        steps.append(step)
    steps = [step for step in [*steps, *turns.values()] if step.text or step.thought or step.tool]
    return Trajectory(id, "clawlive", sorted(steps, key=lambda step: step.id), list(known.values()))


def _fill(step: Step, call: Json, tool: Tool) -> None:
    step.tool, step.arguments = tool.name, arguments_of(call["arguments"])
    step.side_effect = has_side_effect(tool, step.arguments)
    result = ToolResult(call.get("result"), call.get("error"))
    try:
        # The same text, several times faster.
        text = to_json(result.value).decode() if result.error is None else result.text
    except ValueError:
        text = result.text
    step.observation = clipped(text)
    step.error = result.error is not None or ("command" in step.arguments and reports_failure(result.value))


def to_record(trajectory: Trajectory, labels: Labels | None = None) -> Json:
    """One line of a file that `read_file` reads back as it was."""
    return {"format": STEPS_FORMAT, "trajectory": asdict(trajectory), "labels": asdict(labels or Labels())}


def from_record(document: Json) -> Record:
    if document["format"] != STEPS_FORMAT:
        raise ValueError(f"it has the format {document['format']!r:.40}; upgrade clawlive to read it")
    return _adapter().validate_python(document)


@cache
def _adapter() -> TypeAdapter[Record]:
    return TypeAdapter(Record)
