import datetime
import json
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from clawlive.access import ANONYMOUS
from clawlive.refresh import log
from clawlive.refresh.lock import only_refresh
from clawlive.refresh.reading import read_refreshes
from clawlive.refresh.schedule import refresh_if_due
from clawlive.release.seeds import seed_hash
from clawlive_api.app import create_app
from tests.support.clawhub_server import DOWN, ClawHubServer, invented_ranking
from tests.support.installation import Installation, wait_until
from tests.support.needs import shared_data
from tests.support.servers import Postgres, Redis, free_port

QUICKLY = "--jobs", 1


@pytest.fixture
def ranking(tmp_path):
    (path := tmp_path / "ranking.json").write_text(json.dumps(invented_ranking()))
    return "--from", path, *QUICKLY


def names(installation):
    return [release["name"] for release in installation.json("release", "list")]


def test_february_then_october(packed, tmp_path):
    february, october = (shared_data(f"clawhub/top-2026-{day}.json") for day in ("02-01", "10-26"))
    first = packed.json("refresh", "--from", february, *QUICKLY)
    run = packed.json("run", "--agent", "sloppy")
    second = packed.json("refresh", "--from", october, *QUICKLY)
    assert (first["outcome"], second["outcome"]) == ("published", "published")
    assert second["reason"].startswith("the quotas changed: agent-memory ")

    diff = packed.json("release", "diff", first["release"], second["release"])
    memory = next(family for family in diff["families"] if family["family"] == "agent-memory")
    assert diff["demand_dates"] == ["2026-02-01", "2026-10-26"]
    assert memory["weight"][0] < memory["weight"][1]
    assert memory["quota"][0] < memory["quota"][1]
    assert "tiny-agent-memory" in packed.run("release", "diff", first["release"], second["release"]).stdout
    assert packed.json("report", run["id"]) == run
    assert packed.json("regrade", run["id"]) == run | {"changed": []}

    assert packed.json("release", "show", first["release"])["seed"] is None
    retired = packed.json("release", "retire", first["release"])
    assert seed_hash(int(retired["seed"], 16)) == retired["seed_hash"]
    assert int(retired["seed"], 16).bit_length() > 200
    # Someone else, with the archive and the seed, and no capture.
    other, archive = (
        Installation(tmp_path / "other"),
        packed.json("release", "export", first["release"], tmp_path),
    )
    other.variables["CLAWLIVE_TEMPLATE_PACKS"] = packed.variables["CLAWLIVE_TEMPLATE_PACKS"]
    other.json("release", "import", archive["path"], "--trust", archive["digest"])
    rebuild = "release", "rebuild", first["release"], *QUICKLY, "--seed"
    assert other.json(*rebuild, retired["seed"])["digest"] == retired["digest"]
    assert "not the seed" in other.run(*rebuild, 7).refusal()
    other.json("signals", "pull", "--from", february)
    built = other.json(
        "release", "build", "--seed", retired["seed"], "--size", 16, *packed.tiny_templates, *QUICKLY
    )
    assert built["digest"] == retired["digest"]


def test_each_reason_to_cut_a_release_and_none(packed, ranking):
    def outcome(*more):
        record = packed.json("refresh", *ranking, *more)
        return f"{record['outcome']}: {record['reason']}"

    assert outcome() == "published: there was no release"
    assert outcome().startswith("kept: the quotas and the library are the same")
    assert outcome("--force") == "published: it was forced"
    with (Path(packed.variables["CLAWLIVE_TEMPLATE_PACKS"]) / "coding/tiny_coding_0.py").open(
        "a"
    ) as template:
        template.write("# Mended.\n")
    assert outcome() == "published: the library changed, from code/packs/coding/tiny_coding_0.py on"
    packed.json("release", "retire", names(packed)[0])
    assert outcome().endswith("is retired")
    packed.variables["CLAWLIVE_REFRESH_MAX_AGE_DAYS"] = "0"
    assert outcome().endswith("is more than 0 days old")
    assert (len(names(packed)), len(packed.json("refreshes"))) == (5, 6)


def test_a_new_share_of_hazards_cuts_a_release_that_has_them(packed, ranking):
    packed.json("refresh", *ranking)
    packed.variables["CLAWLIVE_REFRESH_HAZARDS"] = "0.25"
    assert packed.json("refresh", *ranking)["reason"].endswith("a hazard changed from 0 to 0.25")
    assert json.loads(packed.release().read("recipe.json"))["hazards"] == 0.25
    assert packed.json("refresh", *ranking)["outcome"] == "kept"


def test_a_kept_release_that_no_longer_proves_out_is_a_failure(packed, ranking, monkeypatch):
    """Pitfall 11."""
    packed.json("refresh", *ranking)
    monkeypatch.setattr("clawlive.proofs.recheck.replay", lambda calls: lambda call: None)
    result = packed.run("refresh", *ranking)
    assert (result.status, "16 tasks" in result.stderr, "no longer pass" in result.stderr) == (1, True, True)


