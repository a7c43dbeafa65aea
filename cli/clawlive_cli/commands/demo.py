"""`clawlive demo`."""

import shutil
import sys
from typing import TYPE_CHECKING

from typer import Typer

from clawlive.canonical import Json
from clawlive.errors import ClawliveError

from ..options import AsJson, SandboxKind
from ..output import note, percent, print_json, progress, say, table
from ..views.demand import origin
from ..views.releases import unserved
from ..views.runs import show_episode, unfinished_business
from .run import play

if TYPE_CHECKING:
    from clawlive.runs.plan import Plan
    from clawlive.store import Store
    from clawlive_fixtures.catalogue import Entry

app = Typer()
AGENTS = ("oracle", "sloppy", "idle")
MANAGERS = ("least-privilege", "grant-everything")
SCENARIOS = 2
SEED = 1
# Two tasks for each of the 21 families, at most: enough to see every part, and quick.
MAX_SIZE = 42


@app.command()
def demo(sandbox: SandboxKind = "auto", as_json: AsJson = False) -> None:
    """Build a release, run scripted baselines, explain a failure and try the team track, with no key."""
    from clawlive.captures import current_demand
    from clawlive.proofs.library import find_templates
    from clawlive.release.making import Workshop, make_release
    from clawlive.release.quotas import default_size
    from clawlive.release.recipe import make_recipe
    from clawlive.release.shelf import describe_release
    from clawlive.runs.details import episode_details
    from clawlive.runs.options import RunOptions
    from clawlive.runs.plan import make_plan
    from clawlive.store import Store
    from clawlive.team.building.making import make_team_recipe, make_team_release

    with Store() as store:
        demand, published = current_demand(store)
        note(origin(demand, published))
        templates = _runnable(find_templates())
        recipe = make_recipe(demand, templates, min(MAX_SIZE, default_size(len(templates))))
        with progress("Drawing and proving tasks") as move:
            row, _ = make_release(Workshop(store, sandbox, on_progress=move), recipe, SEED, demand)
        release = describe_release(store, row)
        options = RunOptions(sandbox=sandbox)
        plans = [make_plan(store, row, agent, options) for agent in AGENTS]
        runs = [_baseline(store, plan) for plan in plans]
        with progress("Drawing and proving team scenarios") as move:
            workshop = Workshop(store, sandbox, on_progress=move)
            row = make_team_release(workshop, make_team_recipe([], SCENARIOS, 1), SEED)
        team_runs = [_baseline(store, make_plan(store, row, manager, options)) for manager in MANAGERS]
        failed = [episode for run in runs for episode in run["episodes"] if not episode["passed"]]
        # A near miss shows the most: what was right, beside what was not.
        example = episode_details(store, max(failed, key=lambda episode: episode["score"])["id"])
    if plans[0].sandbox and plans[0].sandbox.name == "none":
        note(
            "Commands ran without a sandbox, as only scripted agents may. "
            "For a model, install bubblewrap or Docker."
        )
    if as_json:
        shown = {"release": release, "runs": runs, "explained": example, "team_runs": team_runs}
        return print_json(shown | {"published_profile": published})
    _show(release, runs, example)
    _show_team(team_runs)
    return _show_next_steps()


def _baseline(store: "Store", plan: "Plan") -> Json:
    from clawlive.runs.lifecycle import create_run

    run = play(store, create_run(store, plan), plan, f"{plan.spec} (scripted baseline)".ljust(36))
    if problem := unfinished_business(run):
        raise ClawliveError(problem)
    return run


def _runnable(entries: list["Entry"]) -> list["Entry"]:
    """The demo must work with nothing but Python, which a sandbox is lent if the system has none."""
    needs = {entry: set(entry.template.programs) - {"python3"} for entry in entries}
    missing = {program for programs in needs.values() for program in programs if not shutil.which(program)}
    if missing:
        note(f"Tasks that need {', '.join(sorted(missing))} are left out. Install that to have them.")
    return [entry for entry in entries if not needs[entry] & missing]


def _show(release: Json, runs: list[Json], example: Json) -> None:
    say(
        f"\nPass rates on release {release['name']}. The three agents are scripted baselines, not models.",
        "bold",
    )
    rows = [
        [family, totals["planned"], *(percent(run["families"][family]["pass_rate"]) for run in runs)]
        for family, totals in runs[0]["families"].items()
    ]
    rows.append(["all", runs[0]["planned"], *(percent(run["pass_rate"]) for run in runs)])
    table(["Family", "Tasks", *AGENTS], rows)
    say("oracle replays the reference solution, sloppy falls for some of the traps, and idle does nothing.")
    say(f"Every episode was graded, and none errored. {unserved(release)}\n")
    say("One failed episode, check by check:")
    show_episode(example)


def _show_team(runs: list[Json]) -> None:
    say(
        f"\nThe team track, on {SCENARIOS} scenarios. Both managers and their subagents are scripted.", "bold"
    )
    rows = ([run["agent"], *(percent(run["team"][name]) for name in ("tcr", "sms"))] for run in runs)
    table(["Manager", "Rounds passed", "Management score (SMS)"], rows)
    say("They give the same answers, and differ in how much they grant.")


def _show_next_steps() -> None:
    command = "clawlive" if shutil.which("clawlive") or not sys.argv[0].endswith("clawlive") else sys.argv[0]
    say(f"\nTo try a model on this small release, whose seed is known: {command} run --agent openai:MODEL")
    say(f"To build a full one, with secret answers: {command} release build")
    say(f"To see the dashboard: {command} serve, and open http://127.0.0.1:8000", "bold")
