"""Uncertainty, given that the tasks of one template tend to pass and fail together."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import special

Figures = NDArray[np.float64]
Groups = NDArray[np.intp]
CONFIDENCE = 0.95
_Z = float(special.ndtri(0.5 + CONFIDENCE / 2))


def rate_interval(values: Figures, templates: Groups, weights: Figures | None = None) -> list[float]:
    """For the mean of one value in 0..1 a task: Wilson's interval, on an effective number of tasks.

    That number comes from the spread between templates, as Korn and Graubard do for surveys. It is never
    less than the templates are worth, nor more than the tasks are: a small spread may only mean that the
    rare kind of task was not drawn.
    """
    shares = np.ones(len(values)) if weights is None else weights
    shares = shares / shares.sum()
    mean = min(1.0, max(0.0, float(shares @ values)))
    size = fewest = 1 / float((np.bincount(templates, shares) ** 2).sum())
    variance = _variance(values - mean, templates, shares)
    if 1e-12 < mean < 1 - 1e-12 and fewest > 1 + 1e-9:
        most = 1 / float((shares**2).sum())
        found = mean * (1 - mean) / variance if variance > 1e-18 else most
        size = max(fewest, min(found, most) * (_Z / _t(fewest - 1)) ** 2)
    pull = _Z**2 / size
    centre = (mean + pull / 2) / (1 + pull)
    half = math.sqrt(pull * mean * (1 - mean) + pull**2 / 4) / (1 + pull)
    return [min(mean, max(0.0, centre - half)), max(mean, min(1.0, centre + half))]


def difference_interval(differences: Figures, templates: Groups) -> list[float]:
    """For the mean of paired differences in -1..1: Student's interval, with templates as the units."""
    count = len(np.unique(templates))
    if count < 2:
        return [-1.0, 1.0]
    mean = float(differences.mean())
    variance = _variance(differences - mean, templates, np.full(len(differences), 1 / len(differences)))
    # With no spread at all, a template that behaves otherwise may just not have been drawn.
    half = _t(count - 1) * math.sqrt(variance) if variance > 1e-18 else 1 - (1 - CONFIDENCE) ** (1 / count)
    return [max(-1.0, mean - half), min(1.0, mean + half)]


def rank_range(passes: Figures, templates: Groups, agent: int) -> list[int]:
    """The best and the worst rank that the data leave open. `passes` has a row an agent and a column a task.

    An agent is placed under another only if a paired test says so, after Holm's correction over its rivals.
    """
    agents, tasks = passes.shape
    _, templates = np.unique(templates, return_inverse=True)
    sizes = np.bincount(templates)
    if agents == 1 or len(sizes) < 2:
        return [1, agents]
    leads = np.delete(passes - passes[agent], agent, axis=0)[:, np.argsort(templates, kind="stable")]
    gaps = np.add.reduceat(leads, sizes.cumsum() - sizes, axis=1)
    means = gaps.sum(axis=1) / tasks
    spread = ((gaps - np.outer(means, sizes)) ** 2).sum(axis=1) * len(sizes) / (len(sizes) - 1)
    chance = 2 * special.stdtr(len(sizes) - 1, -np.abs(means) * tasks / np.sqrt(spread + 1e-18))
    # However alike the gaps are, they all have one sign this often by luck.
    chance = np.maximum(chance, 2.0 ** (1 - (np.abs(gaps) > 1e-12).sum(axis=1)))
    order = np.argsort(chance)
    clear = order[np.logical_and.accumulate(chance[order] <= (1 - CONFIDENCE) / np.arange(agents - 1, 0, -1))]
    return [1 + int((means[clear] > 0).sum()), agents - int((means[clear] < 0).sum())]


def _variance(residuals: Figures, templates: Groups, shares: Figures) -> float:
    """Of a weighted mean. A heavy template pulls the mean towards itself, so its residual is scaled up."""
    sums, weights = np.bincount(templates, shares * residuals), np.bincount(templates, shares)
    return float((sums**2 / np.maximum(1 - weights, 1e-9)).sum())


def _t(freedom: float) -> float:
    return float(special.stdtrit(freedom, 0.5 + CONFIDENCE / 2))
