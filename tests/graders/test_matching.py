from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clawlive_graders import (
    all_of,
    between,
    exactly,
    having,
    in_order,
    includes,
    mentions,
    near,
    none_of,
    one_of,
)
from clawlive_graders.expectations import OPERATORS, as_data, describe, operator_of
from clawlive_graders.matching import matches, pair_up

NAN, INFINITY = float("nan"), float("inf")
NOON = datetime(2026, 3, 31, 12, tzinfo=UTC)
ANN = "ann@a.example"

# What is expected, what means the same, and what does not.
CASES = [
    (
        "O'Neil-Ray Ltd",
        ["  o\u2019neil\u2011ray\u00a0 LTD\n"],
        ["ONeil-Ray Ltd", "", None, ["O'Neil-Ray Ltd"]],
    ),
    ("caf\u00e9", ["CAFE\u0301"], ["cafe"]),
    ("", ["", " "], [None, 0, False, []]),
    ("1250.50", [1250.5, "1250.50"], [1250, None]),
    ("1.10", ["1.10"], ["1.1"]),
    ("007", ["007"], [7, "7"]),
    ("1", [1, 1.0], [True]),
    (0, [0.0, -0.0, "0.00", "-0"], [None, NAN, "NaN", "", False, [], {}, "null", 0.001]),
    (1, [1.0, "+1", " 1 ", "1E0"], [True, "true", [1], "2-1"]),
    (102, ["102."], ["10\u00b2", "1_02", "1,02"]),
    (
        Decimal("-1250.50"),
        [-1250.5, "-1,250.50", "\u22121250.5"],
        [1250.5, -1250.51, "-1.250,50", "-$1250.5"],
    ),
    (0.3, [0.1 + 0.2, ".3"], [0.3000001, INFINITY, "1e999"]),
    (1_774_958_400_000, [1.7749584e12], [1_774_958_400_001]),
    (Decimal("90000000000.10"), [90000000000.1], [90000000000.11]),
    (10**40 + 1, [10**40 + 1], [10**40]),
    (True, [True, "TRUE"], [1, "1", False, None]),
    (False, [False, "false"], [0, "", None, []]),
    (None, [None], [0, "", False, [], "null"]),
    (date(2026, 3, 31), ["2026-03-31"], ["2026-03-30", "2026-03-31T23:00:00Z", 20260331]),
    (
        NOON,
        [
            "2026-03-31T14:00+02:00",
            "2026-03-31t12:00:00.000z",
            "2026-03-31 12:00 UTC",
            "2026-03-31 07:00:00 -0500",
        ],
        ["2026-03-31T12:00:00", "2026-03-31T12:00:00+02:00", "0001-01-01T00:00+23:00", "2026-13-31T12:00Z"],
    ),
    ("2026-03-31T12:00:00", ["2026-03-31 12:00"], ["2026-03-31T12:00:00Z"]),
    (["a", "b"], [["B", "a"]], [["a"], ["a", "a"], ["a", "b", "b"], "ab", None]),
    ([], [[]], [None, "", {}, [None]]),
    ({"b", "a"}, [["b", "a"]], [["a"]]),
    ({"a": 1, "b": None}, [{"b": None, "a": "1"}], [{"a": 1}, {"a": 1, "b": None, "c": 2}, None]),
    ({"Ann Lee": 1, "B": 2}, [{"ann  lee": 1, "b": 2}], [{"Ann Lee": 1, "b": 2, "B": 2}, {"Ann": 1, "B": 2}]),
    ({"a": 1, "A": 2}, [{"A": 2, "a": 1}], [{"A": 1, "a": 2}, {"a ": 1, "A": 2}]),
    ({"a": one_of(None, 1)}, [{}, {"a": None}, {"a": 1}], [{"a": 0}, {"b": 1}]),
    (one_of("a", 2), ["A", "2"], ["b", None, ["a", 2]]),
    (all_of(mentions("a"), none_of(mentions("b"))), ["a c"], ["a b", "c", None]),
    (none_of("a"), ["b", None], ["A"]),
    (none_of("a", None), ["b"], [None]),
    (
        mentions("T-1", "Ann Lee"),
        ["_t\u20111_ is ANN\nLEE's.", "Ann Lee: T-1,T-2"],
        ["T-12 Ann Lee", "T-1", None],
    ),
    (mentions(ANN), [f"<{ANN}>.", f"Ask '{ANN}'.", f"_{ANN}_"], [f"jo.{ANN}", f"jo{ANN}", f"{ANN}.net"]),
    (mentions("v1.2"), ["Use v1.2."], ["v1.2.3", "v1x2"]),
    (mentions("500"), ["HTTP 500, twice"], ["1,500", "500.25", "500,000"]),
    (mentions("\u20ac500", "-20"), ["\u20ac500,-20"], ["\u20ac500,000 -20", "\u20ac500 -20,000"]),
    (mentions("1,500"), ["1,500, net"], ["1,500,000", "2,1,500"]),
    (mentions("INV-12345", "N-123"), ["INV-12345,250.00\nN-123,100"], ["INV-12345.2 N-123"]),
    (mentions("2026-03-31"), ["INV-12345,2026-03-31,250"], ["1.2026-03-31"]),
    (includes("a", "a"), [["A", "b", "a"]], [["a", "b"], "aa", None]),
    (in_order("a", "b"), [["A", "B"]], [["b", "a"], ["a", "b", "c"], "ab"]),
    (having(a=1, b=None), [{"a": 1, "c": 2}], [{"a": 1, "b": 0}, {}, None]),
    (near(0.1, 0.2), [-0.1, 0.3, "0"], [0.31, None, NAN, False]),
    (
        between(date(2026, 3, 1), date(2026, 3, 31)),
        ["2026-03-01", "2026-03-31"],
        ["2026-04-01", "soon", None],
    ),
    (
        between(NOON, NOON.replace(hour=13)),
        ["2026-03-31T15:00+02:00"],
        ["2026-03-31T12:30", "2026-03-31T13:01Z"],
    ),
    (
        exactly({"k": ["Ab", 1]}),
        [{"k": ["Ab", 1]}],
        [{"k": ["ab", 1]}, {"k": [1, "Ab"]}, {"k": ["Ab", True]}],
    ),
]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.datetimes().map(str),
    lambda values: st.lists(values, max_size=3) | st.dictionaries(st.sampled_from("abk"), values),
    max_leaves=6,
)


