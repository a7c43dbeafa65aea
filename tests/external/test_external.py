import asyncio
import io
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from sqlalchemy import update

from clawlive.doors import external_doors
from clawlive.episode.trace import verify_chain
from clawlive.external import ClosedSeatError, Seat, expire_abandoned, open_seat
from clawlive.runs.details import episode_details
from clawlive.store.columns import DatabaseClock
from clawlive.store.models import SeatRow
from tests.doors.serving import bearer, mcp_client, served
from tests.support.needs import need_bubblewrap


@pytest.fixture
def home(three_surfaces):
    need_bubblewrap()
    return three_surfaces


@pytest.fixture
def store(home):
    with home.store() as store:
        yield store


@pytest.fixture
def url(store):
    with served(external_doors(store)) as url:
        yield url


def open_on(home, surface):
    [task] = [entry.id for entry in home.release().manifest.tasks if entry.surface == surface]
    return home.json("episode", "open", "--task", task)


def feed(monkeypatch, text):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))


def shell(seat, command):
    return seat.call("workspace_run_shell", {"command": command}).value


@pytest.mark.parametrize("agent", ["oracle", "sloppy"])
def test_the_same_calls_get_the_same_grades_as_in_process(home, store, url, monkeypatch, agent):
    run = home.json("run", "--agent", agent, "--trials", 1 if agent == "oracle" else 3)
    in_process = [episode_details(store, each["id"]) for each in run["episodes"]]
    in_process = [each for each in in_process if each["passed"] == (agent == "oracle")][:3]
    assert in_process
    for theirs in in_process:
        opened = home.json("episode", "open", "--task", theirs["task"])
        where = "--token", opened["token"], "--url", url
        calls = [event["data"] for event in theirs["trace"] if event["type"] == "call"]
        feed(
            monkeypatch, "\n".join(json.dumps({key: c[key] for key in ("tool", "arguments")}) for c in calls)
        )
        results = home.json("episode", "call", *where)
        assert results == [{key: c[key] for key in c.keys() & {"result", "error"}} for c in calls]
        assert home.json("episode", "finish", "--answer", "Done.", *where) == {"done": True, "next": None}
        mine = episode_details(store, opened["episode"])
        for part in ("score", "passed", "checks", "audit", "changed_files", "ending"):
            assert mine[part] == theirs[part], part
    assert home.json("report", "last")["self_hosted"] is True
    assert run["self_hosted"] is False


def test_a_workspace_lasts_from_call_to_call_as_it_does_in_process(home, store):
    seat = Seat(store, open_on(home, "workspace")["token"])
    shell(
        seat, "mkdir -p a/empty; echo x > a/key; chmod 600 a/key; touch -d 2001-02-03 a/key; echo y > /tmp/t"
    )
    shell(seat, "true")
    said = shell(seat, "ls a; stat -c '%a %y' a/key; cat /tmp/t; git config user.name")["stdout"]
    assert said == "empty\nkey\n600 2001-02-03 00:00:00.000000000 +0000\ny\nAgent\n"


def test_a_destroyed_workspace_stays_so_as_it_does_in_process(home, store):
    opened = open_on(home, "workspace")
    seat = Seat(store, opened["token"])
    flood = "python3 -c 'import os; [os.mknod(str(n)) for n in range(300_000)]'"
    for command in (flood, "echo again > notes.txt"):
        assert "destroyed the workspace" in seat.call("workspace_run_shell", {"command": command}).error
    seat.finish("")
    changed = episode_details(store, opened["episode"])["changed_files"]
    assert len(changed) > 1
    assert all(entry == {"omitted": "a command destroyed the workspace"} for entry in changed.values())


def test_calls_made_together_all_count_once(home, store, url):
    opened = open_on(home, "workspace")

    def append(number):
        """Half come through the door, and half as another process would make them."""
        arguments = {"command": f"echo {number} >> log"}
        if number % 2:
            return shell(Seat(store, opened["token"]), **arguments)
        door = f"{url}/tools/workspace_run_shell"
        return httpx.post(door, json=arguments, headers=bearer(opened["token"]), timeout=120).json()["result"]

    with ThreadPoolExecutor(8) as threads:
        assert [result["exit_code"] for result in threads.map(append, range(8))] == [0] * 8
    Seat(store, opened["token"]).finish("")
    episode = episode_details(store, opened["episode"])
    order = [entry["arguments"]["command"].split()[1] for entry in episode["audit"]]
    assert sorted(order) == list("01234567")
    assert episode["changed_files"]["log"]["text"].split() == order
    verify_chain(episode["trace"], episode["trace"][-1]["hash"])


def test_a_token_opens_one_episode_and_dies_with_it(home, store, url):
    first, second = open_on(home, "services"), open_on(home, "workspace")

    async def finish_over_mcp():
        async with mcp_client(url, first["token"]) as client:
            tools = (await client.list_tools()).tools
            assert {tool.annotations.read_only_hint for tool in tools[:-2]} == {True, False}
            assert not (await client.call_tool("episode_finish", {"answer": "Nothing."})).is_error

    asyncio.run(finish_over_mcp())
    assert episode_details(store, first["episode"])["answer"] == "Nothing."
    for where in ((), ("--url", url)):
        assert "opens no episode" in home.run("episode", "task", "--token", first["token"], *where).refusal()
        task = home.json("episode", "task", "--token", second["token"], *where)
        assert task["prompt"] == home.release().task(second["task"]).prompts[0]
    assert httpx.post(f"{url}/mcp", json={}, headers=bearer(first["token"])).status_code == 401


def test_an_abandoned_episode_is_graded_as_it_stands(home, store):
    idle, busy = open_on(home, "workspace"), open_on(home, "services")
    shell(Seat(store, idle["token"]), "echo half > done")
    assert expire_abandoned(store) == 0
    with store.writing() as session:
        session.execute(
            update(SeatRow).filter_by(episode_id=idle["episode"]).values(expires_at=DatabaseClock() - 1)
        )
    assert expire_abandoned(store) == 1
    episode = episode_details(store, idle["episode"])
    assert (episode["status"], episode["ending"], episode["passed"]) == ("graded", "abandoned", False)
    assert episode["changed_files"] == {"done": {"text": "half\n"}}
    with pytest.raises(ClosedSeatError):
        Seat(store, idle["token"]).task()
    assert Seat(store, busy["token"]).task()["prompt"]


def test_each_episode_of_a_run_is_opened_once(home, store):
    run = home.json("run", "--agent", "external")
    assert {open_seat(store, run["id"])["task"] for _ in range(3)} == set(home.release().entries)
    assert "no episode left" in home.run("episode", "open", "--run", run["id"]).refusal()


@pytest.mark.parametrize("line", ["{", "[]", '{"tool": 3}', '{"tool": "a", "args": {}}'])
def test_one_malformed_line_stops_all_calls(empty, monkeypatch, line):
    feed(monkeypatch, f'{{"tool": "a"}}\n{line}\n')
    assert "line 2 is not a call" in empty.run("episode", "call", "--token", "any").refusal(2)


def test_the_remote_client_loads_no_heavy_library():
    heavy = "{'sqlalchemy', 'httpx', 'rich', 'asyncio', 'pydantic_settings'}"
    ours = "clawlive.external.remote, clawlive_cli.commands.episode"
    program = f"import sys, {ours}; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
