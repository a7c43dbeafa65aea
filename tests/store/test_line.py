"""Who is sent next, on both databases, with no process but this one."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from clawlive.access import OPERATOR, QuotaError, authenticate
from clawlive.access.keys import create_key
from clawlive.episode.grading import Grade
from clawlive.errors import HarnessError
from clawlive.hosting.dispatch import dispatch
from clawlive.hosting.plans import MAX_FAILED_STARTS, note_failed_start
from clawlive.hosting.reading import show_run
from clawlive.hosting.requests import RunRequest
from clawlive.hosting.submission import submit
from clawlive.hosting.sweeper import recover_lost_work
from clawlive.runs.leases import Outcome, claim, settle
from clawlive.store.columns import DatabaseClock
from clawlive.store.models import EpisodeRow, RunRow, WorkerRow


def caller(store, name, **quotas):
    return authenticate(store, create_key(store, name, operator=True, quotas=quotas)["key"])


def queue(store, owner, **fields):
    return submit(store, owner, RunRequest(agent={"spec": "idle"}, **fields))


def add_worker(store, slots, queues=("plain",)):
    with store.writing() as session:
        session.add(
            WorkerRow(name="-".join(queues), queues=list(queues), slots=slots, seen_at=DatabaseClock())
        )


def change(store, table, **values):
    with store.writing() as session:
        session.execute(update(table).values(values))


def take(store, message):
    [lease] = claim(store, message.run_id, "worker", jobs=1000, only=[message.episode_id])
    return lease


def finish(store, lease, score=1.0):
    with store.writing() as session:
        return settle(session, lease, Outcome(grade=Grade(graders="g", score=score, passed=True, checks=[])))


def test_slots_are_shared_by_submitter_and_not_by_run(store):
    alice, bob = caller(store, "alice"), caller(store, "bob")
    hers, his = [queue(store, alice, trials=20) for _ in range(3)], queue(store, bob, trials=20)
    add_worker(store, 12)
    assert Counter(each.run_id for each in dispatch(store, 100)) == dict.fromkeys(hers, 2) | {his: 6}
    assert dispatch(store, 100) == []


def test_a_single_slot_goes_round(store):
    runs = [queue(store, caller(store, name), trials=5) for name in "abc"]
    add_worker(store, 1)
    served = []
    for _ in range(6):
        [message] = dispatch(store, 100)
        finish(store, take(store, message))
        served.append(message.run_id)
    assert served == runs * 2


def test_dispatchers_at_once_send_each_episode_once_and_keep_the_limit(store):
    queue(store, OPERATOR, trials=50, jobs=20)
    add_worker(store, 100)
    with ThreadPoolExecutor(8) as pool:
        sent = [message for batch in pool.map(lambda _: dispatch(store, 3), range(16)) for message in batch]
    assert len(sent) == len(set(sent)) == 20


def test_a_run_waits_for_a_worker_that_can_play_it_and_says_so(store):
    run_id = queue(store, OPERATOR)
    assert show_run(store, OPERATOR, run_id)["waiting"] == {
        "reason": "no worker is running; the operator must start one",
        "position": 1,
        "running": 0,
        "workers": 0,
        "heartbeat_seconds": None,
    }
    change(store, RunRow, queue="containers")
    add_worker(store, 8)
    assert dispatch(store, 100) == []
    assert "no running worker can run containers" in show_run(store, OPERATOR, run_id)["waiting"]["reason"]
    add_worker(store, 1, ("plain", "containers"))
    assert [message.queue for message in dispatch(store, 100)] == ["containers"]
    change(store, WorkerRow, seen_at=DatabaseClock() - 600)
    wait = show_run(store, OPERATOR, run_id)["waiting"]
    assert (wait["workers"], wait["heartbeat_seconds"] >= 600) == (0, True)


def test_a_lost_message_is_sent_again_but_a_fresh_one_is_not(store):
    queue(store, OPERATOR)
    add_worker(store, 8)
    sent = dispatch(store, 100)
    recover_lost_work(store)
    assert dispatch(store, 100) == []
    change(store, EpisodeRow, sent_at=DatabaseClock() - 31)
    recover_lost_work(store)
    assert dispatch(store, 100) == sent != []


def test_a_stale_holders_grade_is_refused(store):
    run_id = queue(store, OPERATOR)
    add_worker(store, 1)
    stale = take(store, *dispatch(store, 1))
    change(store, EpisodeRow, lease_until=DatabaseClock() - 1)
    recover_lost_work(store)
    fresh = take(store, *dispatch(store, 1))
    assert fresh.episode_id == stale.episode_id
    assert [finish(store, stale, 0.1), finish(store, fresh, 0.9), finish(store, stale, 0.1)] == [
        False,
        True,
        False,
    ]
    assert show_run(store, OPERATOR, run_id)["completion"] == 0.9


def test_a_start_that_keeps_failing_is_told_and_then_given_up(store):
    run_id = queue(store, OPERATOR)
    for _ in range(MAX_FAILED_STARTS):
        assert show_run(store, OPERATOR, run_id)["status"] == "queued"
        note_failed_start(store, run_id, HarnessError("the store is away"))
        assert show_run(store, OPERATOR, run_id)["reason"] == "a worker could not start it: the store is away"
    run = show_run(store, OPERATOR, run_id)
    assert (run["status"], run["graded"], run["pass_rate"]) == ("cancelled", 0, None)


@pytest.mark.parametrize("quotas", [{"open_runs": 3}, {"episodes_per_day": 7}])
def test_submissions_at_once_do_not_slip_past_a_quota(store, quotas):
    alice = caller(store, "alice", **quotas)
    with ThreadPoolExecutor(8) as pool:
        tries = [pool.submit(queue, store, alice) for _ in range(8)]
    assert Counter(type(each.exception()) for each in tries) == {type(None): 3, QuotaError: 5}
