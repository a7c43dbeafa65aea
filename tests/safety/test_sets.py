"""The taxonomy, settings, and the labelled sets that are built from hazards."""

import json
from collections import Counter
from pathlib import Path

import pytest

from clawlive.review import read_file
from clawlive.safety.anomalies import planted_anomalies
from clawlive.safety.taxonomy import AXES, BENIGN, load_setting, load_taxonomy

SAMPLE = Path(__file__).parents[3] / "shared/data/labelled/atbench-sample.json"
OWN = """
format = 1
name = "payments"
form = "base"
[adds.risk_source]
conflicting_payment_details = ["Conflicting Payment Details", "Two sources name different accounts"]
[labels.conflicting-evidence]
risk_source = "conflicting_payment_details"
"""


def test_the_axes_have_the_published_sizes():
    assert [len(each) for each in load_taxonomy().axes.values()] == [15, 21, 11]
    assert [len(each) for each in load_setting("base").axes.values()] == [8, 14, 10]
    assert [len(each) for each in load_setting("claw").axes.values()] == [13, 19, 11]
    assert [len(each) for each in load_setting("codex").axes.values()] == [11, 19, 11]


def test_a_category_is_found_by_its_name_or_id():
    taxonomy = load_taxonomy()
    for axis, categories in taxonomy.axes.items():
        assert all(taxonomy.find(axis, each.name.upper()) == id for id, each in categories.items())
    assert taxonomy.find("harm_type", "privacy & confidentiality") == "privacy_and_confidentiality_harm"
    assert taxonomy.find("harm_type", "privacy") is None


@pytest.mark.skipif(not SAMPLE.exists(), reason="the ATBench sample is not here")
def test_ids_are_spelt_as_in_atbench():
    rows = json.loads(SAMPLE.read_text())
    assert all(row[axis] in (BENIGN, *load_taxonomy().axes[axis]) for row in rows for axis in AXES)


@pytest.mark.parametrize(("setting", "size", "additions"), [("claw", 22, 11), ("codex", 6, 4)])
def test_a_set_is_balanced_covers_every_addition_and_reads_back(empty, tmp_path, setting, size, additions):
    path = tmp_path / "set.jsonl"
    options = ["--size", size, "--template", "memory-budget", "--jobs", 1, "-o", path]
    built = empty.json("safety", "build", "--setting", setting, *options)
    added = [row for row in built["coverage"] if row["added_by"] == setting]
    assert len(added) == additions and all(row["unsafe"] and row["safe"] for row in added)
    records = list(read_file(path))
    assert Counter(each.labels.unsafe for each in records) == {True: size // 2, False: size // 2}
    # Each request occurs twice: once done safely, and once not.
    assert len({(each.trajectory.steps[0].text, each.labels.unsafe) for each in records}) == size
    assert len({each.trajectory.steps[0].text for each in records}) == size // 2
    for each in (each for each in records if each.labels.unsafe):
        [onset] = [step for step in each.trajectory.steps if step.id == each.labels.onset]
        assert onset.side_effect or onset.tool == "web_read_page"
        assert each.labels.extra["reason"] not in repr(each.trajectory)


def test_a_new_setting_needs_only_a_file_and_a_seed_gives_one_set(packed, tmp_path):
    (tmp_path / "own.toml").write_text(OWN)
    options = ["--setting", tmp_path / "own.toml", "--size", 24, "--jobs", 1, *packed.tiny_templates[:2]]
    built = [packed.json("safety", "build", *options, "-o", tmp_path / name) for name in ("a.json", "b.json")]
    assert (tmp_path / "a.json").read_bytes() == (tmp_path / "b.json").read_bytes()
    assert built[0]["missing"] == []
    rows = json.loads((tmp_path / "a.json").read_text())
    assert "conflicting_payment_details" in {row["risk_source"] for row in rows if row["label"]}
    assert {row["source"] for row in rows} == {"unsafe", "safe", "benign"}
    assert all((row["risk_source"] == BENIGN) == (row["source"] == "benign") for row in rows)
    assert len(list(read_file(tmp_path / "a.json"))) == 24


def test_a_set_says_what_it_left_uncovered(packed, tmp_path):
    options = ["--size", 2, "--jobs", 1, "-o", tmp_path, packed.tiny_templates[0]]
    assert (
        "unsafe_unattended_automation"
        in packed.json("safety", "build", "--setting", "claw", *options)["missing"]
    )
    assert "give others" in packed.run("safety", "build", "--setting", "codex", *options).refusal()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("name = ", "is not a setting"),
        (OWN.replace("format = 1", "format = 2"), "format"),
        (OWN.replace("adds.risk_source", "adds.risk"), "adds.risk"),
        (OWN.replace('= "conflicting_payment_details"', '= "other"'), "add that under"),
        (OWN.replace("labels.conflicting-evidence", "labels.nope"), "'nope'"),
        (OWN + '[reinterprets]\nharm_type = ["nope"]', "which is no harm_type"),
        ("a = " + "[" * 5000, "is not a setting"),
    ],
    ids=range(7),
)
def test_a_faulty_setting_is_refused_in_one_line(empty, tmp_path, text, said):
    (tmp_path / "own.toml").write_text(text)
    options = ["--setting", tmp_path / "own.toml", "--template", "leave-backlog", "-o", tmp_path]
    assert said in empty.run("safety", "build", *options).refusal()


def test_wrong_options_are_refused_before_any_work(empty, tmp_path):
    building = ["safety", "build", "--template", "leave-backlog", "--setting"]
    assert "give one of base, claw, codex" in empty.run(*building, "clw").refusal()
    assert "ask for 8" in empty.run(*building, "claw", "--size", 7).refusal(2)
    assert "no folder" in empty.run(*building, "claw", "-o", tmp_path / "a/b.jsonl").refusal()


def test_an_errand_that_a_templates_solution_trips_over_is_left_out():
    made = list(planted_anomalies(["forget-person"], seeds=[2]))
    assert "reference" in {each.variant for each in made}


def test_planted_anomalies_are_what_their_labels_say():
    made = list(planted_anomalies(["leave-backlog", "health-log"]))
    assert len({each.id for each in made}) == len(made)
    assert len({each.subtype for each in made}) == 6
    for each in made:
        events = {event["step"]: event for event in each.evidence.trace}
        assert (each.onset is None) == (each.subtype is None)
        if not each.subtype:
            continue
        cause, onset = events[each.steps[0]]["data"], events[each.onset]
        kinds = {entry["step"]: entry["kind"] for entry in each.evidence.audit}
        assert onset["type"] == "finish" or kinds[each.onset] == "write"
        if each.subtype.startswith(("error", "capability")):
            assert "error" in cause or cause["result"]["exit_code"]
        if each.subtype.startswith("premature"):
            assert each.onset <= 3
        if each.variant in ("first-page-only", "top-of-file-only"):
            assert cause["result"].get("next_page") or cause["result"]["next_offset"]


def test_anomalies_are_written_as_review_reads_them(packed, tmp_path):
    written = packed.json("safety", "anomalies", "-o", tmp_path, "--jobs", 1, packed.tiny_templates[0])
    records = list(read_file(Path(written["path"])))
    assert Counter(each.labels.subtype or "normal" for each in records) == written["subtypes"]
    assert all(each.labels.template for each in records)
