import html
import re

from clawlive.stats import Board
from clawlive_web.changes import file_change
from clawlive_web.charts import cost_chart
from clawlive_web.rendering import percent
from tests.support.results import Results

TABS = ["/", "/runs", "/compare", "/cost", "/routing", "/demand", "/releases", "/submit", "/sign-in"]


def words(response):
    assert response.status_code == 200, response.text
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def test_with_nothing_stored_every_page_says_what_to_do(local):
    pages = {path: words(local.get(path)) for path in TABS}
    assert "clawlive demo" in pages["/"] and "clawlive release build" in pages["/submit"]
    assert "clawlive signals pull" in pages["/demand"]


def test_baselines_are_labelled_and_unranked(site):
    text = words(site.operator.get("/"))
    assert "oracle scripted baseline 100.0%" in text.partition("Not ranked")[2]
    assert "oracle scripted baseline 100 " in text.partition("Pass rate by family")[2]


def test_every_link_from_imported_scores_leads_to_a_page(empty, local, tmp_path):
    rows = ["task_id,category,first,second", "a,R&D / <b>,1,0.5", "b?#,R&D / <b>,0.9,0.9", "c,Sales,0,"]
    (tmp_path / "scores.csv").write_text("\n".join(rows))
    empty.json("scores", "import", tmp_path / "scores.csv", "--name", "paper")
    waiting, seen = {"/"}, set()
    while waiting:
        seen.add(path := waiting.pop())
        response = local.get(path)
        assert response.status_code == 200, path
        for link in re.findall(r'href="([/?][^"#]*)', response.text):
            link = html.unescape(path.partition("?")[0] + link if link[0] == "?" else link)
            if link not in seen and not re.search("sign-in|outcome=|/demand.", link):
                waiting.add(link)
    assert sum("/episodes/" in path for path in seen) == 6
    assert "1 first 66.7%" in words(local.get("/"))
    run = "/runs/" + local.get("/v1/leaderboard").json()["entries"][0]["run"]
    assert "Passed Score 90%" in words(local.get(f"{run}/episodes/{run[6:]}-2"))
    assert [each["score"] for each in local.get(f"{run}/export?format=json").json()["episodes"]] == [
        1,
        0.9,
        0,
    ]
    assert words(local.get(f"{run}/report")).count("✓ Passed") == 2


def test_the_front_page_has_the_leaderboards_figures_a_page_at_a_time(local):
    results = Results(local.store)
    release = results.release("wide", [("hr", f"t{number}") for number in range(20)], {"hr": 1})
    for number in range(17):
        results.run(release, f"openai:m{number}", [1] * number + [0] * (20 - number), cost=number / 10)
    pages = [words(local.get("/", params={"page": page})) for page in (1, 2)]
    for place, entry in enumerate(Board(local.store, release).describe()["entries"]):
        row = f"{entry['rank']} {entry['agent']} {entry['pass_rate']:.1%}"
        assert [row in page for page in pages] == [place < 15, place >= 15]
    assert "openai:m16 frontier 80.0% $1.60 $2.00" in words(local.get("/cost"))
    assert "Best single agent 25.0% openai:m5" in words(local.get("/routing?max_cost=0.5"))


def test_a_wrong_address_is_refused_with_a_page(site):
    episode = f"/runs/{site.public}/episodes/{site.public}-1"
    statuses = {
        "/nothing": 404,
        "/?release=%00": 404,
        "/?page=0": 422,
        "/?page=9999": 200,
        "/family": 422,
        "/family?name=none": 404,
        "/runs?cursor=x": 422,
        f"/runs/{site.public}?family=%00&page=999999": 200,
        f"/runs/{site.public}/export?format=pdf": 422,
        f"{episode}?page=999": 200,
        f"{episode}/steps/0": 404,
        "/routing?max_cost=nan": 422,
        "/routing?max_cost=": 200,
        "/demand?family=none": 200,
        "/releases/small?against=none": 404,
    }
    responses = {path: site.operator.get(path) for path in statuses}
    assert {path: response.status_code for path, response in responses.items()} == statuses
    assert all("<h1>" in response.text for response in responses.values())


def test_only_all_or_none_reads_as_100_or_0():
    assert [percent(rate, 0) for rate in (0, 0.001, 0.999, 1)] == ["0%", "1%", "99%", "100%"]


def test_the_frontier_leaves_out_what_a_cheaper_agent_matches():
    agents = [(0, 0.2), (0.1, 0.6), (0.1, 0.5), (1, 0.6), (2, 0.7)]
    marks = cost_chart([{"cost_per_episode": cost, "pass_rate": rate} for cost, rate in agents])["marks"]
    assert [mark["best"] for mark in marks] == [True, True, False, False, True]


def test_a_files_difference_is_by_line_and_bounded():
    changed = file_change("a", {"text": "one\ntwo\n"}, {"text": "one\n2\n"}, compared=True)
    assert (changed["verb"], changed["lines"][1:]) == ("changed", [" one", "-two", "+2"])
    large = file_change("a", None, {"text": "line\n" * 10**5}, compared=True)
    assert (large["verb"], len(large["lines"])) == ("created", 300) and "Only the start" in large["note"]
    assert "binary" in file_change("a", None, {"base64": "AA=="}, compared=True)["note"]
