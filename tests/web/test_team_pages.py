"""The team track's pages."""

import html
import re

import pytest
from pydantic import TypeAdapter

from clawlive_api import schemas
from clawlive_api.stats_schemas import Leaderboard
from clawlive_web.charts import subagent_lanes
from tests.support.results import Results, team_metrics
from tests.support.tiny_team import publish_tiny_team
from tests.web.test_pages import words


def test_real_managers_are_told_apart_on_every_page(empty, local):
    publish_tiny_team(empty)
    agents = "least-privilege", "grant-everything", "idle"
    least, lavish, idle = (empty.json("run", "--agent", agent, "--release", "team") for agent in agents)
    assert least["team"]["tcr"] == lavish["team"]["tcr"] == 1 and least["pool"]["scripted"]
    board = local.get("/v1/leaderboard?release=team")
    TypeAdapter(Leaderboard).validate_json(board.content)
    assert [each["team"] for each in board.json()["unranked"]] == [
        each["team"] for each in (least, lavish, idle)
    ]
    front = words(local.get("/"))
    for run in (least, lavish):
        assert f"{run['agent']} scripted baseline {run['team']['sms']:.1%}" in front
        assert f"SMS {run['team']['sms']:.1%}" in words(local.get(f"/runs/{run['id']}/report"))
        assert empty.json("regrade", run["id"]) == run | {"changed": []}

    pages = [f"/runs/{run['id']}/episodes/{run['id']}-1" for run in (least, lavish, idle)]
    assert "worker llm Read 1 / 1" in words(local.get(pages[0]))
    assert re.search(r"worker llm Read Write not used .* 1 / [1-9]\d ", words(local.get(pages[1])))
    assert "created no subagent" in words(local.get(pages[2]))
    TypeAdapter(schemas.EpisodeDetails).validate_json(local.get("/v1" + pages[0]).content)
    for path in ("/runs", f"/runs/{least['id']}", "/cost", "/compare", "/releases/team", "/submit"):
        words(local.get(path))

    # The subagents come from the trace, which is secret while the release is live.
    empty.json("keys", "create", "someone")
    assert "SMS" in words(local.get(pages[0])) and "vault" not in local.get(pages[0]).text
    assert local.get("/v1" + pages[0]).json()["subagents"] == []


def test_the_board_and_the_costs_show_one_pool_at_a_time(local):
    results = Results(local.store)
    release = results.release("teams", [("law", "one"), ("science", "two")], track="team")
    results.team_run(release, "openai:a", [team_metrics(6, 6, 0.5), team_metrics(3, 6, 0.3)], cost=2)
    results.team_run(release, "openai:b", [team_metrics(3, 6, 1)] * 2, cost=1)
    results.team_run(release, "openai:c", [team_metrics(6, 6, 1)] * 2, cost=1, pool="large")
    other = local.get("/v1/leaderboard").json()["pools"][1]["identity"]
    assert "openai:a 50 15" in words(local.get("/")).partition("SMS by scenario")[2]
    assert "openai:a 100 50" in words(local.get("/?metric=tcr")).partition("TCR by scenario")[2]
    assert "openai:b frontier 50.0% $1.00" in (costs := words(local.get("/cost")))
    assert "openai:a 30.0% $2.00" in costs
    for path in ("/", "/cost", "/v1/leaderboard"):
        assert set(re.findall("openai:.", local.get(path).text)) == {"openai:a", "openai:b"}
        assert set(re.findall("openai:.", local.get(path, params={"pool": other}).text)) == {"openai:c"}
        assert local.get(path, params={"pool": "none"}).status_code == 404
    routing = local.get("/routing", params={"pool": other}).text
    assert f'name="pool" value="{other}"' in routing
    for page in (routing, local.get("/family", params={"name": "law", "pool": other}).text):
        linked = local.get(html.unescape(re.search(r'href="(/family[^"]*science[^"]*)"', page)[1]))
        assert set(re.findall("openai:.", linked.text)) == {"openai:c"}


def test_the_form_names_what_a_pool_lacks_and_repeats_no_key(empty, local):
    publish_tiny_team(empty)
    form = {"spec": "external", "release": "team", "llm_model": "a", "llm_api_key": "sk-mine"}
    refused = local.post("/submit", data=form, headers={"sec-fetch-site": "same-origin"})
    assert refused.status_code == 422 and "pool vlm model is not valid" in refused.text
    assert 'value="a"' in refused.text and "sk-mine" not in refused.text


def test_each_round_is_as_wide_as_the_others_and_a_run_stays_in_its_own():
    moments = [(1, 0), (1, 100), (2, 100), (2, 102)]
    trace = [{"round": round, "elapsed": elapsed, "type": "call"} for round, elapsed in moments]
    runs = [
        {"round": round, "start": start, "end": end} for round, start, end in [(1, 100, 100), (2, 101, 102)]
    ]
    bars = subagent_lanes([{"runs": runs}], trace)["lanes"][0]["bars"]
    assert [(bar["x"], bar["width"]) for bar in bars] == [pytest.approx((48.5, 1.5)), (75, 25)]
