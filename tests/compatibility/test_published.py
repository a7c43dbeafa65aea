"""The archives in releases/ never change, and today's code runs every one."""

import json
import tarfile

import pytest

from clawlive.canonical import digest
from clawlive.paths import published_folder
from clawlive.release.public import public_releases
from clawlive.release.seeds import seed_hash
from tests.support.needs import shared_data

# The SHA-256 of each file. Lines are only ever added.
PUBLISHED = {
    "public-2026-10": "16841005b87d96fb9990107badd6f12c81bc327f4fdf91e0c6b1d6be03573c79",
    "public-team-2026-12": "f1ec330fb4366f4d494ad4ee51a78caa65cce60adf537dee6cae115d96d924d2",
}
WORKFLOW, TEAM = "public-2026-10", "public-team-2026-12"
releases = pytest.mark.parametrize("public", public_releases(), ids=lambda each: each.name)


@pytest.fixture
def new(empty):
    empty.variables["CLAWLIVE_PUBLIC_RELEASES"] = "true"
    return empty


def test_every_archive_is_listed_and_is_as_it_was_published():
    archives = {path.name.removesuffix(".tar.gz"): path for path in published_folder().glob("*.tar.gz")}
    assert {name: digest(path.read_bytes()) for name, path in archives.items()} == PUBLISHED
    assert {each.name for each in public_releases()} == set(PUBLISHED)


@releases
def test_oracle_passes_every_task_and_idle_scores_nothing(new, public):
    oracle, idle = (
        new.json("run", "--agent", agent, "--release", public.name) for agent in ("oracle", "idle")
    )
    shown = new.json("release", "show", public.name)
    assert (oracle["passed"], oracle["completion"]) == (len(shown["tasks"]), 1)
    assert (idle["graded"], idle["passed"], idle["completion"]) == (len(shown["tasks"]), 0, 0)
    assert (shown["digest"], shown["seed_hash"]) == (public.digest, seed_hash(int(shown["seed"], 16)))


@releases
def test_it_holds_no_summary_of_a_clawhub_skill(public):
    skills = json.loads(shared_data("clawhub/top-2026-10-26.json").read_bytes())
    with tarfile.open(public.archive) as archive:
        text = b" ".join(archive.extractfile(member).read() for member in archive).decode(errors="replace")
    words = text.split()
    phrases = set(zip(*(words[start:] for start in range(8)), strict=False))
    summaries = [(skill.get("summary") or "").split() for skill in skills]
    assert sum(len(each) > 8 for each in summaries) > 400
    quoted = {tuple(each[at : at + 8]) for each in summaries for at in range(len(each) - 7)} & phrases
    assert quoted == set()


def test_a_new_installation_has_them_and_says_that_their_answers_are_public(new):
    listed = {each["name"]: each for each in new.json("release", "list")}
    assert {name: (len(each["tasks"]), each["public"]) for name, each in listed.items()} == {
        WORKFLOW: (105, True),
        TEAM: (12, True),
    }
    assert listed[WORKFLOW]["demand"]["date"] == "2026-10-26"
    result = new.run("run", "--agent", "idle", "--family", "hr")
    assert f"The answers of {WORKFLOW} are public" in result.stderr
    assert new.json("leaderboard")["answers_public"] is True


def test_one_that_is_named_later_does_not_displace_the_installations_own(small):
    small.variables["CLAWLIVE_PUBLIC_RELEASES"] = "true"
    assert [each["name"] for each in small.json("release", "list")] == ["small"]
    assert WORKFLOW in small.run("release", "list").stdout
    assert small.json("release", "show", public_releases()[0].digest[:12])["name"] == WORKFLOW
    assert small.json("release", "show")["name"] == "small"
    assert small.json("leaderboard")["answers_public"] is False


def test_one_that_is_imported_by_hand_is_still_known_to_be_public(empty):
    assert "there is no release" in empty.run("release", "show", TEAM).refusal()
    [team] = (each for each in public_releases() if each.name == TEAM)
    imported = empty.json("release", "import", team.archive, "--trust", team.digest, "--name", "mine")
    assert imported["public"] and imported["retired_at"]
