import time

import pytest

from clawlive.errors import ClawliveError
from clawlive.stats.score_table import read_score_table
from tests.support.needs import shared_data

PAPER = {
    "claude_opus": (70, 83.6),
    "gpt54": (67, 81.7),
    "claude_sonnet": (65, 79.9),
    "glm5": (65, 78.1),
    "doubao_seed2": (46, 70.4),
}
PLAIN = "task_id,category,released,note,one,two\nt1,A,1,fine,0.8,0.25\nt2,B,1,,1,0\n"


def test_the_published_scores_give_the_papers_table(empty):
    imported = empty.json("scores", "import", shared_data("claw-eval-live-scores.csv"), "--name", "paper")
    assert (imported["tasks"], len(imported["agents"]), imported["skipped"]) == (105, 14, ["released"])
    board = empty.json("leaderboard", "--release", "paper")
    entries = {entry["agent"]: entry for entry in board["entries"]}
    for model, (passed, completion) in PAPER.items():
        assert entries[model]["passed"] == pytest.approx(passed, abs=1)
        assert 100 * entries[model]["completion"] == pytest.approx(completion, abs=0.3)
    assert (board["imported"], entries["claude_opus"]["rank"]) == (True, 1)
    for command in (
        ["leaderboard"],
        ["route"],
        ["health"],
        ["trend"],
        ["release", "show", "paper"],
        ["report", "last"],
    ):
        assert empty.run(*command).status == 0
    assert "only results" in empty.run("run", "--agent", "idle", "--release", "paper").refusal()


def read(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "scores.csv").write_bytes(text.encode(encoding))
    return read_score_table(path)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (PLAIN.replace("\n", "\r\n"), "utf-8-sig"),
        (PLAIN.replace(",", ";").replace(".", ","), "cp1252"),
        (PLAIN.replace(",", "\t"), "utf-16"),
        (
            "sep=,\nOur scores\n\n" + PLAIN.replace("task_id,category", "Task ID, Category") + ",,,,,\n",
            "utf-8",
        ),
        (PLAIN.replace("0.8", "80%").replace("0.25", "25.00 %"), "utf-8"),
        (PLAIN.replace("\n", ",,\n") + "Average,,,,0.9,0.125,,\n", "utf-8"),
    ],
)
def test_a_file_as_a_spreadsheet_saves_it_reads_the_same(tmp_path, text, encoding):
    table = read(tmp_path, text, encoding)
    assert table.categories == {"t1": "A", "t2": "B"}
    assert (table.scores, table.skipped) == ({"one": [0.8, 1], "two": [0.25, 0]}, ["released", "note"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "names the columns task_id and category"),
        (PLAIN + "t3,A,1,,8,0\n", "line 4 gives one '8'"),
        (PLAIN + "t3,A,1,,0,5,0\n", "line 4 has 7 cells"),
        (PLAIN + "t1,A,1,,0,0\n", "line 4 repeats the task 't1'"),
        (PLAIN + "t3,,1,,0,0\n", "line 4 needs a task_id and a category"),
        (PLAIN.replace("two", "One"), "two columns are named 'One'"),
        ("task_id,category,one\nt1,A,80\nt2,A,65\n", "percentages need their % sign"),
    ],
)
def test_a_file_that_cannot_be_read_for_sure_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(ClawliveError, match=cause):
        read(tmp_path, text)


def test_a_missing_score_is_an_error_and_not_a_zero(empty, tmp_path):
    (path := tmp_path / "scores.csv").write_text(PLAIN.replace("0.25", ""))
    empty.json("scores", "import", path, "--name", "gaps")
    board = empty.json("leaderboard")
    assert [(each["agent"], each["passed"]) for each in board["entries"]] == [("one", 2)]
    assert [(each["agent"], each["graded"], each["errored"]) for each in board["unranked"]] == [("two", 1, 1)]
    episodes = empty.json("export", board["entries"][0]["run"])["episodes"]
    assert [each["score"] for each in episodes] == [0.8, 1]
    assert "imported" in empty.run("explain", episodes[0]["id"]).stdout
    assert "already named gaps" in empty.run("scores", "import", path, "--name", "gaps").refusal()


def test_models_whose_long_names_differ_only_where_they_are_cut_are_refused(tmp_path):
    with pytest.raises(ClawliveError, match="two columns are named"):
        read(tmp_path, f"task_id,category,{'m' * 100}-a,{'m' * 100}-b\nt1,A,1,0\n")


def test_a_long_table_is_read_in_linear_time(tmp_path):
    count, started = 40_000, time.process_time()
    rows = "".join(f"t{number},{'Aa'[number % 2]},1\n" for number in range(count))
    table = read(tmp_path, "task_id,category,one\n" + rows)
    assert (len(table.scores["one"]), set(table.categories.values())) == (count, {"A"})
    assert time.process_time() - started < 5
