import json

import pytest

from tests.support.model_server import KEY, ModelServer, call, say
from tests.support.needs import need_bubblewrap
from tests.support.tiny_team import PERCEIVED, publish_tiny_team


@pytest.fixture(scope="session", autouse=True)
def _bubblewrap():
    need_bubblewrap()


@pytest.fixture
def team(empty):
    """An installation with the release `team`."""
    return publish_tiny_team(empty)


def obedient(request):
    """A pool's model that makes the call in its prompt, and reports only media that it was really sent."""
    last = request.messages[-1]
    if last["role"] == "tool":
        result = request.results[-1]
        return say(result.get("content") or json.dumps(result))
    if isinstance(last["content"], list):
        return say(PERCEIVED[last["content"][0]["text"].removeprefix("/workspace/").removesuffix(":")])
    tool, _, arguments = last["content"].partition(" ")
    return call((tool, arguments))


@pytest.fixture
def pool(tmp_path, monkeypatch):
    """A server for the three models. `pool.file` names them, and a test may replace `pool.script`."""
    monkeypatch.setenv("POOL_KEY", KEY)
    with ModelServer(obedient) as server:
        server.named = {key: {"model": f"my-{key}", "base_url": server.url} for key in ("llm", "vlm", "omni")}
        server.file = tmp_path / "pool.json"
        server.file.write_text(
            json.dumps({k: v | {"api_key_env": "POOL_KEY"} for k, v in server.named.items()})
        )
        server.request = {key: each | {"api_key": KEY} for key, each in server.named.items()}
        yield server
