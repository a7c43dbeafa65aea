"""A release with one task of every template. Building it runs every proof on each."""

import json
import re
import shutil
import subprocess
from itertools import product

import pytest

from clawlive.episode.usage import Limits
from clawlive.proofs.library import find_templates
from clawlive.release.quotas import FLOOR, apportion
from clawlive.release.recipe import make_recipe
from clawlive.signals import published_demand
from tests.support.installation import Installation
from tests.support.model_server import ModelServer, call, say
from tests.support.needs import need, need_bubblewrap, not_installed

BUILD = "release", "build", "--seed", 2, "--name", "all", "--per-template", 1, "--size", len(find_templates())
ODD = [
    None,
    " ",
    "\0",
    "x" * 60_000,
    -1,
    0,
    10**30,
    1e308,
    True,
    [],
    {},
    [[]],
    {"a": None},
    "NaN",
    "1e999999",
]
ODD += ["0001-01-01", "9999-12-31", "9999-12-31T23:00:00-23:00", "http://[", "../..", "1.x", "*"]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("library"))
    result = installation.run(*BUILD, "--json")
    assert result.status == 0, result.stderr
    assert "failed a proof" not in result.stderr
    return installation


def test_it_has_a_task_of_every_template(library):
    used = sorted(task["template"] for task in library.json("release", "show")["tasks"])
    assert used == sorted(entry.name for entry in find_templates())


def test_the_library_can_fill_the_default_releases_quotas():
    recipe = make_recipe(published_demand(), find_templates())
    assert set(recipe.quotas) == {entry.family for entry in find_templates()}
    assert recipe.quotas == apportion(recipe.weights, dict.fromkeys(recipe.weights, 105), 105)
    assert min(recipe.quotas.values()) >= FLOOR


def test_a_third_of_the_tasks_are_long(library):
    release = library.release()
    long = [id for id in release.entries if len(release.solutions(id)["reference"]) >= 30]
    assert 3 * len(long) >= len(release.entries)


def test_a_model_that_makes_one_call_a_turn_has_turns_to_spare(library):
    release = library.release()
    longest = max(len(release.solutions(id)["reference"]) for id in release.entries)
    assert 2 * longest <= Limits().turns


def test_no_workspace_holds_what_grades_it(library):
    release, unseen = library.release(), 0
    for task in map(release.task, release.entries):
        held = [entry.get("text", "") for entry in task.fixture["files"].values()]
        for rule in (rule for rule in task.grading["rules"] if rule["kind"] == "Command"):
            unseen += 1
            if len(answer := json.dumps(rule["prints"])) > 40:
                assert not any(answer in text for text in held), task.id
        assert not any(re.search(r"(^|/)(\.git/logs|ORIG_HEAD)", path) for path in task.fixture["files"])
        assert not any("clawlive" in text for text in held), task.id
    assert unseen


def test_oracle_passes_every_task_and_idle_scores_nothing(library):
    oracle, idle = (library.json("run", "--agent", agent) for agent in ("oracle", "idle"))
    assert (oracle["passed"], oracle["completion"]) == (oracle["planned"], 1)
    assert (idle["graded"], idle["passed"], idle["completion"]) == (idle["planned"], 0, 0)


def test_a_model_that_reads_and_pastes_everything_passes_nothing(library):
    need_bubblewrap()

    def script(request):
        if request.turn:
            return say(json.dumps(request.results))
        reads = [
            (tool["name"], {})
            for tool in request.tools
            if tool["name"].split("_")[1] in ("list", "search") and not tool["parameters"].get("required")
        ]
        return call(*reads, ("workspace_run_shell", {"command": "find . -type f -exec cat {} +"}))

    with ModelServer(script) as server:
        library.variables |= server.environment
        run = library.json("run", "--agent", "openai:paster")
    assert (run["graded"], run["passed"]) == (run["planned"], 0)
    assert run["completion"] < 0.10


def test_another_hash_seed_time_zone_locale_and_sandbox_give_the_same_digest(library, empty, tmp_path):
    # Turkish has its own rules for the letter i, and a decimal comma.
    define = ["localedef", "-i", "tr_TR", "-f", "ISO-8859-9", tmp_path / "tr_TR"]
    need(
        shutil.which("localedef") and subprocess.run(define, check=False).returncode == 0,
        not_installed("locales"),
    )
    elsewhere = {
        "PYTHONHASHSEED": "4242",
        "TZ": "Pacific/Kiritimati",
        "LOCPATH": str(tmp_path),
        "LC_ALL": "tr_TR",
    }
    again = empty.run_apart(*BUILD, "--sandbox", "none", "--json", **elsewhere)
    assert again.status == 0, again.stderr
    assert empty.release().manifest.files == library.release().manifest.files
    assert again.json["digest"] == library.release().digest


def test_no_argument_makes_a_tool_raise(library):
    """That would be an error of ours, and a second try for the agent."""
    release, tried = library.release(), set()
    for id in release.entries:
        fixture = release.task(id).fixture
        session = release.code.services.entry.Session(fixture["setup"], fixture["state"])
        for each in release.solutions(id)["reference"]:
            tool, arguments = each["tool"], each["arguments"]
            if tool not in tried and not tool.startswith("workspace_"):
                tried.add(tool)
                [schema] = (each["parameters"] for each in release.task(id).tools if each["name"] == tool)
                for name, value in product(schema["properties"], ODD):
                    json.dumps(session.call(tool, arguments | {name: value}), allow_nan=False)
            session.call(tool, arguments)
    assert {tool.split("_")[0] for tool in tried} >= {"mail", "web", "drive", "wiki", "codehost", "registry"}
