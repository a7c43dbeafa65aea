"""Programs written against a released version still work, and what it stored still opens whole."""

import shutil

import pytest

from clawlive import __version__
from tests.compatibility import interfaces, kept

versions = pytest.mark.parametrize("version", kept.VERSIONS)


def test_this_version_is_kept():
    assert __version__ in kept.VERSIONS, "run python -m tests.compatibility.kept"


@versions
def test_no_route_or_field_has_gone(version, empty):
    with empty.store() as store:
        assert list(interfaces.broken_routes(kept.read(version, "openapi"), interfaces.routes(store))) == []


@versions
def test_no_command_or_flag_has_gone(version):
    assert list(interfaces.broken_calls(kept.read(version, "commands"), interfaces.commands())) == []


@versions
def test_no_public_name_or_argument_has_gone(version):
    assert list(interfaces.broken_calls(kept.read(version, "python"), interfaces.python_names())) == []


@versions
def test_a_template_of_that_version_passes_its_proofs(version, empty, tmp_path):
    (tmp_path / "pack/support").mkdir(parents=True)
    shutil.copy(kept.FOLDER / version / "template.txt", tmp_path / "pack/support/kept.py")
    empty.variables["CLAWLIVE_TEMPLATE_PACKS"] = str(tmp_path / "pack")
    [checked] = empty.json("templates", "check", "kept", "--seeds", 1)["templates"]
    assert checked["ok"] and checked["proofs"] > 5


@versions
def test_its_database_and_store_give_the_same_answers(version, tmp_path):
    installation = kept.unpack(version, tmp_path)
    for each in kept.read(version, "answers"):
        now = kept.ask(installation, each["command"])
        assert list(interfaces.lost(each["answer"], now)) == [], each["command"]


@versions
def test_its_evidence_earns_the_same_scores_and_its_releases_still_run(version, tmp_path):
    installation = kept.unpack(version, tmp_path)
    runs = [each["answer"] for each in kept.read(version, "answers") if each["command"][0] == "report"]
    for run in runs:
        again = installation.json("regrade", run["id"])
        assert [each["score"] for each in again["episodes"]] == [each["score"] for each in run["episodes"]]
    for name in sorted({run["release"] for run in runs}):
        assert installation.json("run", "--agent", "oracle", "--release", name)["pass_rate"] == 1
