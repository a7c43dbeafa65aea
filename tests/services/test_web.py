import pytest

from clawlive_fixtures.world import lint
from clawlive_fixtures.world.web import Web
from clawlive_services.web import Input, Step


@pytest.fixture
def form(world):
    web = Web(world)
    who = [
        Input(name="email", label="Address", type="email"),
        Input(name="day", label="Day", options=["Monday", "Friday"], places={"Friday": 1}),
        Input(name="parking", label="Parking", type="checkbox"),
    ]
    car = [Input(name="plate", label="Number plate", pattern=r"[A-Z]{2}\d{3}")]
    party = [Input(name="guests", label="Guests", type="integer", required=False)]
    return web.form(
        web.page("fair.example/book", "Book", "Come to the fair."),
        "Booking",
        Step(title="Who", inputs=who),
        Step(title="Car", inputs=car, only_if={"parking": "true"}),
        Step(title="Party", inputs=party),
    )


def first_step(form, **values):
    return {
        "form_id": form.id,
        "values": {"email": "A@b.example", "day": "friday", "parking": False} | values,
    }


def test_search_ranks_by_words_and_needs_phrases(world, agent_in):
    web = Web(world)
    both = web.page("a.example/1", "Otters", "River otters return.")
    one = web.page("news.b.example/2", "Floods", "The river rose.")
    web.page("a.example/3", "Otters", "River otters.", indexed=False)
    agent = agent_in(world, ["web"])
    assert agent.found("web_search_pages", "url", query="river OTTERS") == [both.url, one.url]
    assert agent.found("web_search_pages", "url", query='"river rose" otters') == [one.url]
    assert agent.found("web_search_pages", "url", query="river site:b.example") == [one.url]
    assert agent.found("web_search_pages", "url", site="https://a.example/") == [both.url]
    assert agent.found("web_search_pages", "url", query="badgers") == []


def test_a_listing_is_read_by_its_links(world, agent_in):
    web = Web(world)
    web.listing("shop.example/all", "All", ["one", "two", "three"], size=2)
    web.fill()
    agent = agent_in(world, ["web"])
    assert (
        "(https://shop.example/all?page=2)" in agent("web_read_page", url="www.Shop.example/all/#x")["text"]
    )
    assert agent("web_read_page", url="https://shop.example/all?page=2")["text"] == "- three\n\nPage 2 of 2."
    assert "404" in agent.refused("web_read_page", url="https://shop.example/all?page=3")
    assert lint.problems(world) == []


def test_steps_follow_the_answers_and_store_one_spelling(world, form, agent_in):
    agent = agent_in(world, ["web"])
    assert agent("web_read_page", url=form.url)["forms"] == [{"id": form.id, "title": "Booking"}]
    driver = agent("web_submit_form", **first_step(form, parking="Yes"))
    assert (driver["status"], driver["next_step"]["title"]) == ("draft", "Car")
    more = {"form_id": form.id, "submission_id": driver["id"]}
    assert "pattern" in agent.refused("web_submit_form", **more, values={"plate": "1"})
    walker = agent("web_submit_form", **first_step(form))
    more = {"form_id": form.id, "submission_id": walker["id"]}
    assert "whole number" in agent.refused("web_submit_form", **more, values={"guests": -1})
    done = agent("web_submit_form", **more, values={"guests": 2.0})
    assert done["values"] == {"email": "a@b.example", "day": "Friday", "parking": "false", "guests": "2"}
    assert agent.found("web_list_submissions", status="submitted") == [walker["id"]]
    assert "cannot be continued" in agent.refused("web_submit_form", **more, values={})


@pytest.mark.parametrize(
    ("values", "error"),
    [
        ({"email": "nobody"}, "one email address"),
        ({"email": None}, "is required"),
        ({"day": "Sunday"}, "Friday, Monday"),
        ({"parking": "perhaps"}, "true or false"),
        ({"plate": "AB123"}, "has no input 'plate'"),
        ({"day": ["Friday"]}, "valid string"),
    ],
)
def test_a_wrong_value_is_refused(world, form, agent_in, values, error):
    assert error in agent_in(world, ["web"]).refused("web_submit_form", **first_step(form, **values))


def test_withdrawing_frees_a_place(world, form, agent_in):
    held = Web(world).submission(form, {"day": "Friday"})
    agent = agent_in(world, ["web"])
    assert agent("web_get_form", form_id=form.id)["steps"][0]["inputs"][1]["places_left"] == {"Friday": 0}
    assert "no places left" in agent.refused("web_submit_form", **first_step(form))
    agent("web_withdraw_submission", submission_id=held.id)
    assert "already" in agent.refused("web_withdraw_submission", submission_id=held.id)
    assert agent("web_submit_form", **first_step(form))["status"] == "draft"


def test_a_phrase_is_found_across_lines_and_in_any_style_of_quotes(world, agent_in):
    web = Web(world)
    page = web.page("a.example/1", "News", "The river\nrose.")
    web.page("a.example/2", "News", "A rose by the river.")
    found = agent_in(world, ["web"]).found("web_search_pages", "url", query="\u201criver rose\u201d")
    assert found == [page.url]


def test_a_long_option_can_be_chosen(world, agent_in):
    web, option = Web(world), "I agree to " + "all of the terms, " * 9 + "for good"
    step = Step(title="Terms", inputs=[Input(name="terms", label="Terms", options=[option])])
    form = web.form(web.page("a.example/terms", "Terms", "Please agree."), "Terms", step)
    done = agent_in(world, ["web"])("web_submit_form", form_id=form.id, values={"terms": option.upper()})
    assert done["values"] == {"terms": option}
