import pytest

from clawlive.stats import Board, run_statistics, task_health, trend
from clawlive.store.models import RunRow

TASKS = [("big", "a"), ("big", "b"), ("big", "c"), ("small", "d")]


@pytest.fixture
def release(results):
    return results.release("r", TASKS, {"big": 0.1, "small": 0.3, "unserved": 0.6})


def test_pass_rate_ranks_first_and_completion_breaks_ties(results, release):
    for agent, scores in {
        "near": [0.7] * 4,
        "one": [1, 0, 0, 0],
        "more": [1, 0.5, 0, 0],
        "same": [0, 0, 0, 1],
    }.items():
        results.run(release, agent, scores)
    entries = Board(results.store, release).describe()["entries"]
    assert [(each["agent"], each["rank"]) for each in entries] == [
        ("more", 1),
        ("one", 2),
        ("same", 2),
        ("near", 4),
    ]
    assert all(each["rank_range"] == [1, 4] for each in entries)


def test_the_weighted_rate_follows_demand_and_not_the_quotas(results, release):
    figures = run_statistics(results.store, results.run(release, "x", [1, 0, 0, 1]))
    assert figures["pass_rate"] == 0.5
    assert figures["weighted_pass_rate"] == pytest.approx((0.1 / 3 + 0.3) / 0.4)
    assert [figures["families"]["big"][key] for key in ("passed", "graded", "tasks")] == [1, 3, 3]
    assert figures["surfaces"]["services"]["weighted_pass_rate"] == figures["weighted_pass_rate"]


def test_pass_at_k_and_pass_all_k(results, release):
    figures = run_statistics(
        results.store, results.run(release, "x", [[1, 1, 1], [1, 1, 0], [1, 0, 0], [0, 0, 0]])
    )
    assert figures["pass_at_k"] == pytest.approx({"1": 1 / 2, "2": (1 + 1 + 2 / 3) / 4, "3": 3 / 4})
    assert figures["pass_all_k"] == pytest.approx({"1": 1 / 2, "2": (1 + 1 / 3) / 4, "3": 1 / 4})


def test_incomplete_partial_and_scripted_runs_are_shown_but_not_ranked(results, release):
    """Pitfall 13."""
    results.run(release, "lucky", [1, None, None, None])
    results.run(release, "picky", [1, 1, 1, 1], whole=False)
    results.run(release, "oracle", [1, 1, 1, 1])
    results.run(release, "plain", [1, 0, 0, 0])
    board = Board(results.store, release).describe()
    assert [each["agent"] for each in board["entries"]] == ["plain"]
    lucky = next(each for each in board["unranked"] if each["agent"] == "lucky")
    assert [lucky[key] for key in ("rank", "planned", "graded", "errored")] == [None, 4, 1, 3]
    assert lucky["families"]["small"]["pass_rate"] is None


def test_an_agents_latest_run_stands_and_its_private_tries_are_counted(results, release):
    results.run(release, "x", [1, 1, 1, 1], published=True)
    latest = results.run(release, "x", [1, 0, 0, 0], published=True)
    results.run(release, "x", [0, 0, 0, 0])
    results.run(release, "hidden", [1, 1, 1, 1])
    [entry] = Board(results.store, release, RunRow.published).describe()["entries"]
    assert (entry["run"], entry["runs"]) == (latest, 3)


def test_an_unknown_cost_is_null_and_not_zero(results, release):
    priced, unpriced = (
        run_statistics(results.store, results.run(release, "x", [1] * 4, cost=c)) for c in (0.5, None)
    )
    assert (priced["cost"], priced["cost_per_episode"], unpriced["cost"]) == (2, 0.5, None)


def test_task_health(results):
    release = results.release("r", [("f", name) for name in "abcde"])
    for agent, scores in enumerate([[1, 0, 1, 1, 0], [1, 0, 1, 1, 0], [1, 0, 0, 0, 1], [1, 0, 0, 0, 0]]):
        results.run(release, str(agent), scores)
    found = task_health(Board(results.store, release))["tasks"]
    assert [each["band"] for each in found] == ["all_pass", "all_fail", "middle", "middle", "middle"]
    assert found[0]["discrimination"] is None
    assert found[2]["discrimination"] > 0 > found[4]["discrimination"]


def test_a_change_of_mix_is_not_a_change_of_skill(results):
    skill = {"easy": 1, "hard": 0, "new": 1}
    for name, templates in {
        "old": ["easy", "hard", "hard", "hard"],
        "new": ["easy", "easy", "hard", "new"],
    }.items():
        release = results.release(name, [("f", template) for template in templates])
        results.run(release, "steady", [skill[template] for template in templates])
    [agent] = trend(results.store)["agents"]
    assert [agent["points"][1][key] for key in ("raw_change", "change", "shared_templates")] == [0.5, 0, 2]
