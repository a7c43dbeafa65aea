"""The fixtures that run one test in every kind of sandbox."""

import time
from contextlib import ExitStack

import pytest

from clawlive.sandbox import choose_sandbox
from clawlive.workspace import Workspace
from tests.support.docker import BASE_IMAGE, docker_host
from tests.support.needs import need_bubblewrap

FILES = {"notes.txt": {"text": "one\ntwo\nthree\n"}, "src/app.py": {"text": "print('two')\n"}}
isolated = pytest.mark.parametrize("sandbox", ["bwrap", "docker"], indirect=True)
only_bwrap = pytest.mark.parametrize("sandbox", ["bwrap"], indirect=True)
only_docker = pytest.mark.parametrize("sandbox", ["docker"], indirect=True)
only_unconfined = pytest.mark.parametrize("sandbox", ["none"], indirect=True)
_chosen = {}


class Desk(Workspace):
    """A workspace with short ways to call its tools."""

    def tool(self, name, **arguments):
        return self.call(f"workspace_{name}", arguments, seconds=120)

    def shell(self, command, **arguments):
        result = self.tool("run_shell", command=command, **arguments)
        assert result.error is None
        return result.value

    def prints(self, command):
        result = self.shell(command)
        assert result["exit_code"] == 0, result
        return result["stdout"]


def pytest_generate_tests(metafunc):
    narrowed = any(mark.args[0] == "sandbox" for mark in metafunc.definition.iter_markers("parametrize"))
    if "sandbox" in metafunc.fixturenames and not narrowed:
        metafunc.parametrize("sandbox", ["bwrap", "docker", "none"], indirect=True)


@pytest.fixture
def sandbox(request, monkeypatch, tmp_path_factory):
    kind = request.param
    monkeypatch.setenv("CLAWLIVE_HOME", str(tmp_path_factory.getbasetemp() / "sandbox-home"))
    if kind == "docker":
        monkeypatch.setenv("DOCKER_HOST", docker_host())
    if kind == "bwrap":
        need_bubblewrap()
    if kind not in _chosen:
        _chosen[kind] = choose_sandbox(kind, trusted=False, image=BASE_IMAGE)
    return _chosen[kind]


@pytest.fixture
def open_desk(sandbox):
    with ExitStack() as stack:
        yield lambda files=FILES: stack.enter_context(Desk(sandbox, files))


@pytest.fixture
def desk(open_desk):
    return open_desk()


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.02)
    return value
