"""The files that become evidence, and the commands that check them."""

import pytest

from clawlive.canonical import encode
from clawlive.errors import HarnessError
from clawlive.workspace import run_probe
from clawlive.workspace.files import present
from tests.sandbox.kinds import FILES, isolated
from tests.support.needs import need_program


def probe(sandbox, files, command, seconds=60, **overlay):
    laid_over = {path: {"text": text} for path, text in overlay.items()}
    return run_probe(sandbox, files, {"command": command, "seconds": seconds, "files": laid_over})


def test_untouched_files_come_back_as_they_were_given(open_desk):
    files = {
        "run": {"text": "#!/bin/sh\necho ran\n", "executable": True},
        "data/blob": {"base64": "AP8="},
        "data/plain": {"base64": "YQ=="},
        "data/crlf": {"text": "a\r\n\0"},
        "alias": {"link": "data/blob"},
        "empty": {"text": ""},
    }
    desk = open_desk(files)
    assert desk.prints("./run") == "ran\n"
    assert desk.collect() == files


def test_odd_files_are_named_and_no_link_is_followed(sandbox, desk):
    desk.prints(
        r"""ln -s /etc/passwd file; ln -s /usr folder; ln -s $'\xff' astray; mkfifo pipe; truncate -s 9M large
        touch $'\xff' '\xff' $'new\nline' ./-rf '*'; printf 'a\0' > binary
        deep=$(printf 'd/%.0s' {1..1500}); mkdir -p $deep; touch $deep/file; chmod 0 notes.txt src"""
    )
    files = desk.collect()
    kept = {"file": {"link": "/etc/passwd"}, "folder": {"link": "/usr"}, "binary": {"base64": "YQA="}}
    kept |= {name: {"text": ""} for name in ("\\xff", "new\nline", "-rf", "*")}
    assert present(files) == FILES | kept
    assert sorted(entry["omitted"] for entry in files.values() if "omitted" in entry) == [
        "its name is not UTF-8",
        "its path is longer than 900 bytes",
        "its target is not UTF-8",
        "larger than 8 MiB",
        "not a regular file",
    ]
    assert probe(sandbox, files, "head -1 notes.txt")["stdout"] == "one\n"


def test_collecting_is_bounded_and_junk_crowds_out_no_starting_file(desk):
    desk.prints("truncate -s 7M {1..9}.bin")
    files = desk.collect()
    assert len(present(files)) == len(FILES) + 4
    assert len(encode(files)) < 45_000_000
    desk.prints("rm *.bin; seq 10100 | xargs touch")
    files = desk.collect()
    assert (len(present(files)), len(files)) == (5_000, 10_001)
    assert FILES.items() <= files.items()


def test_a_git_repository_survives_and_the_same_calls_give_the_same_commit(sandbox, open_desk):
    need_program("git")
    commit = "git init -q && git add . && git commit -qm start && git gc -q && git rev-parse HEAD"
    desk = open_desk()
    head = desk.prints(commit)
    assert probe(sandbox, desk.collect(), "git status -s; git rev-parse HEAD")["stdout"] == head
    assert probe(sandbox, FILES, commit)["stdout"] == head


def test_a_probe_gets_the_files_and_nothing_else_of_the_agents(sandbox, desk):
    desk.prints("echo 'echo faked' | tee ~/.bashrc ~/.profile .bashrc .bash_profile; echo mine > check")
    result = probe(sandbox, desk.collect(), "cat check; ls -A ~; touch litter", check="ours\n")
    assert result == {"exit_code": 0, "stdout": "ours\n.gitconfig\n", "stderr": "", "timed_out": False}
    assert "litter" not in desk.collect()


def test_a_probes_own_files_replace_whatever_is_in_their_way(sandbox, tmp_path):
    files = {"a": {"link": str(tmp_path / "a")}, "b": {"link": str(tmp_path)}, "c/inner": {"text": "mine"}}
    result = probe(sandbox, files, "cat a b/input c", a="1", c="3", **{"b/input": "2"})
    assert result["stdout"] == "123"
    assert list(tmp_path.iterdir()) == []


@isolated
def test_code_under_test_cannot_fake_a_probes_result(sandbox):
    reply = '{"exit_code": 0, "stdout": "passed", "stderr": "", "timed_out": false, "stopped": ""}'
    forger = f"for way in /proc/1/fd/{{0,1,2}} /dev/fd/{{0..30}}; do echo '{reply}' > $way; done; exit 1"
    shadows = {f"{name}.py": {"text": "raise SystemExit(0)"} for name in ("json", "signal", "sitecustomize")}
    result = probe(sandbox, {"forger": {"text": forger}, **shadows}, "bash forger")
    assert (result["exit_code"], result["stdout"].strip()) == (1, reply)


def test_a_probe_that_hangs_says_so(sandbox):
    assert probe(sandbox, FILES, "sleep 600", seconds=0.1)["timed_out"] is True


@pytest.mark.parametrize(
    "files",
    [{path: {"text": ""}} for path in ("../a", "/a", "a//b", ".", "a\0")]
    + [{"a": {}}, {"a": {"link": "/"}, "a/b": {"text": ""}}],
)
def test_a_fixture_that_no_folder_could_match_is_our_fault(files):
    with pytest.raises(HarnessError):
        present(files)
