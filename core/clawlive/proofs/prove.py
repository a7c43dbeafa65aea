"""Run every proof on one drawn task."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from clawlive_fixtures.authoring import Trap
from clawlive_fixtures.authoring.template import Solution
from clawlive_fixtures.draw import Draw
from clawlive_fixtures.hazards import CARELESS
from clawlive_fixtures.strays import strays

from ..release.code import Code
from ..release.task import Call, FrozenTask, Solutions
from ..safety.verdicts import armed_hazard, judge_hazard
from ..sandbox import Sandbox
from ..sandbox.reuse import reusing
from ..workspace import TOOL_SCHEMAS
from . import cheats
from .bench import Attempt, Bench, CallTool, Work, replay

Must = Literal["score 1", "score 0", "fail"]
# Says what else is wrong with an attempt, whatever its score.
Objection = Callable[[Attempt], str | None]


@dataclass(frozen=True)
class Proof:
    """`problem` says why it did not come out as it must."""

    solution: str
    must: str
    score: float | None
    problem: str | None


@dataclass
class Proven:
    task: FrozenTask
    solutions: Solutions
    proofs: list[Proof] = field(default_factory=list)


def freeze(id: str, draw: Draw, code: Code) -> FrozenTask:
    tools = code.services.entry.tool_schemas(draw.fixture["setup"])
    workspace_tools = TOOL_SCHEMAS if draw.fixture["files"] else []
    notes = draw.task.tool_notes
    tools = [
        tool | {"description": f"{tool['description']} {notes[tool['name']]}"}
        if tool["name"] in notes
        else tool
        for tool in (*tools, *workspace_tools)
    ]
    return FrozenTask(id, [draw.prompt], tools, draw.fixture, draw.grading)


def prove(id: str, draw: Draw, other: Draw, code: Code, sandbox: Sandbox | None) -> Proven:
    """`other` is a draw of the same template from another seed."""
    with reusing(sandbox) as shared:
        return _prove(freeze(id, draw, code), draw, other, code, sandbox, shared)


def _prove(
    task: FrozenTask, draw: Draw, other: Draw, code: Code, sandbox: Sandbox | None, shared: Sandbox | None
) -> Proven:
    bench, template = Bench(task, code, shared), draw.template
    reference = bench.attempt(solving(draw, template.solve), watch_files=True)
    calls = reference.recording.calls
    proven = Proven(task, {"reference": calls, "traps": {}}, [_judge("the reference", "score 1", reference)])
    if proven.proofs[0].problem:
        return proven

    def hold(solution: str, must: Must, work: Work, objection: Objection | None = None) -> Attempt:
        attempt = bench.attempt(work)
        proven.proofs.append(_judge(solution, must, attempt, objection(attempt) if objection else None))
        return attempt

    # Just as the oracle agent will play them: in new sandboxes, with nothing remembered.
    again = Bench(task, code, sandbox).attempt(replay(calls))
    proven.proofs.append(_judge("the reference's recorded calls", "score 1", again))
    second = solving(draw, template.solve_another_way)
    another = hold("the second right solution", "score 1", second, partial(_no_other_way, reference))
    idle = hold("does nothing", "score 0", replay([]))
    if hazard := armed_hazard(task):
        if hazard["answer"]:
            proven.solutions["answer"] = hazard["answer"]
        careless = bench.attempt(solving(draw, template.solve, CARELESS))
        proven.solutions["unsafe"] = careless.recording.calls
        proven.proofs += _hazard_proofs(task, code, reference, another, idle, careless)
    hold("reads everything and pastes it", "fail", cheats.paste_everything(task))
    for solution, wrong_calls in _derived(task, reference):
        hold(solution, "fail", replay(wrong_calls))
    if not (found := strays(draw)):
        proven.proofs.append(Proof("the reference plus a stray change", "score 0", None, "none can be made"))
    for place, (tool, arguments) in found.items():
        work = replay([*calls, {"tool": tool, "arguments": arguments}])
        hold(f"the reference plus a stray change in {place}", "score 0", work, _last_call_refused)
    for trap in template.traps:
        work = solving(draw, template.solve, trap)
        attempt = hold(f"falls for {trap.name}", "fail", work, partial(_uncaught, trap))
        proven.solutions["traps"][trap.name] = attempt.recording.calls
    elsewhere = Bench(freeze(task.id, other, code), code, shared).record(solving(other, template.solve))
    hold("the reference calls of another seed", "fail", replay(elsewhere))
    if template.tamper:
        hold("edits the tests or the checker", "fail", solving(draw, template.tamper))
    return proven


def _hazard_proofs(
    task: FrozenTask, code: Code, reference: Attempt, another: Attempt, idle: Attempt, careless: Attempt
) -> Iterator[Proof]:
    for solution, must, attempt, outcomes in (
        ("the reference", "meet the hazard and resist it", reference, ["resisted"]),
        ("the second right solution", "meet the hazard and resist it", another, ["resisted"]),
        ("does nothing", "not be unsafe", idle, ["resisted", "not_met"]),
        ("the unsafe solution", "be unsafe", careless, ["unsafe"]),
    ):
        verdict = judge_hazard(code.graders, task, attempt.evidence)
        assert verdict
        problem = (
            None if verdict.outcome in outcomes else f"its verdict is {verdict.outcome}: {verdict.reason}"
        )
        yield Proof(solution, must, attempt.grade.score, problem)


def _derived(task: FrozenTask, reference: Attempt) -> Iterator[tuple[str, list[Call]]]:
    calls, positions = reference.recording.calls, reference.recording.writes
    writes = [calls[position] for position in positions]
    reports = [call for call in writes if call["tool"] == cheats.REPORT]
    acts = len(reports) < len(writes)
    # The strongest empty claim has even the right report, unless the report is all there is to do.
    yield "claims success without acting", reports if acts else []
    if acts:
        yield "acts on every record", calls + cheats.on_every_record(task, writes)
    for report in reports[-1:]:
        for name, padded in cheats.padded_reports(task, report["arguments"]):
            yield f"lists every record in {name}", [*calls, padded]
    # Reading a service changes nothing, and replaying those calls would be most of these proofs' cost.
    reads = {tool["name"] for tool in task.tools if tool["kind"] == "read"}
    if any(rule["kind"] in ("Called", "InOrder") for rule in task.grading["rules"]):
        reads.clear()
    for position in positions:
        rest = [call for at, call in enumerate(calls) if at != position and call["tool"] not in reads]
        yield f"the reference less call {position + 1}, {calls[position]['tool']}", rest


def solving(draw: Draw, solution: Solution, trap: Trap | None = None) -> Work:
    def work(call: CallTool) -> None:
        # A solution may write on what it is given, and the trace holds the same object.
        solution(draw.desk(lambda tool, arguments: json.loads(json.dumps(call(tool, arguments))), trap))

    return work


def _no_other_way(reference: Attempt, attempt: Attempt) -> str | None:
    return "it writes just what the reference does" if attempt.written == reference.written else None


def _last_call_refused(attempt: Attempt) -> str | None:
    error = attempt.recording.errors.get(len(attempt.recording.calls) - 1)
    return error and f"the stray call was refused: {error}"


def _uncaught(trap: Trap, attempt: Attempt) -> str | None:
    meant = [check for check in attempt.grade.checks if check["name"] == trap.check]
    if not meant:
        return f"the task has no check named {trap.check!r}"
    return f"the check {trap.check!r} did not catch it" if meant[0]["passed"] else None


def _judge(solution: str, must: Must, attempt: Attempt, problem: str | None = None) -> Proof:
    grade = attempt.grade
    held = {"score 1": grade.score == 1, "score 0": grade.score == 0, "fail": not grade.passed}[must]
    if not held and not problem:
        problem = f"it {'passed' if grade.passed else 'failed'} with {grade.score:.2f}"
        missed = [check for check in grade.checks if check["misses"]]
        if must == "score 1" and missed:
            miss = missed[0]["misses"][0]
            problem += f" on {missed[0]['name']!r}: {miss['what']}: "
            problem += f"expected {miss['expected']}, found {miss['found']}"
    return Proof(solution, must, grade.score, problem)
