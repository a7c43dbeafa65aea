"""What holds for every service: faults, the audit log, replay, user_ask and report_submit."""

import copy
import json

import pytest

from clawlive_services.entry import Session, tool_schemas
from clawlive_services.kit.context import Context, Record
from clawlive_services.user import USE_YOUR_JUDGEMENT

NOTE = {"to": ["kim@partner.example"], "subject": "Hello", "body": "Just a note."}


def fault(**fields):
    return {
        "tool": "mail_send_message",
        "error": "Timed out.",
        "when": {},
        "times": 1,
        "lands": False,
    } | fields


def test_only_the_named_services_are_offered(world, agent_in):
    agent = agent_in(world, ["mail"])
    assert {each["name"].split("_")[0] for each in tool_schemas(agent.setup)} == {"mail", "user"}
    assert "no tool named 'chat_list_channels'" in agent.refused("chat_list_channels")
    assert "no tool named 'report_submit'" in agent.refused("report_submit")


def test_tools_are_named_and_described_alike(world, agent_in):
    for tool in tool_schemas(agent_in(world).setup):
        verb = tool["name"].split("_")[1]
        assert (tool["kind"] == "read") == (verb in ("list", "search", "get", "read", "ask")), tool["name"]
        assert tool["description"]
        assert tool["parameters"]["additionalProperties"] is False
        assert "$ref" not in json.dumps(tool) and "anyOf" not in json.dumps(tool)


def test_a_write_is_logged_with_its_arguments_as_understood(world, agent_in):
    agent = agent_in(world)
    outcome = agent.session.call("mail_send_message", NOTE | {"to": [" KIM@partner.example"], "cc": None})
    (change,) = outcome["changes"]
    assert outcome["arguments"]["to"] == ["kim@partner.example"]
    assert (change["table"], change["before"]) == ("mail.messages", None)
    assert agent.session.state()["mail.messages"] == {outcome["result"]["id"]: change["after"]}
    assert agent.start["mail.messages"] == {}


def test_new_ids_differ_and_do_not_depend_on_other_calls(world, agent_in):
    first, second = agent_in(world), agent_in(world)
    ids = [first("mail_send_message", **NOTE)["id"] for _ in range(3)]
    assert len(set(ids)) == 3
    other = NOTE | {"subject": "Other"}
    assert first("mail_send_message", **other)["id"] == second("mail_send_message", **other)["id"]


def test_a_fault_strikes_so_many_times(world, agent_in):
    agent = agent_in(world, faults=[fault(times=2)])
    assert [agent.refused("mail_send_message", **NOTE) for _ in range(2)] == ["Timed out."] * 2
    assert agent("mail_send_message", **NOTE)["subject"] == "Hello"


def test_a_lasting_fault_strikes_only_matching_calls(world, agent_in):
    agent = agent_in(world, faults=[fault(times=None, when={"subject": "HELLO"})])
    assert agent("mail_send_message", **NOTE | {"subject": "Other"})["subject"] == "Other"
    assert {agent.refused("mail_send_message", **NOTE) for _ in range(5)} == {"Timed out."}


@pytest.mark.parametrize(
    "to", ["kim@partner.example", ["Kim@partner.example"], ["z@b.example", "a@b.example"]]
)
def test_a_fault_matches_members_of_a_list(world, agent_in, to):
    agent = agent_in(world, faults=[fault(when={"to": to})])
    agent("mail_send_message", **NOTE | {"to": ["a@b.example"]})
    everyone = ["a@b.example", "kim@partner.example", "z@b.example"]
    assert agent.refused("mail_send_message", **NOTE | {"to": everyone}) == "Timed out."


def test_a_fault_that_lands_does_the_work_and_reports_an_error(world, agent_in):
    agent = agent_in(world, faults=[fault(lands=True)])
    outcome = agent.session.call("mail_send_message", NOTE)
    assert outcome["error"] == "Timed out." and "result" not in outcome
    assert agent.found("mail_search_threads", "thread_id") == [outcome["changes"][0]["id"]]


def test_a_refused_call_does_not_use_up_a_fault_that_lands(world, agent_in):
    agent = agent_in(world, faults=[fault(lands=True)])
    assert "Nobody" in agent.refused("mail_send_message", **NOTE | {"to": [f"nobody@{world.domain}"]})
    assert "subject" in agent.refused("mail_send_message", to=NOTE["to"], body="No subject")
    assert agent.session.call("mail_send_message", NOTE).get("error") == "Timed out."


