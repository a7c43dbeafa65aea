import json

import pytest

from clawlive.team.errors import ToolError
from clawlive.team.structured import Shape


@pytest.mark.parametrize(
    ("schema", "reply"),
    [
        ({"type": "array", "prefixItems": [{"type": "string"}], "items": False}, ["total"]),
        ({"type": "array", "prefixItems": [{"type": "string"}], "items": {"type": "number"}}, ["total", 3]),
        ({"type": "object", "patternProperties": {"^q": {}}, "additionalProperties": False}, {"q1": 3}),
    ],
)
def test_a_keyword_that_is_not_enforced_refuses_no_reply_that_fits(schema, reply):
    assert Shape(schema).read(json.dumps(reply)) == reply


@pytest.mark.parametrize(
    ("schema", "reply"),
    [({"items": {"type": "number"}}, ["total"]), ({"additionalProperties": False}, {"q1": 3})],
)
def test_items_and_further_properties_are_enforced(schema, reply):
    with pytest.raises(ToolError, match="does not fit"):
        Shape(schema).read(json.dumps(reply))
