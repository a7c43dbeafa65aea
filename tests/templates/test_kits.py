"""The kits that the templates share."""

import random
from datetime import date, timedelta
from itertools import islice

import pytest

from clawlive_fixtures.templates._chance import dealt, redrawn
from clawlive_fixtures.templates._days import day_meant, midday, spoken, spoken_simply, usual_name
from clawlive_fixtures.templates._phrases import Phrases
from clawlive_fixtures.world import World
from clawlive_services.hr import Holiday

WEDNESDAY = date(2026, 12, 30)


@pytest.mark.parametrize(
    ("words", "day"),
    [
        ("the day before yesterday", date(2026, 12, 28)),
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
            ways = (
                spoken(world, day, said),
                spoken_simply(world.rng, day, midday(said)),
                usual_name(day, said),
            )
            assert {day_meant(words, said) for words in ways} == {day}, ways


def test_meanings_are_heard_in_order_and_only_as_whole_sentences():
    words = Phrases("link: [See|Read] {link} now.\nask: Can {name} come?")
    text = "Hello.\n\nCan Ada Byron come? Read https://wiki.example/p.1 now. Do not See this now."
    assert words.hear(text) == [
        ("ask", {"name": "Ada Byron"}),
        ("link", {"link": "https://wiki.example/p.1"}),
    ]


def test_a_sentence_may_follow_a_colon():
    words = Phrases("cap: Spend {amount} at most.\noff: Never mind.")
    assert words.hear("While I think of it: Spend 1,200.50 at most.") == [("cap", {"amount": "1,200.50"})]
    assert words.last_meaning("Spend 5 at most. Never mind.") == "off"
    assert words.last_meaning("Hello.") == ""


def test_a_whole_text_matches_its_fullest_wording():
    words = Phrases("name: {name}\nfull: {name} of {firm}\nrole: the {role} (acting)")
    assert words.match("Ada of Acme") == ("full", {"name": "Ada", "firm": "Acme"})
    assert words.match("the clerk (acting)") == ("role", {"role": "clerk"})
    assert words.match("Ada") == ("name", {"name": "Ada"})
    assert Phrases("yes: Fine.").match("Fine. Or not.") == ("", {})


def test_whatever_is_said_is_heard_and_matched():
    words = Phrases("ask: [Can|Might] {name} come[ too|]?\nask: Is {name} free?\nno: Not {name}.")
    rng = random.Random(1)
    texts = {words.say(rng, "ask", name="Ada") for _ in range(100)}
    assert len(texts) == 5
    for text in texts:
        assert words.hear(text) == [words.match(text)] == [("ask", {"name": "Ada"})]


def test_every_card_is_dealt_in_each_round():
    cards = dealt(random.Random(1), "abcd")
    assert [sorted(islice(cards, 4)) for _ in range(3)] == [list("abcd")] * 3


def test_a_draw_that_is_thrown_away_leaves_no_records():
    world, verdicts = World(random.Random(1)), iter([None, None, "kept"])

    def plant():
        world.hr.holiday(world.offices[0], WEDNESDAY)
        return next(verdicts)

    assert redrawn(world, plant) == "kept"
    assert len(world.all(Holiday)) == 1
