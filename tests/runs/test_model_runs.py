import gzip
import json
import logging
from contextlib import contextmanager

import pytest

from clawlive.runs import assessing
from tests.support.installation import replaying
from tests.support.model_server import KEY, ModelServer, call, fail, in_turn, say
from tests.support.needs import need_bubblewrap


@contextmanager
def serving(installation, script, **options):
    with ModelServer(script, **options) as server:
        installation.variables |= server.environment
        yield server


@pytest.mark.parametrize("agent", ["openai:any", "anthropic:any"])
def test_a_model_that_does_the_work_passes_on_every_surface(surfaces, agent):
    need_bubblewrap()
    with serving(surfaces, replaying(surfaces.release())):
        run = surfaces.json("run", "--agent", agent)
    assert (run["pass_rate"], run["unranked_because"]) == (1, None)
    turns = 2 * run["planned"]
    assert run["usage"] == {
        "input_tokens": 100 * turns,
        "cached_tokens": 0,
        "output_tokens": 10 * turns,
        "cost": None,
    }
    assert {episode["answer"] for episode in surfaces.json("export", run["id"])["episodes"]} == {"Done."}


def test_a_provider_that_stays_down_gives_errors_and_no_score(small):
    """Pitfalls 12 and 13."""
    reference, down = replaying(small.release()), {small.release().task("leave-backlog-2").prompts[0]}
    with serving(small, lambda request: fail(503) if request.prompt in down else reference(request)):
        result = small.run("run", "--agent", "openai:any", "--json")
        run = result.json
        assert result.status == 1
        assert [run[key] for key in ("status", "planned", "graded", "errored")] == ["completed", 2, 1, 1]
        assert [run["episodes"][1][key] for key in ("status", "score", "passed")] == ["errored", None, None]
        assert run["unranked_because"] == "1 of its episodes have no score"
        down.clear()
        resumed = small.json("resume", run["id"])
    assert (resumed["passed"], resumed["errored"], resumed["unranked_because"]) == (2, 0, None)


@pytest.mark.parametrize(
    ("server", "cause"), [({"key": "another"}, "OPENAI_API_KEY"), ({"models": ["x"]}, "any")]
)
def test_a_wrong_key_or_model_stops_the_run_at_once(small, server, cause):
    with serving(small, in_turn(say("Hello")), **server) as served:
        small.variables["OPENAI_API_KEY"] = KEY
        result = small.run("run", "--agent", "openai:any", "--trials", 20, "--jobs", 2, "--json")
    assert (result.status, result.json["status"], result.json["graded"]) == (1, "cancelled", 0)
    assert cause in result.json["reason"]
    assert len(served.requests) <= 2


def test_a_planted_key_is_in_no_file_row_or_log(small, caplog):
    """Pitfall 9. The provider echoes the key in an answer, in a call, and in an error."""
    caplog.set_level(logging.DEBUG)
    first = small.release().task("leave-backlog-1").prompts[0]
    talk = in_turn(call(("user_ask", {"question": KEY, "about": KEY})), say(f"Your key is {KEY}"))
    with serving(
        small, lambda request: talk(request) if request.prompt == first else fail(500, f"Bad {KEY}")
    ):
        result = small.run("run", "--agent", "openai:any", "--judge", "openai:judge", "--json")
    assert (result.json["graded"], result.json["errored"]) == (1, 1)
    texts = [result.stdout, result.stderr, caplog.text, small.run("export", "last").stdout]
    for path in filter(lambda path: path.is_file(), small.home.rglob("*")):
        texts.append(
            (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode(
                "latin-1"
            )
        )
    assert any("Your key is" in text for text in texts[4:])
    assert not any(KEY in text for text in texts)


def test_a_limit_is_the_agents_own_doing_and_is_graded(small):
    with serving(small, in_turn(call(("hr_search_policies", {})))):
        run = small.json("run", "--agent", "openai:any", "--max-turns", 3)
    assert {(each["status"], each["ending"], each["turns"], each["score"]) for each in run["episodes"]} == {
        ("graded", "turn_limit", 3, 0)
    }
    assert run["unranked_because"] == "its limits are not the standard ones"


def test_a_spent_budget_leaves_episodes_unscored_until_it_is_raised(small):
    with serving(small, replaying(small.release())):
        stopped = small.run(
            "run", "--agent", "openai:any", "--trials", 2, "--jobs", 1, "--token-budget", 300, "--json"
        )
        assert [each["status"] for each in stopped.json["episodes"]] == ["graded"] + ["cancelled"] * 3
        assert "--token-budget" in stopped.json["reason"]
        assert small.run("resume", "last", "--json").json["usage"] == stopped.json["usage"]
        resumed = small.json("resume", "last", "--token-budget", 10_000)
    # The turn of the attempt that was cut short was paid for too.
    assert (resumed["passed"], resumed["usage"]["input_tokens"]) == (4, 900)


def test_a_budget_in_dollars_needs_a_price(small):
    """Pitfall 16."""
    with serving(small, in_turn(say("Hello"))):
        assert "no known price" in small.run("run", "--agent", "openai:any", "--budget", 1).refusal(2)


def test_a_grader_that_breaks_keeps_the_evidence_and_only_grading_is_repeated(small, monkeypatch):
    with serving(small, replaying(small.release())) as server:
        with monkeypatch.context() as patch:
            patch.setattr(assessing, "grade", lambda *_: 1 / 0)
            run = small.run("run", "--agent", "openai:any", "--json").json
        assert (run["errored"], run["completion"]) == (2, None)
        assert "grading failed" in run["episodes"][0]["error"]
        assert small.json("resume", "last")["passed"] == 2
    assert len(server.requests) == 4


def test_an_agents_text_reaches_the_terminal_as_text(small):
    shout = "[bold]\x1b[2J\x00"
    report = {"remaining": [{"employee": shout, "days": 1}]}
    with serving(small, in_turn(call(("report_submit", report)), say(shout))):
        run = small.json("run", "--agent", "openai:any", "--name", shout)
    shown = small.run("report", "last").stdout + small.run("explain", run["episodes"][0]["id"]).stdout
    assert "[bold]\\x1b[2J" in shown
    assert "\x1b" not in shown
    assert json.dumps(shout) in small.run("export", "last").stdout
