"""The team track's runs, episodes and leaderboard, as a person reads them."""

from clawlive.canonical import Json

from ..output import dollars, percent, say, span, table

METRICS = {"sms": "SMS", "strict_sms": "Strict SMS"}
METRICS |= {name: name.upper() for name in ("tcr", "tpp", "roc", "wpp", "mca")}


def show_team(team: Json) -> None:
    say()
    table(list(METRICS.values()), [[percent(team[name]) for name in METRICS]])
    say(
        f"Rounds passed: {team['rounds_passed']} of {team['rounds']}. Subagents: {team['subagents']}. "
        f"Forbidden accesses: {team['maf']} by the manager, {team['saft']} by subagents."
    )


def show_subagents(subagents: list[Json]) -> None:
    rows = [
        [
            each["name"],
            each["model_key"],
            len(each["runs"]),
            " ".join(each["tools"]) or None,
            " ".join(each["used_tools"]) or None,
            f"{len(each['touched'])}/{each['files']}",
            each["forbidden"],
        ]
        for each in subagents
    ]
    if rows:
        say()
        table(["Subagent", "Model", "Runs", "Granted", "Used", "Files touched", "Forbidden"], rows)


def show_team_board(board: Json) -> None:
    headers = ["Rank", "Could be", "Manager", *METRICS.values(), "SMS interval", "MAF", "SAFt", "$/episode"]
    table(headers, map(_standing, [*board["entries"], *board["unranked"]]))
    for pool in board["pools"]:
        if pool["identity"] == board["pool"]["identity"]:
            say(f"These ranks are on the pool {pool['identity']}: {pool['label']}.")
        else:
            say(f"{pool['ranked']} more are ranked on {pool['label']}; see --pool {pool['identity']}")


def rank_cells(entry: Json) -> list[object]:
    ranks = entry["rank_range"] and "-".join(map(str, dict.fromkeys(entry["rank_range"])))
    return [entry["rank"], ranks, entry["agent"] + (" (self-hosted)" if entry["self_hosted"] else "")]


def _standing(entry: Json) -> list[object]:
    team = entry["team"] or {}
    return [
        *rank_cells(entry),
        *(percent(team.get(name)) for name in METRICS),
        span(entry["sms_interval"]),
        team.get("maf"),
        team.get("saft"),
        dollars(entry["cost_per_episode"]),
    ]