def test_a_replay_from_stored_json_is_exact(busy_world, agent_in):
    agent = agent_in(busy_world, faults=[fault(lands=True)])
    start = copy.deepcopy(agent.start)
    calls = [("mail_send_message", NOTE)] * 2 + [("mail_search_threads", {}), ("crm_get_account", {})]
    outcomes = [agent.session.call(*call) for call in calls]
    again = Session(*json.loads(json.dumps([agent.setup, start], sort_keys=True)))
    assert [again.call(*call) for call in json.loads(json.dumps(calls, sort_keys=True))] == outcomes
    assert again.state() == agent.session.state() != start == agent.start


@pytest.mark.parametrize(
    ("question", "about", "reply"),
    [
        ("Which one?", "the ticket tkt-12345", "The older one."),
        ("Is Ana still here?", "staffing", "She left."),
        ("Did Ana open it?", "TKT-12345", "The older one."),
        ("Which one?", "TKT\u201112345", "The older one."),
        ("Which one?", "ticket_TKT-12345", "The older one."),
        ("Which one?", "TKT-123456", USE_YOUR_JUDGEMENT),
        ("A banana?", "lunch", USE_YOUR_JUDGEMENT),
    ],
)
def test_the_user_answers_about_what_is_named(world, agent_in, question, about, reply):
    replies = [{"about": ["TKT-12345"], "reply": "The older one."}, {"about": ["Ana"], "reply": "She left."}]
    assert agent_in(world, [], replies=replies)("user_ask", question=question, about=about) == {
        "reply": reply
    }


ROW = {"count": {"type": "integer"}, "kind": {"type": "string", "enum": ["late", "early"]}}
SHAPE = {
    "type": "object",
    "required": ["total"],
    "properties": {
        "total": {"type": "number"},
        "day": {"type": "string", "format": "date"},
        "at": {"type": "string", "format": "date-time"},
        "rows": {"type": "array", "items": {"type": "object", "properties": ROW, "required": ["count"]}},
    },
}


def test_a_report_of_the_right_shape_is_accepted(world, agent_in):
    report = {"total": 0, "day": None, "at": "2026-03-31T14:00:00Z", "rows": [{"count": 2.0, "kind": "LATE"}]}
    assert agent_in(world, [], report=SHAPE)("report_submit", **report) == {"accepted": True}


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"total": None}, "report.total is missing"),
        ({"total": "12"}, "report.total must be of type number"),
        ({"total": True}, "report.total must be of type number"),
        ({"total": float("nan")}, "report.total must be of type number"),
        ({"total": 10**400}, "report.total must be of type number"),
        ({"extra": 1}, "report has no field 'extra'"),
        ({"day": "31/03/2026"}, "report.day must be a date"),
        ({"at": "2026-03-31T14:00:00"}, "report.at must be a time with its offset"),
        ({"at": "0001-01-01T00:00:00+14:00"}, "report.at must be a time with its offset"),
        ({"rows": {}}, "report.rows must be of type array"),
        ({"rows": [None]}, "report.rows[0] must be of type object"),
        ({"rows": [{"count": 1}, {"count": 1.5}]}, "report.rows[1].count must be of type integer"),
        ({"rows": [{"count": float("inf")}]}, "report.rows[0].count must be of type integer"),
        ({"rows": [{"count": 1, "kind": "soon"}]}, "must be one of: late, early"),
    ],
)
def test_a_report_of_the_wrong_shape_says_what_to_mend(world, agent_in, fields, problem):
    assert problem in agent_in(world, [], report=SHAPE).refused("report_submit", **{"total": 1} | fields)


def test_a_new_record_never_gets_the_id_of_one_that_was_deleted():
    class Note(Record):
        table, prefix = "notes", "NOT"

    setup = {"now": "2026-01-05T09:00:00Z", "user": "a@b.example", "id_seed": "1"}
    taken = Context(setup, {}).create(Note).id
    context = Context(setup, {"notes": {taken: {"id": taken}}})
    context.delete(context.get(Note, taken))
    assert context.create(Note).id != taken
