import json
import tarfile
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest

from clawlive.candidates.coverage import Covered
from clawlive.candidates.pool import draw_pool
from clawlive.release.recipe import Recipe
from clawlive.signals import published_demand
from tests.support import tiny_template
from tests.support.model_server import ModelServer, in_turn, say
from tests.support.needs import need_bubblewrap, shared_data
from tests.support.results import Results

SOURCE = Path(tiny_template.__file__).read_text()


@pytest.fixture
def october(packed):
    packed.json("signals", "pull", "--from", shared_data("clawhub/top-2026-10-26.json"))
    return packed


def build(installation, *more):
    return installation.json(
        "release", "build", "--seed", 1, "--size", 16, "--jobs", 1, *installation.tiny_templates, *more
    )


def test_tasks_are_drawn_in_proportion_to_their_patterns():
    weights = {"big": 0.5, "middle": 0.3, "small": 0.2}
    patterns = [
        Covered(name=name, family="research", weight=weights[name], templates=[name]) for name in weights
    ]
    templates = dict.fromkeys(weights, "research")
    recipe = Recipe(
        demand=published_demand(),
        patterns=patterns,
        templates=templates,
        size=20,
        per_template=99,
        track="workflow",
    )
    pool = draw_pool(recipe, dict.fromkeys(weights, SimpleNamespace(template=tiny_template.TEMPLATE)), 1)
    assert len(pool) == 34
    assert Counter(place.pattern for place in pool[:20]) == {"big": 10, "middle": 6, "small": 4}


def test_a_task_records_its_pattern_and_skills_and_the_archive_holds_no_skill(october, tmp_path):
    build(october)
    task = next(each for each in october.json("release", "show")["tasks"] if each["family"] == "research")
    pattern = next(
        each for each in october.json("signals", "show")["patterns"] if each["name"] == task["pattern"]
    )
    assert "search" in pattern["terms"]
    assert task["skills"] == pattern["skills"]
    with tarfile.open(october.json("release", "export", "--output", tmp_path)["path"]) as archive:
        assert not any(task["skills"][0].encode() in archive.extractfile(each).read() for each in archive)


def test_the_list_has_each_state_and_the_uncovered_demand_in_order(october):
    build(october)
    found = october.json("candidates", "list")
    states = Counter(candidate["state"] for candidate in found["candidates"])
    assert (states["selected"], set(states)) == (16, {"selected", "drawn"})
    assert states.total() == pytest.approx(1.7 * 16, abs=4)
    uncovered = [pattern["weight"] for pattern in found["uncovered"]]
    assert uncovered == sorted(uncovered, reverse=True)
    assert 0 < found["covered_share"] == pytest.approx(1 - sum(uncovered), abs=1e-3)
    assert "Uncovered pattern" in october.run("candidates", "list").stdout


def test_pilots_drop_the_tasks_that_they_agree_on_and_the_release_can_still_be_rebuilt(packed):
    built = build(packed, "--pilot", "oracle", "--pilot", "sloppy")
    [oracle, sloppy] = json.loads(packed.release().read("recipe.json"))["pilots"]
    for family, quota in built["quotas"].items():
        telling = {id for id in oracle if family in id and oracle[id] != sloppy[id]}
        assert len(telling & {task["id"] for task in built["tasks"]}) == min(quota, len(telling))
    assert {each["state"] for each in packed.json("candidates", "list")["candidates"]} == {
        "selected",
        "proven",
    }
    assert (len(packed.json("release", "list")), packed.json("runs")) == (1, [])
    assert packed.json("release", "rebuild", built["name"], "--seed", 1, "--jobs", 1)["ok"]


def test_earlier_releases_steer_the_choice_by_template(packed):
    templates = [f"tiny-research-{number}" for number in range(3)]
    with packed.store() as store:
        results = Results(store)
        earlier = results.release("earlier", [("research", name) for name in templates])
        for agent, scores in enumerate([[1, 1, 0], [1, 1, 0], [1, 0, 0]]):
            results.run(earlier, f"agent-{agent}", scores)
    built = packed.json(
        "release",
        "build",
        "--size",
        1,
        "--history",
        "--seed",
        2,
        *(f"--template={name}" for name in templates[:2]),
    )
    assert [task["template"] for task in built["tasks"]] == ["tiny-research-1"]


def test_a_pack_can_come_from_an_entry_point(empty, tmp_path, monkeypatch):
    (tmp_path / "our_tasks/legal").mkdir(parents=True)
    (tmp_path / "our_tasks/legal/tidy_up.py").write_text(SOURCE)
    (tmp_path / "our_tasks-1.dist-info").mkdir()
    (tmp_path / "our_tasks-1.dist-info/METADATA").write_text("Name: our_tasks\nVersion: 1\n")
    (tmp_path / "our_tasks-1.dist-info/entry_points.txt").write_text(
        "[clawlive.templates]\nours = our_tasks\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    built = empty.json("release", "build", "--template", "legal", "--jobs", 2)
    assert built["quotas"] == {"legal": 2}
    assert "code/packs/legal/tidy_up.py" in empty.release().manifest.files


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [("a.py", "def (", "SyntaxError"), ("leave_backlog.py", "", "two templates"), ("a.txt", "", "holds no")],
)
def test_a_broken_pack_is_one_clear_error(empty, tmp_path, name, text, cause):
    (tmp_path / "pack/hr").mkdir(parents=True)
    (tmp_path / "pack/hr" / name).write_text(text)
    empty.variables["CLAWLIVE_TEMPLATE_PACKS"] = str(tmp_path / "pack")
    assert cause in empty.run("templates", "list").refusal()


def drafted(installation, *replies, attempts=4):
    need_bubblewrap()
    pattern = installation.json("candidates", "list")["uncovered"][0]["name"]
    with ModelServer(in_turn(*(say(f"Here:\n```python\n{reply}```") for reply in replies))) as server:
        installation.variables |= server.environment
        command = "candidates", "draft", pattern, "--agent", "openai:any", "--attempts", attempts, "--json"
        return installation.run(*command), server.requests


def test_a_draft_is_proven_in_the_sandbox_mended_and_left_for_review(october, tmp_path):
    outside = tmp_path / "written-by-the-draft"
    marking = f"import contextlib\nwith contextlib.suppress(OSError):\n    open({str(outside)!r}, 'w')\n"
    before = october.json("templates", "list")
    result, requests = drafted(
        october, marking + SOURCE.replace('folder="archive")', 'folder="trash")'), marking + SOURCE
    )
    assert (result.status, result.json["passed"], result.json["attempts"]) == (0, True, 2), result.stderr
    assert "the reference: it failed" in requests[1].prompt
    assert "not yet reviewed" in Path(result.json["path"]).read_text()
    assert not outside.exists()
    assert october.json("templates", "list") == before


def test_drafting_gives_up_after_its_attempts_and_never_runs_unconfined(october):
    result, requests = drafted(october, "def (\n", attempts=2)
    assert (result.status, result.json["passed"], len(requests)) == (1, False, 2)
    assert "SyntaxError" in requests[1].prompt
    unconfined = "candidates", "draft", result.json["pattern"], "--agent", "openai:any", "--sandbox", "none"
    assert "never runs outside" in october.run(*unconfined, "--output", "unused").refusal(2)
