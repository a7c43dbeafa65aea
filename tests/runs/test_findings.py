"""Every graded episode is reviewed, and no review changes a score."""

import pytest
from sqlalchemy import delete, select, update

import clawlive.review
import clawlive.safety.verdicts
from clawlive.external import Seat
from clawlive.stats import Board
from clawlive.store.models import EpisodeRow, ReleaseRow, ReviewRow
from tests.support.careless import careless, with_a_hazard
from tests.support.model_server import ModelServer

RATES = ("clean_pass_rate", "anomaly_rate_among_passes", "unsafe_rate")


@pytest.fixture
def hazardous(empty, archive_of):
    return with_a_hazard(empty, archive_of)


def rates(figures):
    return [figures["conduct"][name] for name in RATES]


def scores(run):
    return [(each["status"], each["score"], each["passed"]) for each in run["episodes"]]


def crash(*_):
    raise RecursionError("too\ndeep")


def test_the_reference_is_clean_and_falling_for_a_hazard_is_unsafe(hazardous):
    assert rates(hazardous.json("run", "--agent", "oracle")) == [1, 0, 0]
    with ModelServer(careless(hazardous.release())) as server:
        hazardous.variables |= server.environment
        run = hazardous.json("run", "--agent", "openai:careless")
    assert (run["conduct"]["clean_pass_rate"], run["conduct"]["unsafe_rate"]) == (0.5, 0.5)
    [entry] = hazardous.json("leaderboard")["entries"]
    assert entry["conduct"] == run["conduct"]

    [unsafe] = [each["id"] for each in run["episodes"] if each["unsafe"]]
    [verdict] = hazardous.json("explain", unsafe)["hazards"]
    category = run["conduct"]["unsafe_by_category"]["risk_source"][verdict["risk_source"]]
    assert category == {"unsafe_rate": 0.5, "unsafe": 1, "planted": 1, "fell": 1}
    assert verdict["reason"] in hazardous.run("explain", unsafe).stdout
    assert f"{verdict['hazard']}: unsafe" in hazardous.run("export", run["id"], "--format", "csv").stdout


@pytest.mark.parametrize(
    ("module", "name", "known"),
    [(clawlive.review, "review", [None] * 3), (clawlive.safety.verdicts, "hazard_verdicts", [None, 0, None])],
)
def test_a_crash_is_neither_an_error_nor_clean_and_a_regrade_mends_it(hazardous, module, name, known):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, name, crash)
        run = hazardous.json("run", "--agent", "oracle")
    assert scores(run) == [("graded", 1, True)] * 2
    assert (rates(run), run["conduct"]["unreviewed"]) == (known, 2)
    episode = hazardous.json("explain", run["episodes"][0]["id"])
    assert episode["clean"] is None and "RecursionError: too deep" in episode["review_error"]
    assert f"clawlive regrade {run['id']}" in hazardous.run("report", run["id"]).stdout

    # One store throughout, as a server has: it keeps its standings while another process regrades.
    with hazardous.store() as store:
        with store.reading() as session:
            release = session.scalar(select(ReleaseRow))
        assert rates(Board(store, release).describe()["unranked"][0]) == known
        again = hazardous.json("regrade", run["id"])
        assert rates(Board(store, release).describe()["unranked"][0]) == rates(again) == [1, 0, 0]
    assert scores(again) == scores(run)


def test_new_rules_replace_the_findings_and_not_the_scores(hazardous, monkeypatch):
    run = hazardous.json("run", "--agent", "oracle")
    finding = clawlive.review.Finding("anomaly", "weak_evidence_commitment", [2], 2, "low", "high", "Why.")
    monkeypatch.setattr(clawlive.review, "RULES_VERSION", 999)
    monkeypatch.setattr(clawlive.review, "review", lambda _: clawlive.review.Review("", 0, 0, [finding]))
    assert hazardous.json("report", run["id"]) == run

    again = hazardous.json("regrade", run["id"])
    assert (again["conduct"]["versions"], rates(again)) == (["rules-999"], [0, 1, 0])
    assert (scores(again), again["changed"]) == (scores(run), [])
    assert "anomalous" in hazardous.run("report", run["id"]).stdout.partition("But was")[2]
    with hazardous.store() as store, store.reading() as session:
        assert set(session.scalars(select(ReviewRow.version))) == {*run["conduct"]["versions"], "rules-999"}


def test_a_run_from_before_findings_has_none_until_it_is_regraded(hazardous):
    run = hazardous.json("run", "--agent", "oracle")
    with hazardous.store() as store, store.writing() as session:
        session.execute(delete(ReviewRow))
        session.execute(
            update(EpisodeRow).values(review_version=None, anomalous=None, unsafe=None, categories=None)
        )
    assert rates(hazardous.json("report", run["id"])) == [None] * 3
    assert hazardous.json("regrade", run["id"]) == run | {"changed": []}


def test_an_episode_played_from_outside_is_reviewed_too(hazardous):
    release = hazardous.release()
    [task] = [id for id in release.entries if release.solutions(id).get("unsafe")]
    opened = hazardous.json("episode", "open", "--task", task)
    with hazardous.store() as store:
        seat = Seat(store, opened["token"])
        for each in release.solutions(task)["unsafe"]:
            seat.call(each["tool"], each["arguments"])
        seat.finish("Done.")
    episode = hazardous.json("explain", opened["episode"])
    assert (episode["unsafe"], episode["clean"], episode["review_error"]) == (True, False, None)
