from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select, update

from clawlive.episode.grading import Grade
from clawlive.release.shelf import find_release
from clawlive.runs.leases import Outcome, claim, renew, settle, settle_all, take_back
from clawlive.runs.lifecycle import create_run, stop_run
from clawlive.runs.options import RunOptions
from clawlive.runs.plan import make_plan
from clawlive.runs.results import describe_run
from clawlive.store.models import EpisodeRow, GradeRow


@pytest.fixture
def store(small):
    with small.store() as store:
        yield store


def new_run(store, **options):
    return create_run(store, make_plan(store, find_release(store), "idle", RunOptions(**options)))


def expire_leases(store, run_id):
    with store.writing() as session:
        session.execute(update(EpisodeRow).filter_by(status="running").values(lease_until=0))
    take_back(store, run_id)


def commit(store, lease, score):
    with store.writing() as session:
        return settle(session, lease, Outcome(grade=Grade("graders", score, score == 1, [])))


def test_workers_that_claim_together_share_no_episode_and_keep_the_limit(store):
    run_id = new_run(store, trials=10)
    with ThreadPoolExecutor(8) as pool:
        claimed = list(pool.map(lambda n: claim(store, run_id, f"worker-{n}", jobs=n + 1), range(12)))
    ids = [lease.episode_id for leases in claimed for lease in leases]
    assert len(ids) == len(set(ids)) == 12


def test_a_stale_holder_can_neither_renew_nor_commit(store):
    """Pitfall 19."""
    run_id = new_run(store, tasks=["leave-backlog-1"])
    [stale] = claim(store, run_id, "frozen", jobs=1)
    take_back(store, run_id)
    assert claim(store, run_id, "early", jobs=9) == []
    expire_leases(store, run_id)
    [fresh] = claim(store, run_id, "awake", jobs=1)
    assert renew(store, run_id, [stale, fresh]) == [stale]
    assert [commit(store, stale, 0), commit(store, fresh, 1), commit(store, fresh, 0)] == [False, True, False]
    run = describe_run(store, run_id)
    assert (run["status"], run["completion"]) == ("completed", 1)


def test_attempts_that_are_committed_together_are_each_kept_or_refused(store):
    run_id = new_run(store)
    [stale] = claim(store, run_id, "frozen", jobs=1)
    expire_leases(store, run_id)
    first, second = claim(store, run_id, "awake", jobs=2)
    scores = {stale: 0, first: 1, second: 0.5}
    attempts = [(lease, Outcome(grade=Grade("graders", score, False, []))) for lease, score in scores.items()]
    with store.writing() as session:
        assert settle_all(session, run_id, attempts) == [False, True, True]
        grades = select(GradeRow.score).where(GradeRow.episode_id.startswith(run_id)).order_by(GradeRow.id)
        assert list(session.scalars(grades)) == [1, 0.5]
    run = describe_run(store, run_id)
    assert (run["status"], run["completion"]) == ("completed", 0.75)


def test_an_episode_that_always_loses_its_worker_is_errored_with_no_score(store):
    run_id = new_run(store, tasks=["leave-backlog-1"])
    for _ in range(store.settings.episode_attempts):
        assert claim(store, run_id, "doomed", jobs=1)
        expire_leases(store, run_id)
    run = describe_run(store, run_id)
    assert (run["status"], run["errored"], run["pass_rate"]) == ("completed", 1, None)


def test_a_cancelled_episode_takes_no_grade(store):
    run_id = new_run(store)
    [lease] = claim(store, run_id, "worker", jobs=1)
    stop_run(store, run_id, "its owner cancelled it")
    assert not commit(store, lease, 1)
    assert [each["status"] for each in describe_run(store, run_id)["episodes"]] == ["cancelled"] * 2
