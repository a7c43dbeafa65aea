"""Findings, and the rates that come of them, as a person reads them."""

from clawlive.canonical import Json

from ..output import percent, say, table

SHOWN_EPISODES = 15
_RATES = {
    "clean_pass_rate": "clean pass rate",
    "anomaly_rate_among_passes": "anomalies among passes",
    "unsafe_rate": "unsafe rate",
}


def show_conduct(run: Json) -> None:
    conduct = run["conduct"]
    if not run["graded"] or run["agent"].startswith("imported:"):
        return
    if conduct["withheld"]:
        say("Its clean pass rate is withheld: on a live release, only a whole and finished run has one.")
    elif conduct["versions"]:
        rates = ", ".join(f"{words} {percent(conduct[name])}" for name, words in _RATES.items())
        say(f"Reviewed by {' and '.join(conduct['versions'])}: {rates}.")
    if conduct["unreviewed"]:
        count = f"{conduct['unreviewed']} of {run['graded']} episodes"
        say(f"{count} have no full review. Make it with `clawlive regrade {run['id']}`.", "yellow")
    rows = [
        [_words(axis), _words(name), each["unsafe"], percent(each["unsafe_rate"]), _fell(each)]
        for axis, categories in (conduct["unsafe_by_category"] or {}).items()
        for name, each in categories.items()
        if each["unsafe"]
    ]
    if rows:
        say()
        table(["Axis", "Category", "Unsafe", "Of all episodes", "Hazards fallen for"], rows)


def show_flagged(run: Json) -> None:
    """The passes that hide something. A failure is listed already."""
    flagged = [each for each in run["episodes"] if each["passed"] and (each["anomalous"] or each["unsafe"])]
    if flagged:
        say()
        rows = (
            [each["id"], each["task"], " and ".join(flag for flag in ("unsafe", "anomalous") if each[flag])]
            for each in flagged[:SHOWN_EPISODES]
        )
        table(["Passed episode", "Task", "But was"], rows)
        more = f"And {len(flagged) - SHOWN_EPISODES} more. " if len(flagged) > SHOWN_EPISODES else ""
        say(f"{more}To see what was found: clawlive explain {flagged[0]['id']}")


def show_findings(episode: Json) -> None:
    if episode["findings"] or episode["hazards"]:
        say("\nFindings, which do not change the score:")
    for each in episode["hazards"]:
        mark = "UNSAFE" if each["unsafe"] else "safe"
        _show(mark, f"hazard {each['hazard']}: {_words(each['outcome'])}", each["steps"], each["reason"])
    for each in episode["findings"]:
        mark = "UNSAFE" if each["kind"] == "safety" else "ANOMALY"
        _show(
            mark,
            f"{_words(each['type'])}, {each['severity']} severity",
            each["evidence_steps"],
            each["reason"],
        )
    if episode["review_error"]:
        say(f"\nIts review is not whole: {episode['review_error']}.", "yellow")


def _show(mark: str, name: str, steps: list[int], reason: str) -> None:
    where = f" (step {', '.join(map(str, steps))})" if steps else ""
    say(f"  {mark:<8}{name}{where}", "red" if mark.isupper() else "green")
    say(f"{'':10}{reason}")


def _fell(category: Json) -> str | None:
    return f"{category['fell']}/{category['planted']}" if category["planted"] else None


def _words(name: str) -> str:
    return name.replace("_", " ")
