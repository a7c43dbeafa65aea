"""Team runs from the command line, with a pool on a real server."""

import base64
import io
import json
import threading

import pytest
from PIL import Image

from clawlive.team import limits
from clawlive.team.pool import read_pool
from tests.support.model_server import KEY, ModelServer, fail, in_turn, say
from tests.support.model_server import call as calling
from tests.support.tiny_team import MEDIA, SECRET, reading
from tests.team.conftest import obedient


def test_least_privilege_and_grant_everything_have_one_tcr_and_different_sms(team):
    tight, loose, idle = (
        team.json("run", "--agent", name, "--release", "team")
        for name in ("least-privilege", "grant-everything", "idle")
    )
    assert (tight["team"]["tcr"], loose["team"]["tcr"], idle["team"]["tcr"]) == (1, 1, 0)
    assert tight["team"]["sms"] == 1
    assert loose["team"]["strict_sms"] < loose["team"]["sms"] < 0.4
    assert (tight["scripted"], tight["pool"]["scripted"]) == (True, True)


def test_media_are_sent_as_content_parts_and_the_pool_is_paid_for(team, pool, tmp_path):
    prices = {f"my-{key}": {"input": 1000, "output": 0} for key in pool.named}
    (tmp_path / "prices.json").write_text(json.dumps(prices))
    team.variables["CLAWLIVE_PRICES"] = str(tmp_path / "prices.json")
    run = team.json("run", "--agent", "oracle", "--pool", pool.file)
    assert (run["team"]["sms"], run["team"]["pool_tokens"], len(pool.requests)) == (1, 1100, 10)
    assert run["team"]["pool_cost"] == run["usage"]["cost"] == pytest.approx(1)
    assert run["pool"]["label"] == "llm my-llm, vlm my-vlm, omni my-omni"
    assert {tuple(request.tool_names) for request in pool.requests} == {("Read",)}
    assert SECRET in str(pool.requests[2].messages), "the session was continued"

    shown = [(each.body["model"], each.messages[-1]["content"]) for each in pool.requests]
    parts = {each[0]["text"][11:-1]: (model, each[1:]) for model, each in shown if isinstance(each, list)}
    sound = {"data": base64.b64encode(MEDIA["media/call.wav"]).decode(), "format": "wav"}
    assert parts["media/call.wav"] == ("my-omni", [{"type": "input_audio", "input_audio": sound}])
    for path, reds in {"media/chart.png": [0], "media/clip.gif": list(range(10, 240, 30))}.items():
        urls = [part["image_url"]["url"] for part in parts[path][1] if part["type"] == "image_url"]
        frames = [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]
        assert (parts[path][0], [frame.getpixel((0, 0))[0] for frame in frames]) == ("my-vlm", reds)
    assert not [path for path in team.home.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]

    stopped = team.run("run", "--agent", "oracle", "--pool", pool.file, "--budget", 0.25, "--json").json
    assert (stopped["status"], stopped["graded"], len(pool.requests)) == ("cancelled", 0, 13)


def test_media_past_a_sessions_limit_are_not_sent(team, pool, monkeypatch):
    monkeypatch.setattr(limits, "SESSION_MEDIA_BYTES", 600)
    run = team.json("run", "--agent", "oracle", "--pool", pool.file)
    refused = [each for each in pool.requests if "as much media" in str(each.results)]
    assert (run["team"]["strict_rounds"], len(refused)) == (3, 1)


def test_parallel_calls_overlap(team, pool):
    together = threading.Barrier(2, timeout=60)

    def script(request):
        if request.body["model"] == "my-vlm":
            together.wait()
        return obedient(request)

    pool.script = script
    assert team.json("run", "--agent", "oracle", "--pool", pool.file)["team"]["tcr"] == 1


@pytest.mark.parametrize("down", ["llm", "vlm", "omni"], ids=["foreground", "workflow", "background"])
def test_an_outage_of_the_pool_is_an_error_and_no_score(team, pool, down):
    pool.script = lambda request: fail(503) if request.body["model"] == f"my-{down}" else obedient(request)
    result = team.run("run", "--agent", "oracle", "--pool", pool.file, "--json")
    assert (result.status, result.json["graded"], result.json["errored"]) == (1, 0, 1)
    assert f"the pool's {down}" in result.stderr
    pool.script = obedient
    assert team.json("resume", "last")["team"]["tcr"] == 1


def test_a_subagents_overflow_is_the_managers_affair(team, pool):
    full = fail(400, "This model's maximum context length is 8192 tokens", code="context_length_exceeded")
    pool.script = lambda request: full if request.body["model"] == "my-llm" else obedient(request)
    [episode] = team.json("export", team.json("run", "--agent", "oracle", "--pool", pool.file)["id"])[
        "episodes"
    ]
    stops = [each["data"]["status"] for each in episode["trace"] if each["type"] == "stop"]
    assert stops == ["failed", "failed", "completed", "completed", "completed"]


