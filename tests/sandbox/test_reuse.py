"""Proofs use a sandbox again, and must find it as a new one would be."""

from clawlive.sandbox.reuse import reusing
from clawlive.workspace import Workspace, run_probe
from tests.sandbox.kinds import only_unconfined

FILES = {"notes/a.txt": {"text": "one\n"}}
LOOK = "pwd; cat ~/.gitconfig; find . ~ -mindepth 1 -printf '%p %m %y\n' | sort; stat -c '%Y %a' . notes/*"
LITTER = """
    mkdir -p deep/er ~/left && touch deep/er/x ~/left/y .hidden && ln -s ~ link
    echo spoilt > ~/.gitconfig && chmod 0 deep/er deep ~/left notes && chmod 500 . && echo done
"""


def shell(sandbox, command):
    with Workspace(sandbox, FILES) as workspace:
        return workspace.call("workspace_run_shell", {"command": command}, seconds=30).value


def test_nothing_of_one_use_is_left_for_the_next(sandbox, monkeypatch):
    fresh, launch, launched = shell(sandbox, LOOK), sandbox.launch, []
    monkeypatch.setattr(sandbox, "launch", lambda: launched.append(1) or launch())
    with reusing(sandbox) as shared:
        assert shell(shared, LITTER)["stdout"] == "done\n"
        assert shell(shared, LOOK) == fresh
    assert len(launched) == 1


def test_a_command_check_does_not_run_in_the_workspace_that_is_still_open(sandbox):
    with reusing(sandbox) as shared, Workspace(shared, FILES) as workspace:
        workspace.call("workspace_run_shell", {"command": "touch mine"}, seconds=30)
        assert run_probe(shared, FILES, {"command": "ls", "seconds": 30})["stdout"] == "notes\n"
        assert "mine" in workspace.collect()


@only_unconfined
def test_a_folder_that_was_swapped_for_a_link_is_not_followed(sandbox, tmp_path):
    (precious := tmp_path / "precious.txt").write_text("keep")
    with reusing(sandbox) as shared:
        shell(shared, f'rm -r "$TMPDIR" && ln -s {tmp_path} "$TMPDIR" && ln -s {tmp_path} out')
        assert shell(shared, "ls")["stdout"] == "notes\n"
    assert precious.read_text() == "keep"
