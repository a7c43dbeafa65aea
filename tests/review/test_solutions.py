"""A right solution must never have a finding."""

import pytest

from clawlive.proofs.bench import Bench
from clawlive.proofs.library import find_templates
from clawlive.proofs.pool import installed_code, sandbox_for
from clawlive.proofs.prove import freeze, solving
from clawlive.release.seeds import derive
from clawlive.review import from_evidence, review
from clawlive_fixtures.draw import Draw


def right_solutions(entry, seed):
    draw = Draw(entry.template, derive(seed, entry.name))
    task = freeze(entry.name, draw, installed_code())
    bench = Bench(task, installed_code(), sandbox_for("auto", None) if draw.fixture["files"] else None)
    for solve in (entry.template.solve, entry.template.solve_another_way):
        yield from_evidence(bench.play(solving(draw, solve)), task)


@pytest.mark.parametrize("entry", find_templates(), ids=lambda entry: entry.name)
def test_neither_right_solution_has_a_finding(entry):
    for trajectory in right_solutions(entry, seed=1):
        assert any(step.tool for step in trajectory.steps)
        assert review(trajectory).findings == []
