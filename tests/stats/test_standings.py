"""The board is kept between requests, and must never be out of date."""

from sqlalchemy import update

from clawlive.access import ANONYMOUS, visible_runs
from clawlive.stats import Board
from clawlive.store.columns import utc_now
from clawlive.store.models import EpisodeRow, RunRow

TASKS = [("hr", "one"), ("hr", "two")]


def change(results, table, id, **values):
    with results.store.writing() as session:
        session.execute(update(table).filter_by(id=id).values(values))


def test_publishing_and_withdrawing_show_at_once(results):
    release = results.release("r", TASKS)

    def shown():
        entries = Board(results.store, release, visible_runs(ANONYMOUS)).describe()["entries"]
        return [(entry["run"], entry["runs"]) for entry in entries]

    one, other = results.run(release, "openai:a", [1, 1], published=True), results.run(release, "b", [1, 0])
    assert len(Board(results.store, release).describe()["entries"]) == 2
    assert shown() == [(one, 1)]
    results.run(release, "openai:a", [0, 0])
    assert shown() == [(one, 2)]
    change(results, RunRow, one, published=False)
    change(results, RunRow, other, published=True)
    assert shown() == [(other, 1)]


def test_a_resumed_run_is_followed_until_it_is_ranked(results):
    release = results.release("r", TASKS)
    run = results.run(release, "openai:a", [None, None])

    def passed():
        board = Board(results.store, release).describe()
        return [[entry["passed"] for entry in board[part]] for part in ("entries", "unranked")]

    assert passed() == [[], [0]]
    change(results, RunRow, run, status="running", ended_at=None)
    assert passed() == [[], [0]]
    change(results, EpisodeRow, f"{run}-1", status="graded", score=1, passed=True)
    assert passed() == [[], [1]]
    change(results, EpisodeRow, f"{run}-2", status="graded", score=1, passed=True)
    change(results, RunRow, run, status="completed", ended_at=utc_now())
    assert passed() == [[2], []]
