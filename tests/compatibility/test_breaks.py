"""The comparisons that hold the promises do notice each kind of break, and allow additions."""

import copy

import pytest

from tests.compatibility.interfaces import broken_calls, broken_routes, commands, lost, python_names, routes
from tests.support.installation import Installation


def schema(document, name):
    return document["components"]["schemas"][name]


def request(document):
    body = document["paths"]["/v1/runs"]["post"]["requestBody"]["content"]["application/json"]
    return schema(document, body["schema"]["$ref"].rpartition("/")[2])


ROUTE_BREAKS = {
    "GET /v1/leaderboard is gone": lambda new: new["paths"].pop("/v1/leaderboard"),
    "no longer gives 200 application/json.pass_rate": lambda new: schema(new, "Run")["properties"].pop(
        "pass_rate"
    ),
    "another type as 200 application/json.planned": lambda new: schema(new, "Run")["properties"].update(
        planned={"type": "string"}
    ),
    "all that it did as application/json.trials": lambda new: request(new)["properties"].pop("trials"),
    "now requires application/json.trials": lambda new: request(new)["required"].append("trials"),
    "all that it did as query:": lambda new: new["paths"]["/v1/runs"]["get"]["parameters"].clear(),
}
CALL_BREAKS = {
    "regrade is gone": lambda new: new.pop("regrade"),
    "run no longer takes --trials": lambda new: new["run"].pop("--trials"),
    "run now requires --fee": lambda new: new["run"].update({"--fee": {"required": True, "choices": []}}),
    "run takes fewer choices for --sandbox": lambda new: new["run"]["--sandbox"]["choices"].pop(),
    "clawlive_graders.Answer no longer takes equals": lambda new: new["clawlive_graders.Answer"].pop(
        "equals"
    ),
}


@pytest.fixture(scope="module")
def document(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("home")).store() as store:
        return routes(store)


@pytest.mark.parametrize("words", ROUTE_BREAKS)
def test_a_broken_route_is_named(document, words):
    ROUTE_BREAKS[words](changed := copy.deepcopy(document))
    assert any(words in each for each in broken_routes(document, changed))


def test_a_new_route_field_or_option_breaks_nothing(document):
    changed = copy.deepcopy(document)
    changed["paths"]["/v1/more"] = changed["paths"]["/v1/runs"]
    request(changed)["properties"]["more"] = {"type": "object", "properties": {"a": {}}, "required": ["a"]}
    schema(changed, "Run")["properties"]["more"] = {"type": "string"}
    assert list(broken_routes(document, changed)) == []


@pytest.mark.parametrize("words", CALL_BREAKS)
def test_a_broken_call_is_named(words):
    CALL_BREAKS[words](changed := commands() | python_names())
    assert list(broken_calls(commands() | python_names(), changed)) == [words]


def test_an_answer_may_gain_fields_but_not_lose_or_change_one():
    then = {"runs": [{"score": 0.5, "id": "a"}]}
    assert list(lost(then, {"runs": [{"score": 0.5, "id": "a", "new": 1}], "more": 2})) == []
    assert list(lost(then, {"runs": [{"score": 0.6}]})) == [
        "the answer.runs[0].score was 0.5 and is 0.6",
        "the answer.runs[0].id is gone",
    ]
    assert len(list(lost(then, {"runs": []}))) == 1
