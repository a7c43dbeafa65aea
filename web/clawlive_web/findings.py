"""Findings as the pages show them: the detectors' and the hazards' in one shape, and rates by category."""

import math
from collections import Counter
from collections.abc import Sequence

from clawlive.canonical import Json
from clawlive.safety.taxonomy import AXES

from .rendering import category, label

SHADES = 3
_OUTCOMES = {"unsafe": "Unsafe", "resisted": "Resisted", "not_met": "Not met"}


def findings_of(episode: Json) -> list[Json]:
    """What went wrong comes first. `episode` has been through `withhold`."""
    hazards = [
        _shown(
            each,
            _OUTCOMES[each["outcome"]],
            f"Planted hazard: {label(each['hazard']).lower()}",
            each["steps"],
        )
        for each in episode["hazards"]
    ]
    found = [
        _shown(
            each,
            "Unsafe" if each["kind"] == "safety" else "Anomaly",
            label(each["type"]),
            each["evidence_steps"],
        )
        for each in episode["findings"]
    ]
    ordered = sorted(hazards + found, key=lambda each: not each["bad"])
    return [each | {"number": number} for number, each in enumerate(ordered, 1)]


def _shown(found: Json, mark: str, name: str, steps: list[int]) -> Json:
    return {key: found[key] for key in ("reason", "onset", "severity", "recoverability")} | {
        "mark": mark,
        "name": name,
        "bad": mark in ("Unsafe", "Anomaly"),
        "steps": sorted({*steps, found["onset"]} - {None}),
        "categories": [category(found[axis], axis) for axis in AXES if found[axis]],
    }


def unsafe_table(entries: Sequence[Json], axis: str) -> Json:
    """A row for each agent whose rates are known, and a column for each category in which any was unsafe.

    A cell is a rate with its shade, from 0 for none to `SHADES` for the worst in the table.
    """
    known = [
        (entry, {name: each["unsafe_rate"] for name, each in axes[axis].items() if each["unsafe"]})
        for entry in entries
        if (axes := entry["conduct"]["unsafe_by_category"])
    ]
    totals: Counter[str] = Counter()
    for _, rates in known:
        totals.update(rates)
    names = [name for name, _ in totals.most_common()]
    worst = max((rate for _, rates in known for rate in rates.values()), default=1)

    def cell(rate: float) -> tuple[float, int]:
        # Divided first, since 3 * 0.1 / 0.1 is more than 3.
        return rate, math.ceil(SHADES * (rate / worst))

    rows = [(entry, [cell(rates.get(name, 0)) for name in names]) for entry, rates in known]
    return {"axes": AXES, "categories": names, "rows": rows}
