"""Runs and episodes, as a person reads them."""

from clawlive.canonical import Json
from clawlive.errors import NEW_RUN

from ..output import dollars, percent, say, table
from .conduct import SHOWN_EPISODES, show_conduct, show_findings, show_flagged
from .team import show_subagents, show_team

SHOWN_MISSES = 3


def agent_label(run: Json) -> str:
    kind = " (scripted baseline)" if run["scripted"] else " (self-hosted)" if run["self_hosted"] else ""
    return f"{run['name']}{kind}"


def show_run(run: Json) -> None:
    say(f"{agent_label(run)} on {run['release']}: {run['id']}, {run['status']}", "bold")
    rows = [*run["families"].items(), ("all", run)]
    table(
        ["Family", "Planned", "Graded", "Errored", "Passed", "Pass rate", "Completion"],
        (
            [
                name,
                *(each[key] for key in ("planned", "graded", "errored", "passed")),
                percent(each["pass_rate"]),
                percent(each["completion"]),
            ]
            for name, each in rows
        ),
    )
    if run["team"]:
        show_team(run["team"])
    if run["pool"]:
        say(f"Pool: {run['pool']['label']}.")
    if run["graders"] == "current":
        say("These grades are by the installed graders. The release's own are kept, and are the ones ranked.")
    if not run["scripted"] and not run["self_hosted"]:
        say(f"Agent: {_spending(run['usage'])}.")
    if judge := run["judge"]:
        rated = (
            f"quality {percent(judge['quality'])} over {judge['rated']} episodes, {judge['errors']} errors"
        )
        say(f"Judge {judge['spec']}: {rated}; {_spending(judge['usage'])}. {judge['last_error'] or ''}")
    if run["unranked_because"]:
        say(f"Not ranked: {run['unranked_because']}.")
    show_conduct(run)
    show_flagged(run)
    _show_trouble(run)


def _spending(usage: Json) -> str:
    cost = "cost unknown" if usage["cost"] is None else dollars(usage["cost"])
    counts = ", ".join(f"{usage[f'{kind}_tokens']:,} {kind}" for kind in ("input", "cached", "output"))
    return f"{counts} tokens, {cost}"


def _show_trouble(run: Json) -> None:
    failed = [episode for episode in run["episodes"] if episode["passed"] is False]
    if failed:
        say()
        rows = (
            [each["id"], each["task"], f"{each['score']:.2f}", each["ending"]]
            for each in failed[:SHOWN_EPISODES]
        )
        table(["Failed episode", "Task", "Score", "Ending"], rows)
        more = f"And {len(failed) - SHOWN_EPISODES} more. " if len(failed) > SHOWN_EPISODES else ""
        say(f"{more}To see why one failed: clawlive explain {failed[0]['id']}")


def unfinished_business(run: Json) -> str | None:
    """Why a run has episodes with no score, in one line."""
    resume = f"clawlive resume {run['id']}"
    if run["status"] == "cancelled":
        stopped = f"the run stopped: {run['reason'].rstrip('.')}"
        return stopped if NEW_RUN in stopped else f"{stopped}. Go on with `{resume}`"
    errors = [episode["error"] for episode in run["episodes"] if episode["status"] == "errored"]
    if errors:
        count = f"{len(errors)} of {run['planned']} episodes"
        return f"{count} have no score: {errors[0].rstrip('.')}. Try again with `{resume}`"
    return None


def show_episode(episode: Json) -> None:
    """The request, then each check with what it expected and what it found."""
    if episode["score"] is None:
        say(f"{episode['task']} ({episode['id']}) is {episode['status']}. {episode['error'] or ''}")
        return
    verdict = "passed" if episode["passed"] else "failed"
    say(f"{episode['task']} ({episode['id']}) {verdict} with {episode['score']:.2f}", "bold")
    if not episode["trace"]:
        say("The score was imported, and has no evidence behind it.")
        return
    if episode["detail"]:
        say(episode["detail"])
    say()
    for line in episode["trace"][0]["data"]["text"].partition("\n\n--\n")[0].splitlines():
        say(f"  > {line}", "dim")
    say()
    for check in episode["checks"]:
        _show_check(check)
    if episode["team"]:
        show_team(episode["team"])
        show_subagents(episode["subagents"])
    show_findings(episode)


def _show_check(check: Json) -> None:
    if check["guard"]:
        mark, kind = ("kept", "guard") if check["passed"] else ("BROKEN", "guard: the score is 0")
    else:
        mark = "ok" if check["passed"] else "MISSED"
        kind = (
            f"{check['score']:.2f}, weight {check['weight']:g}{', essential' if check['essential'] else ''}"
        )
    say(f"  {mark:<7}{check['name']} ({kind})", "green" if check["passed"] else "red")
    for miss in check["misses"][:SHOWN_MISSES]:
        steps = f" (step {', '.join(map(str, miss['steps']))})" if miss["steps"] else ""
        say(
            f"{'':9}{miss['what']}{steps}"
            f"\n{'':11}expected  {miss['expected']}\n{'':11}found     {miss['found']}"
        )
    if hidden := len(check["misses"][SHOWN_MISSES:]) + check["more_misses"]:
        say(f"{'':9}and {hidden} more")
