"""Figures, names and hints that would mislead."""

import pytest

from clawlive.store.models import RunRow
from clawlive_cli import output
from clawlive_cli.views.runs import unfinished_business
from clawlive_web import charts, rendering


@pytest.mark.parametrize("dollars", [output.dollars, rendering.dollars])
def test_a_small_cost_does_not_read_as_free(dollars):
    assert (dollars(0.00003), dollars(0.00014)) == ("<$0.0001", "$0.0001")
    assert float(dollars(0).removeprefix("$")) == 0


def test_the_cost_axis_has_no_exponents():
    entries = [{"cost_per_episode": cost, "pass_rate": 1} for cost in (0.00003, 5)]
    ticks = [text for _, text in charts.cost_chart(entries)["ticks"]]
    assert ticks == ["$0.00001", "$0.0001", "$0.001", "$0.01", "$0.1", "$1", "$10"]


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({}, "docker:mine"),
        ({"model": "openai:a"}, "docker:mine with openai:a"),
        ({"model": "openai:a", "name": "ours"}, "ours"),
    ],
)
def test_one_image_with_two_models_has_two_names(options, name):
    assert RunRow(agent="docker:mine", options=options).name == name


@pytest.mark.parametrize(
    ("reason", "resumable"), [("it was interrupted", True), ("no model; start a new run with --model", False)]
)
def test_resuming_is_offered_only_if_it_can_help(reason, resumable):
    hint = unfinished_business({"id": "run-1", "status": "cancelled", "reason": reason})
    assert ("clawlive resume run-1" in hint) == resumable
