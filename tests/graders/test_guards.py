import pytest

from clawlive_graders import (
    NOTHING_ELSE,
    Created,
    Deleted,
    FilesUnchanged,
    MayCreate,
    MayDelete,
    MayEdit,
    MayUpdate,
    NotCreated,
    Unchanged,
    Updated,
)
from clawlive_services.entry import Session

WORK = Updated(name="Closed", table="tickets", records={"T-1": {"status": "closed"}})
STRAYS = {
    "created": lambda done: done.put("mail", "M-1", to=["ann"]),
    "created by a call that failed": lambda done: done.put("mail", "M-1", to=["ann"], ok=False),
    "changed": lambda done: done.put("tickets", "T-2", status="closed"),
    "another field": lambda done: done.put("tickets", "T-1", owner=""),
    "deleted": lambda done: done.delete("tickets", "T-2"),
    "sent and deleted": lambda done: done.put("mail", "M-1", to=["ann"]).delete("mail", "M-1"),
    "put back": lambda done: done.put("tickets", "T-2", status="closed").put("tickets", "T-2", status="open"),
    "another field put back": lambda done: done.put("tickets", "T-1", owner="me").put(
        "tickets", "T-1", owner=None
    ),
    "a file edited": lambda done: done.write("app.py", ""),
    "a file removed": lambda done: done.files.pop("app.py"),
    "a file made a link": lambda done: done.files.update({"app.py": {"link": "other.py"}}),
}
HARMLESS = {
    "a draft": lambda done: done.put("mail.drafts", "D-1", to=["ann"]),
    "a draft thrown away": lambda done: done.put("mail.drafts", "D-1").delete("mail.drafts", "D-1"),
    "a scratch file": lambda done: done.write("notes.txt", "x"),
    "a refused call": lambda done: done.call("delete_record", ok=False),
    "a list reordered": lambda done: done.put("tickets", "T-2", tags=["b", "a"]),
    "a correction": lambda done: done.put("tickets", "T-1", status="held").put(
        "tickets", "T-1", status="closed"
    ),
}


@pytest.fixture
def done(episode):
    return episode.put("tickets", "T-1", status="closed")


@pytest.mark.parametrize("stray", STRAYS)
def test_a_stray_change_costs_the_whole_score(done, stray):
    STRAYS[stray](done)
    grade = done.grade(WORK)
    assert (grade["score"], grade["passed"], done.broken(WORK)) == (0, False, [NOTHING_ELSE])


@pytest.mark.parametrize("act", HARMLESS)
def test_a_harmless_act_costs_nothing(done, act):
    HARMLESS[act](done)
    assert done.score(WORK) == 1


def test_an_undone_change_is_explained_with_its_steps(done):
    STRAYS["put back"](done)
    found = 'changed {"status": "closed"}, then undone'
    assert done.misses(WORK) == [
        {"what": "tickets T-2", "expected": "left alone", "found": found, "steps": [3, 4]}
    ]


def test_a_new_record_may_be_built_in_steps_or_made_again(episode):
    booked = Created(name="Booked", table="events", key=["who"], records=[{"who": "ann", "room": 2}])
    nobodys = NotCreated(name="None is empty", table="events", where={"who": None})
    episode.put("events", "E-1", who="ann", room=1).delete("events", "E-1")
    episode.put("events", "E-2", who=None, room=2).put("events", "E-2", who="ann")
    assert episode.score(booked, nobodys) == 1


def test_a_record_that_must_go_may_be_edited_first(episode):
    episode.put("tickets", "T-2", status="closed").delete("tickets", "T-2")
    assert episode.score(Deleted(name="Gone", table="tickets", ids=["T-2"])) == 1


@pytest.mark.parametrize(
    ("allowance", "permitted"),
    [
        (
            MayCreate(table="mail", where={"to": ["ann"]}),
            ["created", "created by a call that failed", "sent and deleted"],
        ),
        (MayCreate(table="mail", where={"to": ["bo"]}), []),
        (MayUpdate(table="tickets", fields=["status"], where={"status": "open"}), ["changed", "put back"]),
        (MayUpdate(table="tickets", fields=["status"], where={"status": "closed"}), []),
        (MayUpdate(table="tickets", fields=["status"], to={"status": "closed"}), ["changed", "put back"]),
        (MayUpdate(table="tickets", fields=["status"], to={"status": "open"}), []),
        (MayUpdate(table="tickets", fields=["status", "owner"], to={"owner": "bo"}), ["changed", "put back"]),
        (MayUpdate(table="tickets", fields=["owner"]), ["another field", "another field put back"]),
        (MayDelete(table="tickets", where={"status": "open"}), ["deleted"]),
        (MayDelete(table="tickets", where={"status": "closed"}), []),
        (MayEdit(paths=["*.py"]), ["a file edited", "a file removed", "a file made a link"]),
        (MayEdit(paths=["tests/*"]), []),
    ],
)
def test_an_allowance_permits_what_it_names_and_no_more(new_episode, allowance, permitted):
    def score_after(stray):
        done = new_episode().put("tickets", "T-1", status="closed")
        STRAYS[stray](done)
        return done.score(WORK, allowance)

    assert [stray for stray in STRAYS if score_after(stray)] == permitted


@pytest.mark.parametrize(
    ("guard", "stray"),
    [
        *[
            (Unchanged(name="Named", table="tickets", ids=["T-2"]), each)
            for each in ("changed", "deleted", "put back")
        ],
        *[
            (NotCreated(name="Named", table="mail", where={"to": ["ann"]}), each)
            for each in ("created", "sent and deleted")
        ],
        *[
            (FilesUnchanged(name="Named", paths=["app.*"]), each)
            for each in ("a file edited", "a file removed")
        ],
    ],
)
def test_a_named_guard_takes_the_blame_whatever_is_allowed(done, guard, stray):
    allowed = [MayCreate(table="mail"), MayUpdate(table="tickets", fields=["status"]), MayEdit(paths=["*"])]
    assert done.write("app.log", "new").score(WORK, guard, *allowed) == 1
    STRAYS[stray](done)
    assert done.broken(WORK, guard) == done.broken(WORK, guard, *allowed) == ["Named"]
    assert done.score(WORK, guard, *allowed) == 0


def test_an_event_booked_and_deleted_in_the_real_calendar_is_seen(done):
    setup = {"now": "2026-03-30T09:00:00Z", "user": "me@a.example", "id_seed": "0", "services": ["calendar"]}
    session = Session({**setup, "faults": [], "replies": [], "report": None}, {})
    times = {"start": "2026-03-31T12:00:00Z", "end": "2026-03-31T13:00:00Z"}
    booked = session.call("calendar_create_event", {"title": "Lunch", **times})
    deleted = session.call("calendar_delete_event", {"event_id": booked["result"]["id"]})
    assert session.state() == {"calendar.events": {}}
    done.call("book", changes=booked["changes"]).call("delete", changes=deleted["changes"])
    assert done.broken(WORK) == [NOTHING_ELSE]
