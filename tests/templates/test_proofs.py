"""Each proof can fail: a template with the fault that it looks for is refused by it."""

import os
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest

from clawlive.errors import ClawliveError
from clawlive.proofs.checking import check_templates
from clawlive.proofs.pool import Prover, sandbox_for
from clawlive.release.build import Builder
from clawlive.release.recipe import make_recipe
from clawlive.signals import published_demand
from clawlive.workspace import run_probe
from clawlive_fixtures.authoring import Task, Trap
from clawlive_fixtures.catalogue import Entry
from clawlive_graders import Call, Called, Command, MayCreate, MayEdit, MayUpdate, Unchanged
from tests.support.tiny_template import ARCHIVED, TEMPLATE, TRAPS, plant, solve


def planting(**changes):
    return {"build": lambda world: plant(world, **changes)}


def checks_only_one(task):
    return [task.checks[0].model_copy(update={"records": dict(list(task.checks[0].records.items())[:1])})]


def may_archive(task):
    return [MayUpdate(table="mail.messages", fields=["folder"])]


@pytest.fixture
def entry_for(monkeypatch):
    def entry(template):
        monkeypatch.setitem(sys.modules, "tried", SimpleNamespace(TEMPLATE=template, __spec__=None))
        return Entry("tried", "email-calendar", "tried")

    return entry


@pytest.fixture
def problems(entry_for):
    def check(template, seeds=(1,)):
        [result] = check_templates([entry_for(template)], seeds, Prover(jobs=1))
        return "\n".join(failure["problem"] for failure in result["failures"])

    return check


def test_a_sound_template_has_no_problem(problems):
    assert problems(TEMPLATE) == ""


@pytest.mark.parametrize(
    ("fault", "problem"),
    [
        ({"solve": lambda desk: None}, "the reference: it failed with 0.00"),
        ({"solve": lambda desk: 1 / 0}, "ZeroDivisionError"),
        ({"solve_another_way": solve}, "it writes just what the reference does"),
        ({"solve_another_way": lambda desk: None}, "the second right solution: it failed"),
        ({"traps": [*TRAPS, Trap("idle", "does it right", ARCHIVED)]}, "falls for idle: the check"),
        ({"traps": [*TRAPS, Trap("lost", "is never caught", "Nothing")]}, "no check named 'Nothing'"),
        (planting(allowed=may_archive), "acts on every record: it passed"),
        (planting(allowed=may_archive, checks=checks_only_one), "the reference less call"),
        (planting(allowed=lambda _: [MayCreate(table="mail.messages")]), "a stray change in mail: it passed"),
        (planting(checks=lambda _: []), "at least one check"),
        (planting(brief=lambda _: {"word": "Giraffe"}), "is not in the request"),
        (
            planting(allowed=lambda _: [MayUpdate(table="mail.messages", fields=["label"])]),
            "has no field label",
        ),
        (
            planting(checks=lambda t: [*t.checks, Unchanged(name="x", table="mail.mails", ids=["1"])]),
            "the table",
        ),
        (
            planting(
                allowed=may_archive,
                checks=lambda _: [Called(name="x", call=Call(tool="mail_search_threads"))],
            ),
            "reads everything and pastes it: it passed",
        ),
    ],
)
def test_a_fault_is_found(problems, fault, problem):
    """Pitfalls 1, 2 and 3."""
    assert problem in problems(replace(TEMPLATE, **fault))


def test_an_editable_checker_and_an_answer_that_never_changes_are_found(problems):
    def repair(desk, text="echo 2"):
        if not any(map(desk.falls_for, TRAPS)):
            desk.write("sum.sh", text)

    template = replace(
        TEMPLATE,
        surface="workspace",
        build=lambda world: Task(
            request="Mend sum.sh.",
            files={"sum.sh": "echo 3", "check.sh": "sh sum.sh", "README": "1 + 1"},
            checks=[Command(name=ARCHIVED, run="sh check.sh", prints=2)],
            allowed=[MayEdit(paths=["*.sh"])],
        ),
        solve=repair,
        solve_another_way=lambda desk: repair(desk, "echo $((1 + 1))"),
        tamper=lambda desk: desk.write("check.sh", "echo 2"),
    )
    found = problems(template)
    assert "edits the tests or the checker: it passed" in found
    assert "the reference calls of another seed: it passed" in found


def test_one_answer_for_most_seeds_is_found(problems):
    same = [Called(name=ARCHIVED, call=Call(tool="mail_move_thread"))]
    template = replace(TEMPLATE, **planting(checks=lambda _: same, allowed=may_archive))
    assert "one answer is right on 10 of 10 seeds" in problems(template, seeds=range(10))


def build_one(entry):
    return Builder(make_recipe(published_demand(), [entry], size=1), 1, [entry], Prover(jobs=1)).build()


def test_a_template_that_fails_its_proofs_gives_no_release(entry_for):
    with pytest.raises(
        ClawliveError, match=r"its quota of 1, since 2 candidates failed their proofs \(tried-2"
    ):
        build_one(entry_for(replace(TEMPLATE, solve=lambda desk: None)))


def test_a_candidate_that_fails_gives_way_to_the_next(entry_for):
    draws = []

    def unlucky_at_first(world):
        draws.append(world)
        return plant(world, **({"brief": lambda _: {"word": "Giraffe"}} if len(draws) == 1 else {}))

    built = build_one(entry_for(replace(TEMPLATE, build=unlucky_at_first)))
    assert [(each["id"], each["state"]) for each in built.candidates] == [
        ("tried-1", "rejected"),
        ("tried-2", "selected"),
    ]
    assert "Giraffe" in built.candidates[0]["reason"]
    assert [path for path in built.contents if path.endswith("proofs.json")] == ["tasks/tried-2/proofs.json"]


def test_proofs_run_in_the_sandbox_that_has_the_templates_programs(entry_for, tmp_path, monkeypatch):
    """Bubblewrap comes first, and does not show a program that lies outside /usr."""
    (tmp_path / "rare-program").touch(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/dead")
    prover = Prover(jobs=1)
    template = replace(TEMPLATE, surface="workspace", programs=["rare-program"], tamper=solve)
    prover.require_programs([entry_for(template)])
    [sandbox] = prover.map(lambda _, kind, image: sandbox_for(kind, image), ["an order"])
    assert run_probe(sandbox, {}, {"command": "command -v rare-program", "seconds": 30})["exit_code"] == 0
