"""The speed benchmark's own work and checks. Nothing here is timed."""

import sys
from dataclasses import replace

import pytest

from benchmarks.speed import workload
from benchmarks.speed.__main__ import prepare
from benchmarks.speed.commands import take
from clawlive.errors import ClawliveError


@pytest.fixture
def harnesses(small, tmp_path, monkeypatch):
    for module in ("workload", "harnesses"):
        monkeypatch.setattr(f"benchmarks.speed.{module}.TASKS", 3)
    return prepare(small.release(), tmp_path, tmp_path / "no-inspect")


def test_a_run_counts_only_if_every_call_gave_its_result(harnesses):
    assert [len(each["calls"]) for each in harnesses.samples] == [workload.CALLS] * 3
    assert '"graded": 3' in harnesses.embedded().stdout
    spoilt = [each | {"results": ["{}", *each["results"][1:]]} for each in harnesses.samples]
    with pytest.raises(ClawliveError, match="lacks the right answer"):
        replace(harnesses, samples=spoilt).embedded()


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_memory_is_that_of_the_whole_tree(tmp_path):
    child = "import time; held = b'x' * 2**27; time.sleep(1)"
    parent = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])"
    assert take([sys.executable, "-c", parent], {}, tmp_path).mib > 128
