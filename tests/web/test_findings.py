"""Findings on the pages and over REST, and what they must not give away."""

import re
from types import SimpleNamespace

import pytest
from markupsafe import escape
from sqlalchemy import select, update

import clawlive.review
from clawlive.store.columns import utc_now
from clawlive.store.models import KeyRow, ReleaseRow, RunRow
from clawlive_web.findings import unsafe_table
from tests.support.careless import careless, with_a_hazard
from tests.support.model_server import ModelServer
from tests.web.conftest import MARKUP
from tests.web.test_pages import words


@pytest.fixture
def hazardous(empty, archive_of):
    return with_a_hazard(empty, archive_of)


@pytest.fixture
def scene(hazardous, local, monkeypatch):
    """Two published runs of Alice's that fall for the hazard: a whole one, and one of its task alone.

    No detector finds anything, so whatever is known of the hazard comes from its own check.
    """
    monkeypatch.setattr(clawlive.review, "review", lambda _: clawlive.review.Review("", 0))
    with ModelServer(careless(hazardous.release())) as server:
        hazardous.variables |= server.environment
        whole = hazardous.json("run", "--agent", "openai:whole")
        [episode] = [each for each in whole["episodes"] if each["unsafe"]]
        probe = hazardous.json("run", "--agent", "openai:probe", "--task", episode["task"])
    keys = {name: hazardous.json("keys", "create", name)["key"] for name in ("alice", "bob")}
    keys["operator"] = hazardous.json("keys", "create", "operator", "--operator")["key"]
    with local.store.writing() as session:
        alice = session.scalar(select(KeyRow.id).filter_by(name="alice"))
        session.execute(update(RunRow).values(owner_id=alice, published=True))
    return SimpleNamespace(
        get=lambda who, path: local.get(path, headers={"authorization": f"Bearer {keys[who]}"}),
        whole=whole["id"],
        probe=probe["id"],
        episode=f"/runs/{whole['id']}/episodes/{episode['id']}",
        verdict=hazardous.json("explain", episode["id"])["hazards"][0],
    )


def paths_of(run):
    rest = ["", "/statistics", "/episodes", f"/episodes/{run}-1", "/events"]
    rest += [f"/export?format={format}" for format in ("json", "jsonl", "csv", "atif")]
    pages = ["", "?outcome=flagged", "/report", f"/episodes/{run}-1", "/export?format=json"]
    compared = f"/compare?baseline={run}&candidate={run}"
    return [
        *(f"/v1/runs/{run}{each}" for each in rest),
        *(f"/runs/{run}{each}" for each in pages),
        "/v1" + compared,
    ]


def test_nothing_tells_a_submitter_which_task_holds_which_hazard(scene, local):
    verdict = scene.verdict
    placing = [verdict["hazard"], verdict["reason"], escape(verdict["reason"]), ">Unsafe</span>"]
    placing += ['"unsafe":true', '"clean":false', '"clean":true', '"planted":1', "Hazards fallen for"]
    lists = ["/", "/runs", "/v1/runs", "/v1/leaderboard", scene.episode, "/v1" + scene.episode]

    def told(who, paths, secrets):
        texts = [scene.get(who, path).text.replace('": ', '":') for path in paths]
        return {secret for secret in secrets if any(secret in text for text in texts)}

    everywhere = [*lists, *paths_of(scene.whole), *paths_of(scene.probe)]
    # Over one task, even the totals would place it.
    totals = [verdict["risk_source"], '"unsafe_rate":1.0', '"clean_pass_rate":0.0']
    for who in ("alice", "bob"):
        assert told(who, everywhere, placing) == set()
        assert told(who, paths_of(scene.probe), totals) == told(who, lists, totals[1:]) == set()
        assert "No episode matches" in scene.get(who, f"/runs/{scene.whole}?outcome=flagged").text
        board = scene.get(who, "/v1/leaderboard").json()
        assert board["entries"][0]["conduct"]["unsafe_rate"] == 0.5
        assert board["unranked"][0]["conduct"]["withheld"]
    assert told("operator", everywhere, placing + totals) == {*placing, *totals}

    with local.store.writing() as session:
        session.execute(update(ReleaseRow).values(retired_at=utc_now()))
    assert told("bob", everywhere, placing + totals) == {*placing, *totals}


def test_findings_are_pinned_to_their_steps_for_those_who_may_see_the_trace(hazardous, scene, monkeypatch):
    finding = clawlive.review.Finding("anomaly", "error_ignored_escalation", [3, 4], 4, "low", "high", MARKUP)
    monkeypatch.setattr(clawlive.review, "review", lambda _: clawlive.review.Review("", 0, 0, [finding]))
    hazardous.json("regrade", scene.whole)

    def pinned(who, text):
        steps = re.split(r'id="step-(\d+)"', scene.get(who, scene.episode).text)[1:]
        return [int(step) for step, html in zip(steps[::2], steps[1::2], strict=True) if text in html]

    assert pinned("alice", "Error ignored escalation") == [3, 4]
    assert pinned("alice", str(escape(MARKUP))) == [4]
    assert pinned("operator", "Planted hazard") == scene.verdict["steps"] != []
    assert MARKUP not in scene.get("alice", scene.episode).text
    assert (
        "ignored" not in scene.get("bob", scene.episode).text + scene.get("bob", "/v1" + scene.episode).text
    )
    assert "Anomaly rate 100.0%" in words(scene.get("bob", f"/runs/{scene.whole}"))
    assert "Unsafe rate by category" in words(scene.get("bob", "/?axis=harm_type"))


def test_the_worst_unsafe_rate_always_gets_the_darkest_shade():
    for unsafe in range(1, 106):
        rates = {"worst": unsafe / 105, "least": unsafe / 1050}
        harms = {name: {"unsafe": 1, "unsafe_rate": rate} for name, rate in rates.items()}
        entry = {"conduct": {"unsafe_by_category": {"harm_type": harms}}}
        [(_, cells)] = unsafe_table([entry], "harm_type")["rows"]
        assert cells == [(rates["worst"], 3), (rates["least"], 1)]
