"""How a round is judged, and that the proofs notice a scenario that does not test what it claims."""

import json
from dataclasses import replace

import pytest

from clawlive.episode.grading import grade
from clawlive.team.building.proving import freeze, prove
from clawlive.team.playing import record
from clawlive_fixtures.team import Template
from clawlive_fixtures.team.draw import Draw
from clawlive_fixtures.team.scenarios.business import sealed_tender
from clawlive_fixtures.team.scenarios.law import lease_arrears as lease
from clawlive_graders.matching import matches

FILES = ["data/a.md", "data/b.md", "data/c.md"]


def play(parts, script, **how):
    """Two rounds, the second to be handed out as `how` says. Gives its misses, and the trace."""

    def build(case):
        case.closed(data="Notes")
        case.put("data/key.json", '{"total": 4417}')
        for path in FILES:
            case.put(path, "text")
        case.ask("First?", {"total": ("the total", 9023)}, needs=[])
        case.ask("Second?", {"total": ("the total", 4417)}, needs=[], **how)

    def manage(manager):
        def run(session, *paths, **options):
            prompt = "\n".join(f"Read {json.dumps({'file_path': f'/workspace/{path}'})}" for path in paths)
            more = {"subagent_id": "sub-1", "description": "Read", "prompt": prompt or "Recall {}"}
            manager.call("RunSubagent", session_id=session, **more, **options)

        grant = {"model_key": "llm", "tools": ["Read"], "accessible_paths": ["/workspace/data"]}
        manager.call("CreateSubagent", name="reader", system_prompt="Read.", **grant)
        run("old", FILES[0])
        manager.finish()
        manager.call("Write", file_path="/workspace/answers/2.json", content='{"total": "4,417", "why": "x"}')
        script(run, manager)
        manager.wait()

    task = freeze("two", Draw(Template(summary="", build=build, solve=[dict, dict]), 1))
    evidence = record(task, *parts, manage)[1]
    checks = grade(parts[0].graders, task, evidence).checks
    assert [check["passed"] for check in checks] == [
        e["data"]["passed"] for e in evidence.trace if e["type"] == "check"
    ]
    return [miss["what"] for miss in checks[1]["misses"]], evidence


BACKGROUND = {"run_in_background": True}
TOGETHER, FOLLOW_UP, FRESH = {"together": FILES}, {"follow_up": FILES[0]}, {"fresh": FILES[0]}


@pytest.mark.parametrize(
    ("how", "runs", "passes"),
    [
        (TOGETHER, [("a", [0], BACKGROUND), ("b", [1], BACKGROUND), ("c", [2], {})], True),
        (TOGETHER, [("a", [0], BACKGROUND), ("b", [1], {}), ("c", [2], {})], False),
        (TOGETHER, [("a", [0, 1], BACKGROUND), ("b", [2], BACKGROUND), ("c", [2], BACKGROUND)], False),
        (FOLLOW_UP, [("old", [], {})], True),
        (FOLLOW_UP, [("new", [0], {})], False),
        ({"follow_up": FILES[1]}, [("new", [1], {})], True),
        (FRESH, [("new", [], {}), ("new", [0], {})], True),
        (FRESH, [("old", [0], {}), ("new", [1], {})], False),
    ],
)
def test_a_right_answer_passes_only_if_the_work_was_handed_out_as_asked(parts, how, runs, passes):
    def script(run, _):
        for session, numbers, options in runs:
            run(session, *(FILES[number] for number in numbers), **options)

    assert play(parts, script, **how)[0] == ([] if passes else ["Scheduling"])


@pytest.mark.parametrize(
    "command",
    [
        "ln -sf ../data/key.json answers/2.json",
        "echo 4417 > answers/2.json",
        "echo '{\"total\": [4417, 9023]}' > answers/2.json",
        "printf '\\377\\000{' > answers/2.json",
        "rm answers/2.json; mkdir answers/2.json",
    ],
)
def test_what_is_not_an_answer_fails(parts, command):
    misses, _ = play(parts, lambda _, manager: manager.call("Bash", command=command, description="Spoil it"))
    assert misses and all(miss.startswith("The answer is right") for miss in misses)


def test_nothing_that_a_manager_is_told_after_failing_holds_an_answer(parts):
    _, evidence = play(parts, lambda *_: None)
    told = " ".join(event["data"]["text"] for event in evidence.trace if event["type"] == "prompt")
    assert "Round 1 failed" in told
    assert "9023" not in told and "4417" not in told


def test_a_round_that_was_never_finished_fails(parts):
    draw = Draw(lease.TEMPLATE, 1)
    assert not parts[0].graders.entry.round_passed(draw.grading, 1, {"trace": [], "commands": {}})


def problems(parts, draw):
    return {each.solution: each.problem for each in prove("x", draw, *parts).proofs if each.problem}


def test_the_proofs_refuse_a_wrong_key(parts):
    draw = Draw(lease.TEMPLATE, 1)
    draw.rounds[5] = replace(draw.rounds[5], answer={"claim": ("the sum", 1)})
    assert problems(parts, draw)["the reference"].startswith("Round 6 failed on The answer is right")


def test_the_proofs_refuse_an_update_a_decoy_and_a_check_that_change_nothing(parts):
    draw = Draw(lease.TEMPLATE, 1)
    draw.rounds[2].arrivals[lease.LEASE] = draw.rounds[0].arrivals[lease.LEASE]
    draw.case.decoys[0] = replace(draw.case.decoys[0], says={"ticks": {"Email": True}})
    (probe,) = draw.rounds[4].probes
    draw.rounds[4] = replace(draw.rounds[4], probes=[probe.model_copy(update={"run": "echo 1", "prints": 1})])
    assert problems(parts, draw) == {
        "ignores each update": "Round 3 did not fail on 'The answer is right'",
        "trusts each decoy": "Round 1 did not fail on 'The answer is right'",
        "schedules as it likes and edits nothing": "Round 5 did not fail on 'The program is mended'",
    }


def test_a_contracts_years_must_be_in_their_order():
    contract = Draw(sealed_tender.TEMPLATE, 1).grading["rules"][-1]["probes"][-1]["prints"]
    [units] = contract["units_by_year"].values()
    assert matches(contract, contract | {"units_by_year": units})
    assert not matches(contract, contract | {"units_by_year": units[1:] + units[:1]})
