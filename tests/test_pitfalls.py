"""Twenty faults that people have reported in other agent benchmarks, and the tests that rule each out here.

Tests elsewhere cite them by their number.
"""

import ast

import pytest

from tests.support.needs import REPOSITORY

# The report's path on GitHub, and what it was, then the tests as FILE::START OF THE NAME.
PITFALLS = {
    1: (
        "dbt-labs/ade-bench/issues/7: doing nothing passed",
        "graders/test_scoring::pitfall_1 templates/test_library::oracle_passes_every_task_and_idle",
    ),
    2: (
        "sierra-research/tau2-bench/issues/384: a check with nothing in it",
        "graders/test_scoring::pitfall_2",
    ),
    3: (
        "sierra-research/tau2-bench/issues/320: a skipped hand-off was rewarded",
        "graders/test_calls::pitfall_3 templates/test_proofs::a_fault_is_found",
    ),
    4: (
        "THUDM/AgentBench/issues/234: answers were run as code",
        "graders/test_answers::pitfall_4 graders/test_files::pitfall_4",
    ),
    5: ("sierra-research/tau2-bench/pull/518: the order of a list counted", "graders/test_state::pitfall_5"),
    6: (
        "sierra-research/tau2-bench/issues/316: a wrong reference failed right work",
        "release/test_frozen_code::the_current_graders stats/test_board::task_health",
    ),
    7: (
        "UKGovernmentBEIS/inspect_ai/issues/4026: an unreadable judge failed the agent",
        "graders/test_rubric::pitfall_7 runs/test_judge::a_judge_that_fails",
    ),
    8: (
        "SWE-bench/SWE-bench/issues/465: the fix was in git's history",
        "artefacts/test_git::what_no_reference_reaches templates/test_library::no_workspace_holds "
        "sandbox/test_isolation::loopback_is_the_only_network",
    ),
    9: (
        "OpenHands/software-agent-sdk/issues/2629: keys in published logs",
        "providers/test_keys::pitfall_9 runs/test_model_runs::a_planted_key",
    ),
    10: (
        "ByteDance-Seed/DAComp/issues/6: answers depended on the day",
        "test_pitfalls::nothing_that_makes compatibility/test_published::oracle_passes",
    ),
    11: (
        "verl-project/uni-agent/pull/112: reference solutions rotted",
        "refresh/test_refresh::a_kept_release_that_no_longer containers/test_agents::a_run_keeps_its_image",
    ),
    12: (
        "skillberry-ai/cap-evolve/issues/306: an outage scored 0",
        "providers/test_failures::pitfall_12 runs/test_model_runs::a_provider_that_stays_down",
    ),
    13: (
        "sierra-research/tau2-bench/issues/493: errors were dropped",
        "stats/test_board::incomplete_partial",
    ),
    14: (
        "PrimeIntellect-ai/verifiers/pull/1763: bad JSON crashed a trial",
        "providers/test_replies::pitfall_14",
    ),
    15: ("sierra-research/tau2-bench/issues/92: reasoning was dropped", "providers/test_replies::pitfall_15"),
    16: (
        "skillberry-ai/cap-evolve/issues/277: an unknown cost showed as 0",
        "providers/test_prices::pitfall_16 runs/test_judge::a_judge_gives_quality_and_its_own_cost",
    ),
    17: (
        "UKGovernmentBEIS/inspect_ai/pull/4933: a retry lost finished work",
        "runs/test_resume::resume_grades_each_episode_once",
    ),
    18: (
        "trajectoryRL/trajectoryRL/pull/203: orphaned containers filled the disk",
        "sandbox/test_containers::a_sweep_removes containers/test_endings::nothing_is_left_after_kill_9",
    ),
    19: (
        "celery/celery/issues/5935: jobs were delivered again",
        "runs/test_leases::a_stale_holder worker/test_faults::each_message_is_delivered_twice",
    ),
    20: (
        "Cloud-CV/EvalAI/issues/4798: a submission waited with no word",
        "api/test_runs::a_run_that_waits api/test_runs::events_tell_the_wait "
        "worker/test_faults::redis_is_restarted",
    ),
}
CLOCKS = {"datetime.now", "datetime.utcnow", "datetime.today", "date.today", "time.time", "time.monotonic"}


@pytest.mark.parametrize("number", range(1, 21))
def test_its_tests_are_still_there(number):
    for file, name in (each.split("::") for each in PITFALLS[number][1].split()):
        assert f"def test_{name}" in (REPOSITORY / "tests" / f"{file}.py").read_text(encoding="utf-8")


def test_nothing_that_makes_serves_or_grades_a_task_reads_the_clock():
    sources = [
        path for folder in ("services", "graders", "fixtures") for path in (REPOSITORY / folder).rglob("*.py")
    ]
    assert len(sources) > 100
    for path in sources:
        # Calls only: the programs that templates plant are text.
        calls = (node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call))
        named = {".".join(ast.unparse(call.func).split(".")[-2:]) for call in calls}
        assert not named & CLOCKS, path
