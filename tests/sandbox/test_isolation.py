"""What a command can see and reach."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

from clawlive.sandbox import box, choose_sandbox, mounts, program
from tests.sandbox.kinds import FILES, Desk, isolated, only_bwrap, only_unconfined
from tests.support.needs import REPOSITORY


def test_a_listener_on_the_host_is_reached_only_without_a_sandbox(sandbox, desk):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        result = desk.shell(f"echo hello > /dev/tcp/127.0.0.1/{listener.getsockname()[1]}")
    assert (result["exit_code"] == 0) == (sandbox.name == "none")


@isolated
def test_loopback_is_the_only_network_and_works(desk):
    routes = desk.prints("tail -n +2 /proc/net/route")
    assert [line for line in routes.splitlines() if not line.startswith("lo")] == []
    serve = "s = socket.create_server(('localhost', 0)); socket.create_connection(s.getsockname())"
    assert desk.shell(f'python3 -c "import socket; {serve}"')["exit_code"] == 0


@isolated
def test_only_the_workspace_and_temporary_folders_are_writable(desk):
    unwalked = (
        r"\( -path /proc -o -path /sys -o -path /dev/mqueue -o -path /dev/pts -o -path '/usr/*/*' \) -prune"
    )
    found = desk.shell(f"find / {unwalked} -o -type d -writable -print -prune")["stdout"]
    assert sorted(found.split()) == ["/dev/shm", "/tmp", "/workspace"]


@isolated
def test_commands_have_no_privileges(desk):
    status = dict(line.split(":\t") for line in desk.prints("cat /proc/self/status").splitlines())
    assert status["Uid"].split() == ["65534"] * 4
    assert int(status["CapEff"], 16) == int(status["CapPrm"], 16) == 0
    assert status["NoNewPrivs"] == "1"


@isolated
def test_nothing_of_the_host_is_in_sight(desk, tmp_path):
    (tmp_path / "release.json").write_text("{}")
    for path in (tmp_path / "release.json", REPOSITORY / "pyproject.toml", Path(sys.prefix) / "pyvenv.cfg"):
        assert desk.shell(f"test -e '{path}'")["exit_code"] == 1
    assert desk.shell(f"ls -A '{Path.home()}'")["stdout"] == ""
    assert "No module named" in desk.shell("python3 -c 'import clawlive'")["stderr"]
    *processes, shell = desk.prints("cd /proc; echo [0-9]* $$").split()
    assert processes == ["1", shell]


def test_the_environment_is_not_passed_on(monkeypatch, open_desk):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-planted")
    seen = open_desk().shell("env; cat /proc/$PPID/environ /proc/$PPID/cmdline")["stdout"]
    assert "TZ=UTC" in seen
    assert "sk-planted" not in seen


def test_two_workspaces_share_nothing(open_desk):
    one, other = open_desk(), open_desk()
    one.prints("touch mine $TMPDIR/mine")
    assert other.shell("test -e mine || test -e $TMPDIR/mine")["exit_code"] == 1


@only_bwrap
def test_a_release_under_usr_is_hidden(desk):
    assert desk.prints("ls /usr/share")
    with Desk(choose_sandbox("bwrap", trusted=False, hidden=[Path("/usr/share")]), FILES) as hiding:
        assert hiding.prints("ls /usr/share") == ""


@only_bwrap
def test_our_python_is_lent_to_a_system_that_has_none(sandbox, monkeypatch):
    which = mounts.shutil.which
    monkeypatch.setattr(
        mounts.shutil, "which", lambda name, **where: name != "python3" and which(name, **where)
    )
    with Desk(choose_sandbox("bwrap", trusted=False), FILES) as desk:
        assert desk.prints("which python3; python3 src/app.py") == "/opt/python/bin/python3\ntwo\n"
        assert "No module named" in desk.shell("python3 -c 'import pip'")["stderr"]


@only_unconfined
def test_without_a_sandbox_python_can_still_find_its_library(open_desk, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", "/opt/my python/lib", prepend=os.pathsep)
    assert open_desk().prints("echo $LD_LIBRARY_PATH") == os.environ["LD_LIBRARY_PATH"] + "\n"


@only_bwrap
def test_it_works_for_a_user_who_is_not_root(sandbox):
    # The checkout may be closed to that user, so all is loaded before root is given up.
    script = """
import json, os
from clawlive.sandbox import choose_sandbox
from clawlive.workspace import run_probe
choose_sandbox("none", trusted=True)
if os.geteuid() == 0:
    os.setgroups([]); os.setgid(4242); os.setuid(4242)
probe = {"command": "chmod 0 a; chmod 600 a; cat a; id -u; touch /usr/a", "seconds": 60}
print(json.dumps(run_probe(choose_sandbox("auto", trusted=False), {"a": {"text": "A"}}, probe)))
"""
    environment = os.environ | {"DOCKER_HOST": "unix:///nonexistent/clawlive.sock"}
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=environment)
    assert ran.returncode == 0, ran.stderr
    result = json.loads(ran.stdout)
    assert result["stdout"] == "A65534\n"
    assert "Read-only" in result["stderr"]


@only_bwrap
def test_another_version_of_python_inside_gets_the_source(open_desk, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys.implementation, "cache_tag", "cpython-39999")
        patch.setattr(program.marshal, "dumps", lambda _: b"not bytecode")
        line = program.guest_program.__wrapped__()
    monkeypatch.setattr(box, "guest_program", lambda: line)
    assert open_desk().prints("head -1 notes.txt") == "one\n"
