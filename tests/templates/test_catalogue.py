from collections import Counter

import pytest

from clawlive.signals import published_demand
from clawlive_fixtures.catalogue import catalogue
from clawlive_fixtures.draw import Draw
from clawlive_fixtures.templates._letters import FILING
from clawlive_fixtures.world.names import _PEOPLE
from clawlive_graders.evidence import Change
from tools import write_catalogue


@pytest.fixture(scope="module")
def drawn():
    return {name: Draw(entry.template, 1).task for name, entry in catalogue().items()}


def test_the_library_is_broad(drawn):
    entries, tasks = list(catalogue().values()), drawn.values()
    families, surfaces = Counter(e.family for e in entries), Counter(e.template.surface for e in entries)
    assert len(entries) >= 72
    assert all(families[family] >= 3 for family in published_demand().families)
    assert sum(len(task.services) >= 3 for task in tasks) >= 20
    assert surfaces["both"] >= 8
    kinds = [{type(check).__name__ for check in task.checks if not check.guard} for task in tasks]
    assert sum("Command" in each for each in kinds) >= 18
    assert sum(bool(each - {"Answer", "Called"}) for each in kinds) >= 0.8 * len(entries)


def test_mail_may_be_labelled_and_archived_but_not_thrown_away_unless_filing_is_the_work(drawn):
    strict = [name for name, task in drawn.items() if "mail" in task.services and FILING not in task.allowed]
    assert strict == ["inbox-triage"]
    moves = {
        folder: Change("mail.messages", "M-1", {"folder": "inbox"}, {"folder": folder, "labels": ["seen"]})
        for folder in ("inbox", "archive", "trash")
    }
    assert [folder for folder, move in moves.items() if FILING.covers(move)] == ["inbox", "archive"]


def test_the_catalogue_page_is_current():
    assert write_catalogue.PAGE.read_text(encoding="utf-8") == write_catalogue.page()


def test_no_full_name_is_the_start_of_another():
    names = [name for _, family_names in _PEOPLE for name in family_names.split()]
    assert [(one, other) for one in names for other in names if one != other and other.startswith(one)] == []


def test_a_new_template_passes_its_proofs(empty, tmp_path):
    new = "templates", "new", "my-first", "--family", "support", "--pack", tmp_path / "ours"
    empty.variables["CLAWLIVE_TEMPLATE_PACKS"] = empty.json(*new)["pack"]
    assert empty.json("templates", "check", "my-first", "--jobs", 1)["ok"]
    assert "already a template" in empty.run(*new).refusal()
