"""Seeded simulations, in which the truth is known."""

import numpy as np
import pytest
from scipy import stats

from clawlive.stats.compare import sign_flip_test
from clawlive.stats.intervals import difference_interval, rank_range, rate_interval

ROUNDS = 1000
# 95%, less three standard errors of so many rounds.
COVERAGE = 0.93
RELEASE = np.repeat(np.arange(72), [3] * 10 + [2] * 13 + [1] * 49)
LAYOUTS = {
    "a release": RELEASE,
    "threes": np.repeat(np.arange(35), 3),
    "a family": np.repeat(np.arange(4), 3),
}


def chances(rng, templates, rate, likeness):
    """Each task's chance to pass. `likeness` is the correlation between two tasks of a template."""
    size = 1 / likeness - 1
    return rng.beta(rate * size, (1 - rate) * size, templates.max() + 1)[templates]


def passes(rng, chance):
    return (rng.random(np.shape(chance)) < chance).astype(float)


def covers(interval, truth):
    return interval[0] <= truth <= interval[1]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("rate", "likeness"), [(0.6, 0.01), (0.6, 0.8), (0.9, 0.5), (0.05, 0.5)])
def test_intervals_cover_the_true_rate(layout, rate, likeness):
    rng, templates = np.random.default_rng(1), LAYOUTS[layout]
    weights = rng.uniform(0.1, 1, templates.max() + 1)[templates] ** 2
    covered = np.zeros(3)
    for _ in range(ROUNDS):
        chance = chances(rng, templates, rate, likeness)
        passed = passes(rng, chance)
        covered += [
            covers(rate_interval(passed, templates), rate),
            covers(rate_interval(passed, templates, weights), rate),
            covers(rate_interval(0.5 * passed + 0.5 * chance, templates), rate),
        ]
    assert (covered / ROUNDS >= COVERAGE).all(), covered


def test_an_interval_that_ignores_templates_would_not_and_ours_is_not_needlessly_wide():
    rng, templates = np.random.default_rng(2), LAYOUTS["threes"]
    samples = [passes(rng, chances(rng, templates, 0.6, 0.8)) for _ in range(ROUNDS)]
    assert np.mean([covers(rate_interval(each, np.arange(105)), 0.6) for each in samples]) < 0.85
    assert np.mean([covers(rate_interval(each, templates), 0.6) for each in samples]) < 0.98


@pytest.mark.parametrize("passed", [0, 70, 105])
def test_with_a_template_a_task_it_is_wilsons_interval(passed):
    wilson = stats.binomtest(passed, 105).proportion_ci(method="wilson")
    values = (np.arange(105) < passed).astype(float)
    assert rate_interval(values, np.arange(105)) == pytest.approx([wilson.low, wilson.high])


def test_the_interval_of_a_difference_covers_it_and_equal_agents_are_seldom_told_apart():
    rng = np.random.default_rng(3)

    def gaps(one, other):
        return passes(rng, chances(rng, RELEASE, one, 0.6)) - passes(rng, chances(rng, RELEASE, other, 0.6))

    assert (
        np.mean([covers(difference_interval(gaps(0.7, 0.6), RELEASE), 0.1) for _ in range(ROUNDS)])
        >= COVERAGE
    )
    assert np.mean([sign_flip_test(gaps(0.6, 0.6), RELEASE) <= 0.05 for _ in range(100)]) <= 0.08
    assert np.mean([sign_flip_test(gaps(0.8, 0.4), RELEASE) <= 0.05 for _ in range(20)]) >= 0.9


def test_the_range_of_ranks_holds_the_true_rank_and_parts_agents_that_are_far_apart():
    rng, rates = np.random.default_rng(4), [0.95, 0.61, 0.605, 0.6, 0.595, 0.59, 0.1]
    ranges = []
    for _ in range(300):
        passed = passes(rng, [chances(rng, RELEASE, rate, 0.6) for rate in rates])
        ranges.append([rank_range(passed, RELEASE, agent) for agent in range(len(rates))])
    for agent in range(len(rates)):
        assert np.mean([covers(each[agent], agent + 1) for each in ranges]) >= COVERAGE
    assert np.mean([each[0] == [1, 1] and each[-1] == [7, 7] for each in ranges]) > 0.8


def test_two_templates_prove_nothing_however_many_tasks_they_have():
    templates = np.repeat([0, 1], 50)
    assert rank_range(np.array([np.ones(100), np.zeros(100)]), templates, 0) == [1, 2]
    assert sign_flip_test(np.ones(100), templates) == 0.5


def test_a_range_of_ranks_needs_no_square_of_the_templates():
    """Each imported task is a template of its own."""
    count = 160_000
    assert rank_range(np.array([np.ones(count), np.zeros(count)]), np.arange(count), 1) == [2, 2]
