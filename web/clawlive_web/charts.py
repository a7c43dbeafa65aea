"""Where the marks of a chart go, as percentages of its box."""

import math
from collections import defaultdict
from collections.abc import Sequence

from clawlive.canonical import Json

# A label's rough width and height.
_LABEL = 17, 4.5
_THINNEST = 1.5
MAX_LANES, MAX_BARS = 100, 50


def cost_chart(entries: Sequence[Json]) -> Json:
    """Against pass rate, or a team's SMS. Cost is on a log scale, with what is free at its left end."""
    costs = [entry["cost_per_episode"] for entry in entries if entry["cost_per_episode"]] or [0.01]
    low, high = math.ceil(math.log10(min(costs))) - 1, math.ceil(math.log10(max(costs)))
    marks: list[Json] = []
    best = -1.0
    for entry in sorted(entries, key=lambda entry: (entry["cost_per_episode"], -_merit(entry))):
        cost, rate = entry["cost_per_episode"], _merit(entry)
        x = 100 * (math.log10(cost) - low) / (high - low) if cost else 0
        marks.append(
            {
                "entry": entry,
                "rate": rate,
                "x": round(x, 2),
                "y": round(100 - 100 * rate, 2),
                "best": rate > best,
            }
        )
        best = max(best, rate)
    named: list[Json] = []
    for mark in sorted(marks, key=lambda mark: not mark["best"]):
        mark["named"] = all(
            abs(mark["x"] - other["x"]) > _LABEL[0] or abs(mark["y"] - other["y"]) > _LABEL[1]
            for other in named
        )
        named += [mark] * mark["named"]
    ticks = [
        (100 * (power - low) / (high - low), f"${10.0**power:,.{max(-power, 0)}f}")
        for power in range(low, high + 1)
    ]
    return {"marks": marks, "ticks": ticks}


def _merit(entry: Json) -> float:
    return float(entry["team"]["sms"] if entry.get("team") else entry["pass_rate"])


def sparkline(days: Sequence[int], values: Sequence[float]) -> str:
    """The points of a line whose scale starts at 0, so that a small move looks small."""
    span, top = max(days[-1] - days[0], 1), max(values) or 1
    return " ".join(
        f"{100 * (day - days[0]) / span:.1f},{100 - 100 * value / top:.1f}"
        for day, value in zip(days, values, strict=True)
    )


def subagent_lanes(subagents: Sequence[Json], trace: Sequence[Json]) -> Json:
    """Each round gets the same width, so that one slow round does not squeeze the others out of sight."""
    moments: dict[int, list[float]] = defaultdict(list)
    for event in trace:
        # The time that a round's check takes is not the team's.
        if event["type"] not in ("check", "end"):
            moments[event["round"]].append(event["elapsed"])
    spans = {number: (min(each), max(each)) for number, each in moments.items()}
    passed = {event["round"]: event["data"]["passed"] for event in trace if event["type"] == "check"}
    width = 100 / len(spans)
    lefts = {number: place * width for place, number in enumerate(spans)}

    def bar(run: Json) -> Json:
        first, last = spans[run["round"]]
        start_at, end_at = (
            min((moment - first) / max(last - first, 1e-3), 1) for moment in (run["start"], run["end"])
        )
        length = max(width * (end_at - start_at), min(_THINNEST, width))
        x = lefts[run["round"]] + min(width * start_at, width - length)
        return {"run": run, "x": round(x, 2), "width": round(length, 2), "seconds": run["end"] - run["start"]}

    return {
        "rounds": [
            {"round": number, "x": round(x, 2), "width": round(width, 2), "passed": passed.get(number)}
            for number, x in lefts.items()
        ],
        "lanes": [
            {"subagent": each, "bars": [bar(run) for run in each["runs"][:MAX_BARS]]}
            for each in subagents[:MAX_LANES]
        ],
    }