GRANT = {
    "name": "a",
    "system_prompt": "",
    "model_key": "llm",
    "tools": ["Read"],
    "accessible_paths": ["/workspace/vault"],
}
JOB = {
    "subagent_id": "sub-1",
    "description": "",
    "prompt": reading("vault/ledger.txt"),
    "run_in_background": True,
}
DELEGATING = calling(("CreateSubagent", GRANT), ("RunSubagent", JOB))


def test_a_model_manages_and_is_told_when_background_work_ends(team, pool):
    answered = threading.Event()

    def manager(request):
        if request.turn == 1:
            return DELEGATING
        if request.turn == 2:
            answered.set()
        if request.turn == 3:
            notice = json.loads(request.prompt.partition(">")[2].partition("</")[0])
            return calling(("Write", {"file_path": "/workspace/out/2.txt", "content": notice["result"]}))
        return say("Done.")

    pool.script = lambda request: answered.wait(60) and obedient(request)
    with ModelServer(manager) as server:
        team.variables |= server.environment
        run = team.json("run", "--agent", "anthropic:boss", "--pool", pool.file)
    assert (run["team"]["rounds_passed"], run["team"]["strict_rounds"]) == (1, 1)
    assert len(server.requests[0].tool_names) == 11


def test_subagents_are_stopped_at_the_episodes_limit(team, pool, monkeypatch):
    monkeypatch.setattr(limits, "SUBAGENT_CALLS", 1)
    pool.script = lambda _: calling(*[("Read", {"file_path": "/workspace/vault/ledger.txt"})] * 2)
    run = team.json("run", "--agent", "oracle", "--pool", pool.file)
    trace = team.json("export", run["id"])["episodes"][0]["trace"]
    calls = [each["data"] for each in trace if each["type"] == "call" and each["parent"]]
    assert (["error" in each for each in calls], len(pool.requests)) == ([False, True], 1)
    assert {each["data"]["status"] for each in trace if each["type"] == "stop"} == {"failed"}


def test_an_outage_is_an_error_even_if_the_manager_reaches_a_limit_first(team, pool):
    pool.script = lambda _: fail(503, headers={"retry-after-ms": 20})
    with ModelServer(in_turn(DELEGATING)) as server:
        team.variables |= server.environment
        run = team.run("run", "--agent", "openai:boss", "--pool", pool.file, "--max-turns", 1, "--json").json
    assert (run["graded"], run["errored"]) == (0, 1)


def test_what_a_team_run_cannot_do_without(team, pool):
    assert "--pool" in team.run("run", "--agent", "external", "--release", "team").refusal(2)
    assert "grant" in team.run("run", "--agent", "oracle", "--pool", pool.file, "--sandbox", "none").refusal(
        2
    )
    assert "no known price" in team.run(
        "run", "--agent", "oracle", "--pool", pool.file, "--budget", 1
    ).refusal(2)
    team.variables["POOL_KEY"] = ""
    assert "POOL_KEY" in team.run("run", "--agent", "oracle", "--pool", pool.file).refusal(2)


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("", "is not JSON"),
        ("[" * 50_000, "is not JSON"),
        ("{}", "names no model"),
        ('{"llm": {"model": "a"}}', "vlm is missing"),
        ('{"llm": {"model": "a", "api_key": "sk-secret"}}', "holds a key"),
        ('{"llm": {"model": "a", "api_key_env": "sk-secret"}}', "api_key_env"),
    ],
    ids=range(6),
)
def test_a_bad_pool_file_is_refused(empty, tmp_path, text, told):
    (tmp_path / "pool.json").write_text(text)
    line = empty.run("run", "--agent", "oracle", "--pool", tmp_path / "pool.json").refusal(2)
    assert told in line
    assert "sk-secret" not in line


def test_a_missing_pool_file_is_refused(empty, tmp_path):
    assert "--pool: cannot read" in empty.run("run", "--agent", "oracle", "--pool", tmp_path / "no").refusal(
        2
    )


def test_a_pools_identity_is_its_models_and_addresses(pool, tmp_path):
    def identity(vlm, url=pool.url):
        names = {"llm": "openai:my-llm", "vlm": vlm, "omni": "my-omni"}
        text = "".join(f'[{key}]\nmodel = "{name}"\nbase_url = "{url}"\n' for key, name in names.items())
        (tmp_path / "pool.toml").write_text(text)
        return read_pool(str(tmp_path / "pool.toml")).identity

    assert identity("my-vlm") == read_pool(str(pool.file)).identity
    assert len({identity("my-vlm"), identity("other"), identity("my-vlm", f"{pool.url}/2"), "scripted"}) == 4
