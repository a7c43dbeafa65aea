import csv
import io
import json

from pydantic import TypeAdapter

from clawlive_api import stats_schemas
from tests.support.servers import ended, submit


def test_the_figures_have_their_documented_types_and_are_the_command_lines(service, operator, finished):
    run = finished[9:]
    idle = ended(operator, submit(operator, "idle"))["id"]
    shapes = {
        "/v1/leaderboard": stats_schemas.Leaderboard,
        f"{finished}/statistics": stats_schemas.Statistics,
        f"/v1/compare?baseline={idle}&candidate={run}": stats_schemas.Comparison,
        "/v1/routing": stats_schemas.Routing,
        "/v1/task-health": stats_schemas.Health,
        "/v1/trend": stats_schemas.Trend,
    }
    for path, shape in shapes.items():
        response = operator.get(path)
        parsed = TypeAdapter(shape).validate_json(response.content, strict=True)
        assert parsed.model_dump() == response.json(), path
    compared = operator.get("/v1/compare", params={"baseline": idle, "candidate": run}).json()
    assert compared == service.installation.json("compare", idle, run) and compared["difference"] == 1


def test_a_run_counts_for_others_only_while_it_is_published(alice, bob, finished):
    run = finished[9:]
    own = [f"{finished}/statistics", f"{finished}/export", f"/v1/compare?baseline={run}&candidate={run}"]
    for action, status in (("unpublish", 404), ("publish", 200), ("unpublish", 404)):
        alice.post(f"{finished}/{action}")
        assert [bob.get(path).status_code for path in own] == [status] * 3
        assert (run in bob.get("/v1/leaderboard").text) == (status == 200)
    assert run in alice.get("/v1/leaderboard").text


def test_exports_hold_what_the_caller_may_read(alice, bob, operator, finished):
    def export(client, format):
        return client.get(f"{finished}/export", params={"format": format})

    alice.post(f"{finished}/publish")
    firsts = [json.loads(export(client, "jsonl").text.splitlines()[0]) for client in (operator, alice, bob)]
    assert [(bool(each["audit"]), each["answer"]) for each in firsts] == [
        (True, "Done."),
        (False, "Done."),
        (False, None),
    ]
    rows = csv.DictReader(io.StringIO(export(bob, "csv").content.decode("utf-8-sig")))
    assert [(row["run"], row["answer"]) for row in rows] == [(finished[9:], "")] * 2
    assert len(export(alice, "json").json()["episodes"]) == len(export(alice, "atif").text.splitlines()) == 2
    assert export(bob, "atif").status_code == 403
    alice.post(f"{finished}/unpublish")


def test_bad_requests_are_refused(alice, finished):
    waiting = submit(alice, "external")
    statuses = {
        "/v1/leaderboard?release=%00": 404,
        "/v1/leaderboard?limit=0": 422,
        "/v1/leaderboard?offset=999999999": 200,
        "/v1/runs/last/statistics": 404,
        f"{waiting}/statistics": 200,
        f"{waiting}/export?format=csv": 200,
        f"{finished}/export?format=pdf": 422,
        f"{finished}/export?graders=current": 404,
        "/v1/compare?baseline=x": 422,
        f"/v1/compare?baseline={finished[9:]}&candidate={waiting[9:]}": 409,
        "/v1/routing?max_cost=nan": 422,
        "/v1/routing?max_cost=0": 422,
        "/v1/trend?track=x": 422,
    }
    assert {path: alice.get(path).status_code for path in statuses} == statuses