@pytest.mark.parametrize(("expected", "right", "wrong"), CASES)
def test_meaning_counts_and_spelling_does_not(expected, right, wrong):
    assert [found for found in right if not matches(as_data(expected), found)] == []
    assert [found for found in wrong if matches(as_data(expected), found)] == []


def test_the_cases_hold_every_operator():
    assert {f"${found[0]}" for case in CASES if (found := operator_of(case[0]))} == OPERATORS


@settings(derandomize=True, database=None, deadline=None)
@given(VALUES)
def test_any_value_gets_a_yes_or_a_no(found):
    assert {type(matches(as_data(case[0]), found)) for case in CASES} == {bool}


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.lists(st.sets(st.integers(0, 3)), min_size=4, max_size=4))
def test_pairing_finds_as_many_pairs_as_trying_every_order(choices):
    most = max(sum(map(set.__contains__, choices, order)) for order in permutations(range(4)))
    assert len(pair_up(choices, range(4), set.__contains__)) == most


@pytest.mark.parametrize(
    "expected",
    [
        *[empty() for empty in (one_of, all_of, none_of, mentions, includes, having)],
        *[mentions(odd) for odd in (" ", 5, ["T-1"])],
        *[between(*odd) for odd in [(2, 1), (None, 1), ("a", "b"), (NOON.date(), NOON), (0, INFINITY)]],
        [{"a": NAN}],
        Decimal("Infinity"),
        NOON.replace(tzinfo=None),
        b"bytes",
    ],
    ids=ascii,
)
def test_an_expectation_that_cannot_decide_is_refused(expected):
    with pytest.raises(ValueError, match=r"empty|takes|cannot be|no time zone"):
        as_data(expected)


def test_an_expectation_is_put_in_words():
    expected = having(to=includes("a"), n=between(1, 2), key=[exactly("K")])
    assert describe(expected) == '{to: includes ("a"), n: from 1 to 2, key: [exactly "K"]}'
