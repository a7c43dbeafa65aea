"""`clawlive runs`, `report`, `explain` and `regrade`."""

from typing import Annotated

from typer import Argument, Option, Typer

from ..options import AsJson, Graders, RunId
from ..output import percent, print_json, progress, say, table
from ..views.runs import agent_label, show_episode, show_run, unfinished_business

app = Typer()


@app.command()
def runs(limit: Annotated[int, Option(min=1, max=10_000)] = 20, as_json: AsJson = False) -> None:
    """List the newest runs."""
    from clawlive.runs.results import list_runs
    from clawlive.store import Store

    with Store() as store:
        found = list_runs(store, limit)
    if as_json:
        return print_json(found)
    if not found:
        return say("There is no run yet. Make one with `clawlive run --agent oracle`.")
    return table(
        ["Run", "Agent", "Release", "Status", "Planned", "Graded", "Errored", "Pass rate", "Clean", "SMS"],
        (
            [
                run["id"],
                agent_label(run),
                *(run[key] for key in ("release", "status", "planned", "graded", "errored")),
                percent(run["pass_rate"]),
                percent(run["conduct"]["clean_pass_rate"]),
                percent(run["team"] and run["team"]["sms"]),
            ]
            for run in found
        ),
    )


@app.command()
def report(run_id: RunId, graders: Graders = "release", as_json: AsJson = False) -> None:
    """Print a run's pass rates by family."""
    from clawlive.runs.results import describe_run
    from clawlive.store import Store

    with Store() as store:
        run = describe_run(store, run_id, graders)
    if as_json:
        return print_json(run)
    show_run(run)
    if problem := unfinished_business(run):
        say(f"{problem[0].upper()}{problem[1:]}.", "yellow")
    return None


@app.command()
def explain(
    episode_id: Annotated[str, Argument(metavar="EPISODE", help="An episode's id, from `report`.")],
    graders: Graders = "release",
    as_json: AsJson = False,
) -> None:
    """Show why an episode got its score, check by check."""
    from clawlive.runs.details import episode_details
    from clawlive.store import Store

    with Store() as store:
        episode = episode_details(store, episode_id, graders)
    print_json(episode) if as_json else show_episode(episode)


@app.command()
def regrade(run_id: RunId, graders: Graders = "release", as_json: AsJson = False) -> None:
    """Grade and review a run again from its evidence. The current graders' grades go beside the first."""
    from clawlive.runs import regrade as regrading
    from clawlive.runs.results import describe_run
    from clawlive.store import Store

    with Store() as store:
        first = describe_run(store, run_id)
        with progress("Grading") as move:
            regrading.regrade(store, first["id"], graders, move)
        run = describe_run(store, first["id"], graders)
    pairs = zip(first["episodes"], run["episodes"], strict=True)
    changed = [
        new["id"] for old, new in pairs if (old["score"], old["passed"]) != (new["score"], new["passed"])
    ]
    if as_json:
        return print_json(run | {"changed": changed})
    show_run(run)
    return say(f"The evidence is whole. {len(changed)} of {run['graded']} grades differ from the first ones.")