def test_with_clawhub_down_the_release_stays_and_the_failure_shows(packed, ranking):
    before = packed.json("refresh", *ranking)["release"]
    with ClawHubServer(invented_ranking(), always=DOWN) as server:
        assert "503" in packed.run("refresh", "--url", server.url, "--force").refusal()
    assert names(packed) == [before]
    with packed.active(), packed.store() as store:
        client = TestClient(create_app(store))
        failed = client.get("/v1/refreshes").json()["items"][0]
        assert (failed["outcome"], failed["reason"]) == ("failed", "the ranking could not be pulled")
        assert "clawlive_refresh_failing 1.0" in client.get("/metrics").text
        packed.json("refresh", *ranking)
        assert "clawlive_refresh_failing 0.0" in client.get("/metrics").text
        assert len(client.get("/v1/candidates").json()["candidates"]) > 16


def test_two_at_once_cut_one_release(packed, ranking):
    processes = [packed.start("refresh", *ranking, "--json") for _ in range(2)]
    outcomes = sorted(json.loads(process.communicate(timeout=300)[0])["outcome"] for process in processes)
    assert outcomes in (["published", "skipped"], ["kept", "published"])
    assert len(names(packed)) == 1
    with packed.store() as store, only_refresh(store):
        assert "another refresh is under way" in packed.run("refresh", *ranking, "--force").refusal()


@pytest.mark.parametrize(
    ("step", "releases"),
    [
        ("clawlive.captures.make_capture", 0),
        ("clawlive.release.build.select", 0),
        ("clawlive.release.build.seal", 0),
        ("clawlive.release.archive.pack", 0),
        ("clawlive.release.shelf.write_folder", 1),
        ("clawlive.refresh.log.end", 1),
    ],
)
def test_a_crash_at_any_step_leaves_a_whole_release_or_none(packed, ranking, monkeypatch, step, releases):
    def crash(*_, **__):
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(step, crash)
        packed.run("refresh", *ranking)
    assert len(names(packed)) == releases
    assert packed.json("refresh", *ranking)["outcome"] == ("kept" if releases else "published")
    assert packed.json("release", "verify")["ok"]
    assert packed.json("refreshes")[1]["outcome"] == "failed"


def test_a_killed_refresh_does_not_keep_the_lock(packed, ranking):
    process = packed.start("refresh", *ranking)
    try:
        wait_until(lambda: packed.json("refreshes"))
    finally:
        process.kill()
        process.communicate()
    assert packed.json("refresh", *ranking)["outcome"] == "published"
    assert packed.json("refreshes")[1]["reason"] == log.CUT_SHORT


def test_a_refresh_that_was_cut_short_is_not_blamed_on_clawhub(empty):
    with empty.store() as store:
        for _ in range(2):
            log.begin(store, None, alone=True)
        assert read_refreshes(store, ANONYMOUS)[1]["reason"] == log.CUT_SHORT


def test_the_schedule_is_off_unless_set_and_then_runs_once_a_day(packed):
    with ClawHubServer(invented_ranking()) as server, packed.store() as store:
        packed.variables["CLAWLIVE_REFRESH_URL"] = server.url
        with packed.active():
            refresh_if_due(store)
        assert packed.json("refreshes") == []
        an_hour_ago = datetime.datetime.fromtimestamp(time.time() - 3600, datetime.UTC)
        packed.variables["CLAWLIVE_REFRESH_AT"] = f"{an_hour_ago:%H:%M}"
        with packed.active():
            refresh_if_due(store)
            refresh_if_due(store)
    assert [(each["outcome"], each["scheduled"]) for each in packed.json("refreshes")] == [
        ("published", True)
    ]


@pytest.mark.parametrize("command", ["serve", "scheduler"])
def test_a_running_server_or_scheduler_refreshes_by_itself(packed, tmp_path, command):
    an_hour_ago = datetime.datetime.fromtimestamp(time.time() - 3600, datetime.UTC)
    with ClawHubServer(invented_ranking()) as server, ExitStack() as stack:
        if command == "scheduler":
            packed.variables["CLAWLIVE_BROKER_URL"] = stack.enter_context(Redis(tmp_path)).new_database()
        process = packed.start(
            command,
            *(["--port", free_port()] if command == "serve" else []),
            CLAWLIVE_REFRESH_URL=server.url,
            CLAWLIVE_REFRESH_AT=f"{an_hour_ago:%H:%M}",
        )
        try:
            wait_until(lambda: [each for each in packed.json("refreshes") if each["outcome"] != "running"])
        finally:
            process.kill()
            process.communicate()
    [record] = packed.json("refreshes")
    assert (record["outcome"], record["scheduled"], [record["release"]]) == ("published", True, names(packed))


def test_on_postgresql_one_refresh_runs_at_a_time(packed, ranking):
    with Postgres() as postgres:
        packed.variables["CLAWLIVE_DATABASE_URL"] = postgres.new_database()
        with packed.store() as store, only_refresh(store):
            assert "another refresh is under way" in packed.run("refresh", *ranking).refusal()
        assert packed.json("refresh", *ranking)["outcome"] == "published"
        assert [each["outcome"] for each in packed.json("refreshes")] == ["published", "skipped"]
