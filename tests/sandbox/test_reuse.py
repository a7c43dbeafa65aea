"""Proofs use a sandbox again, and must find it as a new one would be."""

from clawlive.sandbox.reuse import reusing
from clawlive.workspace import Workspace, run_probe
from tests.sandbox.kinds import isolated, only_unconfined

FILES = {"notes/a.txt": {"text": "one\n"}}
LOOK = "pwd; umask; cat ~/.gitconfig; find /workspace /tmp -printf '%p %m %y\n' | sort; stat -c %Y . notes/*"
LITTER = """
    mkdir -p deep/er /tmp/left && touch deep/er/x /tmp/left/y .hidden && ln -s /tmp link
    echo spoilt > ~/.gitconfig && chmod 0 deep/er deep /tmp/left notes && chmod 500 . && echo done
"""


def shell(sandbox, command):
    with Workspace(sandbox, FILES) as workspace:
        return workspace.call("workspace_run_shell", {"command": command}, seconds=30).value


@isolated
def test_nothing_of_one_use_is_left_for_the_next(sandbox, monkeypatch):
    fresh, launch, launched = shell(sandbox, LOOK), sandbox.launch, []
    monkeypatch.setattr(sandbox, "launch", lambda: launched.append(1) or launch())
    with reusing(sandbox) as shared:
        assert shell(shared, LITTER)["stdout"] == "done\n"
        assert shell(shared, LOOK) == fresh
    assert len(launched) == 1


@isolated
def test_a_command_check_does_not_run_in_the_workspace_that_is_still_open(sandbox):
    with reusing(sandbox) as shared, Workspace(shared, FILES) as workspace:
        workspace.call("workspace_run_shell", {"command": "touch mine"}, seconds=30)
        assert run_probe(shared, FILES, {"command": "ls", "seconds": 30})["stdout"] == "notes\n"
        assert "mine" in workspace.collect()


@only_unconfined
def test_folders_of_the_host_are_never_emptied_for_another_use(sandbox):
    with reusing(sandbox) as shared:
        assert shared is sandbox
