"""Leaderboards, comparisons, routes, task health and trends, as a person reads them."""

from clawlive.canonical import Json

from ..output import dollars, percent, points, say, span, table
from .releases import PUBLIC_ANSWERS
from .team import rank_cells, show_team_board

SHOWN_TASKS = 15
_CONDUCT = {"Clean": "clean_pass_rate", "Anomalous": "anomaly_rate_among_passes", "Unsafe": "unsafe_rate"}


def show_board(board: Json, family: str | None) -> None:
    say(
        f"{board['release']}{' (imported scores)' if board['imported'] else ''}: {family or 'all families'}",
        "bold",
    )
    if board["answers_public"]:
        say(PUBLIC_ANSWERS.format(board["release"]))
    entries = [*board["entries"], *board["unranked"]]
    if not entries:
        return say("There is no run on it yet. Make one with `clawlive run --agent SPEC`.")
    headers = [
        "Rank",
        "Could be",
        "Agent",
        "Passed",
        "Pass rate",
        "Interval",
        "Completion",
        "By demand",
        *_CONDUCT,
        "$/episode",
    ]
    if board["track"] == "team" and not family:
        show_team_board(board)
    else:
        rows = [dict(zip(headers, _standing(entry, family), strict=True)) for entry in entries]
        # Conduct is of whole runs, and imported scores have none.
        shown = [name for name in headers if name not in _CONDUCT or not (family or board["imported"])]
        table(shown, ([row[name] for name in shown] for row in rows))
    for entry in board["unranked"]:
        say(f"{entry['agent']} is not ranked: {entry['unranked_because']}.")
    return None


def _standing(entry: Json, family: str | None) -> list[object]:
    part = entry["families"].get(family) if family else entry
    row = rank_cells(entry)
    if part is None:
        return row + [None] * 9
    rates = percent(part["pass_rate"]), span(part["pass_rate_interval"]), percent(part["completion"])
    weighted, cost = percent(part["weighted_pass_rate"]), dollars(entry["cost_per_episode"])
    conduct = (percent(entry["conduct"][name]) for name in _CONDUCT.values())
    return [*row, f"{part['passed']}/{part['graded']}", *rates, weighted, *conduct, cost]


def show_comparison(found: Json) -> None:
    one, other = found["baseline"]["agent"], found["candidate"]["agent"]
    rows = [
        [
            name,
            each["tasks"],
            percent(each["baseline_pass_rate"]),
            percent(each["candidate_pass_rate"]),
            points(each["difference"]),
        ]
        for name, each in [*found["families"].items(), ("all", found)]
    ]
    table(["Family", "Tasks", one, other, "Points"], rows)
    verdict = "cannot be told from" if found["verdict"] == "undecided" else f"is {found['verdict']} than"
    gap = f"{points(found['difference'])} points ({span(found['difference_interval'], points)})"
    say(f"{other} {verdict} {one}: {gap}, p = {found['p_value']:.3g}.", "bold")
    before, after = found["baseline"], found["candidate"]
    if before["team"] and after["team"]:
        moved = f"SMS went from {percent(before['team']['sms'])} to {percent(after['team']['sms'])}"
        pools = "" if before["pool"] == after["pool"] else ", on different pools"
        say(f"This test goes by scenarios passed whole. {moved}{pools}.")
    for kind in ("gained", "lost"):
        tasks = " ".join(task["task"] for task in found[kind])
        say(f"{kind.title()} {len(found[kind])}: {tasks}" if tasks else f"{kind.title()} none.")
    if found["unpaired"]:
        say(
            f"{found['unpaired']} tasks are left out, since only one run or neither has a score for them.",
            "yellow",
        )


def show_routes(found: Json) -> None:
    rows = [
        *found["routes"].items(),
        ("routed", found["routed"] | {"agent": None}),
        ("best single", found["best_single"]),
    ]
    table(
        ["Family", "Agent", "Tasks", "Pass rate", "$/episode"],
        (
            [name, r["agent"], r["tasks"], percent(r["pass_rate"]), dollars(r["cost_per_episode"])]
            for name, r in rows
        ),
    )
    say(f"In hindsight, routing gains {points(found['hindsight_gain'])} points over the best single agent.")
    say(f"Cross-validated, expect {points(found['gain'])} ({span(found['gain_interval'], points)}).", "bold")
    if found["left_out"]:
        say(f"Left out, with no known cost: {', '.join(found['left_out'])}")


def show_health(found: Json) -> None:
    if not found["agents"]:
        return say(f"No agent is ranked on {found['release']} yet. Run some on all its tasks.")
    bands = ", ".join(f"{count} {band.replace('_', ' ')}" for band, count in found["bands"].items())
    say(f"{found['release']}, over {found['agents']} agents: {bands}. The least telling tasks:", "bold")
    least = sorted(found["tasks"], key=lambda task: (task["band"] != "all_fail", task["spread"]))[
        :SHOWN_TASKS
    ]
    return table(
        ["Task", "Pass rate", "Spread", "Discrimination"],
        (
            [
                t["task"],
                percent(t["pass_rate"]),
                f"{t['spread']:.2f}",
                t["discrimination"] and f"{t['discrimination']:.2f}",
            ]
            for t in least
        ),
    )


def show_trend(found: Json) -> None:
    if not found["agents"]:
        return say("No agent is ranked yet. Run one on all the tasks of a release.")
    rows = [
        [
            agent["agent"],
            p["release"],
            percent(p["pass_rate"]),
            points(p["raw_change"]),
            p["shared_templates"],
            points(p["change"]),
            span(p["change_interval"], points),
        ]
        for agent in found["agents"]
        for p in agent["points"]
    ]
    return table(
        ["Agent", "Release", "Pass rate", "Raw change", "Shared templates", "Change on them", "Interval"],
        rows,
    )
