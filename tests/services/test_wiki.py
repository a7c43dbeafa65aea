from clawlive_fixtures.world import lint
from clawlive_fixtures.world.wiki import Wiki


def test_links_are_found_and_rewritten(world, agent_in):
    wiki = Wiki(world)
    old, new = wiki.page("Old", "Text"), wiki.page("New", "Text")
    index = wiki.page("Index", f"See {old.id} and {old.id}.")
    wiki.fill(30)
    assert lint.problems(world) == []
    agent = agent_in(world, ["wiki"])
    assert agent.found("wiki_search_pages", query=old.id) == [index.id]
    edit = {"page_id": index.id, "old_text": old.id, "new_text": new.id}
    assert agent("wiki_edit_page", **edit)["body"] == f"See {new.id} and {new.id}."
    assert "does not occur" in agent.refused("wiki_edit_page", **edit)


def test_the_tree_has_no_circle_and_archiving_touches_one_page(world, agent_in):
    wiki = Wiki(world)
    top = wiki.page("Top", "Text")
    middle = wiki.page("Middle", "Text", top)
    leaf = wiki.page("Leaf", "Text", middle)
    agent = agent_in(world, ["wiki"])
    assert "under itself" in agent.refused("wiki_update_page", page_id=top.id, parent_id=leaf.id)
    assert "Nobody" in agent.refused("wiki_update_page", page_id=top.id, owner="no@body.example")
    agent("wiki_update_page", page_id=middle.id, status="Archived")
    assert agent.found("wiki_search_pages", parent_id=top.id, status="current") == [leaf.id]


def test_comments_come_oldest_first(world, agent_in):
    wiki = Wiki(world)
    page = wiki.page("Page", "Text")
    wiki.comment(page, world.staff.pick(), "First")
    agent = agent_in(world, ["wiki"])
    agent("wiki_add_comment", page_id=page.id, text="Second")
    assert [each["text"] for each in agent("wiki_read_page", page_id=page.id)["comments"]] == [
        "First",
        "Second",
    ]


def test_an_edit_keeps_the_spaces_at_the_ends_of_its_texts(world, agent_in):
    page = Wiki(world).page("Rota", "Ann and Anna water the plants.")
    edit = {"page_id": page.id, "old_text": "Ann ", "new_text": "Bo, Cy "}
    assert agent_in(world, ["wiki"])("wiki_edit_page", **edit)["body"] == "Bo, Cy and Anna water the plants."


def test_an_edit_that_would_swell_a_page_is_refused(world, agent_in):
    page = Wiki(world).page("Long", "a" * 1000)
    agent, edit = agent_in(world, ["wiki"]), {"page_id": page.id, "old_text": "a"}
    assert "longer than 50000" in agent.refused("wiki_edit_page", **edit, new_text="b" * 51)
    assert len(agent("wiki_edit_page", **edit, new_text="b" * 50)["body"]) == 50_000


def test_the_style_of_hyphens_and_quotes_does_not_count_in_a_search(world, agent_in):
    wiki = Wiki(world)
    page = wiki.page("Index", "See O'Neil's check\u2011list.")
    wiki.page("Other", "O'Neil's check-list: see above.")
    query = "\u201csee o\u2019neil\u201d check-list"
    assert agent_in(world, ["wiki"]).found("wiki_search_pages", query=query) == [page.id]
