import os
import subprocess
from datetime import datetime

import pytest

from clawlive_fixtures.artefacts.git import commit, repository
from tests.support.needs import need_program

WHEN = "2026-03-02T09:30:00+05:30"
BY = {"author": "Ann Ito <ann@firm.example>", "at": datetime.fromisoformat(WHEN)}
# Names that sort differently as folders, and sizes on both sides of a stored block.
FILES = {"a.b": "", "a/b/c.txt": "deep\n", "a0": "é\n", "run": "#!/bin/sh\n", "ü.txt": "x" * 65_535}
FILES["large"] = "y" * 140_000


@pytest.fixture
def git(tmp_path):
    need_program("git")
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        environment |= {f"GIT_{role}_NAME": "Ann Ito", f"GIT_{role}_EMAIL": "ann@firm.example"}
        environment[f"GIT_{role}_DATE"] = WHEN

    def run(*arguments):
        ran = subprocess.run(
            ["git", *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert ran.returncode == 0, ran.stderr
        return ran.stdout

    return run


def lay_out(folder, files):
    for name, content in files.items():
        path, data = folder / name, content.encode() if isinstance(content, str) else content
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        path.chmod(0o755 if data.startswith(b"#!") else 0o644)


def lay_out_repository(folder, *arguments, **keywords):
    lay_out(folder, repository(*arguments, **keywords))
    (folder / ".git/refs").mkdir()  # As a sandbox does.


def test_git_finds_it_sound_and_clean_and_can_merge(git, tmp_path):
    base = commit(None, "Start", FILES, **BY)
    main, topic = commit(base, "Drop", {"a0": None}, **BY), commit(base, "Add", {"new": "1\n"}, **BY)
    lay_out_repository(tmp_path, {"main": main, "topic": topic}, "main", refs={"tags/v1": base})
    assert git("fsck", "--full", "--strict", "--unreachable") == ""
    assert git("status", "--porcelain") == ""
    assert git("log", "--format=%s", "v1..topic") == "Add\n"
    git("merge", "--no-edit", "topic")
    assert (tmp_path / "new").exists() and not (tmp_path / "a0").exists()


def test_a_commit_has_the_id_that_git_gives_it(git, tmp_path):
    lay_out(tmp_path, FILES)
    git("init")
    git("add", ".")
    git("commit", "-m", "Start")
    assert git("rev-parse", "HEAD").strip() == commit(None, "Start", FILES, **BY).id


def test_what_no_reference_reaches_is_left_out():
    base = commit(None, "Start", {"a": "broken"}, **BY)
    commit(base, "Fix", {"a": "the solution"}, **BY)
    packed = b"".join(each for each in repository({"main": base}, "main").values() if isinstance(each, bytes))
    assert b"broken" in packed and b"the solution" not in packed


def test_the_bytes_do_not_depend_on_the_order_of_the_files():
    one, other = (commit(None, "Start", dict(order(FILES.items())), **BY) for order in (list, reversed))
    assert repository({"main": one}, "main") == repository({"main": other}, "main")
