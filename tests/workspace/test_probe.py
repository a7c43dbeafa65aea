from clawlive.sandbox import choose_sandbox
from clawlive.workspace import run_probe


def test_a_check_that_ends_its_sandbox_has_failed_and_is_no_fault_of_ours():
    reply = run_probe(choose_sandbox("none", trusted=True), {}, {"command": "kill -9 $PPID", "seconds": 30})
    assert (reply["exit_code"], reply["timed_out"]) == (137, False)
    assert "destroyed its sandbox" in reply["stderr"]
