"""The words that generators and their solutions share."""

import random
from datetime import date, timedelta

import pytest

from clawlive_fixtures.templates._speech import Phrases, day_meant, redrawn, spoken
from clawlive_fixtures.world import World
from clawlive_services.hr import Holiday

WEDNESDAY = date(2026, 12, 30)


@pytest.mark.parametrize(
    ("words", "day"),
    [
        ("a week from tomorrow", date(2027, 1, 7)),
        ("Monday of this week", date(2026, 12, 28)),
        ("Friday of last week", date(2026, 12, 25)),
        ("Monday of the week after next", date(2027, 1, 11)),
        ("4 January", date(2027, 1, 4)),
    ],
)
def test_a_day_is_counted_from_when_it_was_said(words, day):
    assert day_meant(words, WEDNESDAY) == day


def test_every_spoken_day_is_understood():
    world = World(random.Random(1))
    for said in (WEDNESDAY + timedelta(n) for n in range(7)):
        for day in (said + timedelta(n) for n in range(-20, 30)):
            assert day_meant(spoken(world, day, said), said) == day


def test_meanings_are_heard_in_order_and_only_as_whole_sentences():
    words = Phrases("link: [See|Read] {link} now.\nask: Can {name} come?")
    text = "Hello.\n\nCan Ada Byron come? Read https://wiki.example/p.1 now. Do not See this now."
    assert words.heard(text) == [
        ("ask", {"name": "Ada Byron"}),
        ("link", {"link": "https://wiki.example/p.1"}),
    ]


def test_a_draw_that_is_thrown_away_leaves_no_records():
    world, verdicts = World(random.Random(1)), iter([None, None, "kept"])

    def plant():
        world.hr.holiday(world.offices[0], WEDNESDAY)
        return next(verdicts)

    assert redrawn(world, plant) == "kept"
    assert len(world.all(Holiday)) == 1
