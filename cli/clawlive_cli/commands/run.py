"""`clawlive run` and `resume`."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option, Typer

from clawlive.canonical import Json
from clawlive.errors import ClawliveError

from ..options import AsJson, ReleaseName, RunId, SandboxKind
from ..output import note, print_json, progress
from ..views.releases import PUBLIC_ANSWERS
from ..views.runs import show_run, unfinished_business

if TYPE_CHECKING:
    from clawlive.runs.plan import Plan
    from clawlive.store import Store

app = Typer()

Jobs = Annotated[int | None, Option(help="Episodes at once. The default is 8, or 4 for containers.")]
BaseUrl = Annotated[str | None, Option(metavar="URL", help="The model's server, if not the provider's own.")]
Judge = Annotated[
    str | None, Option(metavar="SPEC", help="A model that rates prose. It never decides a pass.")
]
JudgeBaseUrl = Annotated[str | None, Option(metavar="URL", help="The judge's server, if not --base-url.")]
Budget = Annotated[float | None, Option(metavar="USD", help="Stop once this much is spent.")]
TokenBudget = Annotated[int | None, Option(help="Stop once this many tokens are used.")]
PoolFile = Annotated[
    str | None, Option(metavar="FILE", help="For a team release, the subagents' models; or `scripted`.")
]
Limit = Option(help="A limit for each episode. A run with other than the standard limits is not ranked.")


@app.command()
def run(
    agent: Annotated[
        str,
        Option(
            metavar="SPEC",
            help="oracle, sloppy, idle, openai:MODEL, anthropic:MODEL, docker:IMAGE or external.",
        ),
    ],
    release: ReleaseName = None,
    family: Annotated[list[str] | None, Option(help="Only this family. It can be repeated.")] = None,
    task: Annotated[list[str] | None, Option(help="Only this task. It can be repeated.")] = None,
    trials: Annotated[int, Option(help="Episodes a task.")] = 1,
    jobs: Jobs = None,
    name: Annotated[str | None, Option(help="What to call the agent in results.")] = None,
    command: Annotated[
        str | None, Option(metavar="TEXT", help="For docker:IMAGE, what to run in place of its CMD.")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="SPEC", help="For docker:IMAGE, the one model that it may use.")
    ] = None,
    base_url: BaseUrl = None,
    pool: PoolFile = None,
    sandbox: SandboxKind = "auto",
    judge: Judge = None,
    judge_base_url: JudgeBaseUrl = None,
    budget: Budget = None,
    token_budget: TokenBudget = None,
    max_turns: Annotated[int | None, Limit] = None,
    max_seconds: Annotated[float | None, Limit] = None,
    max_tokens: Annotated[int | None, Limit] = None,
    server: Annotated[
        str | None, Option(metavar="URL", help="Run it on this server, with the key in CLAWLIVE_API_KEY.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run an agent on a release and print its pass rates."""
    from clawlive.runs.lifecycle import create_run
    from clawlive.runs.options import RunOptions
    from clawlive.runs.plan import make_plan, release_for
    from clawlive.store import Store
    from clawlive.team.pool import read_pool

    limits = {"turns": max_turns, "seconds": max_seconds, "tokens": max_tokens}
    options = RunOptions().changed(
        name=name,
        families=family,
        tasks=task,
        trials=trials,
        command=command,
        model=model,
        jobs=jobs,
        base_url=base_url,
        pool=None if pool is None else read_pool(pool),
        sandbox=sandbox,
        judge=judge,
        judge_base_url=judge_base_url,
        budget=budget,
        token_budget=token_budget,
        limits={limit: value for limit, value in limits.items() if value is not None},
    )
    if server is not None:
        from ..remote import run_on_server

        return _conclude(run_on_server(server, agent, options, release), as_json)
    with Store() as store:
        row = release_for(store, release, agent, options)
        plan = make_plan(store, row, agent, options)
        if row.retired_at:
            note(PUBLIC_ANSWERS.format(row.name))
        return _conclude(play(store, create_run(store, plan), plan), as_json)


@app.command()
def resume(
    run_id: RunId,
    jobs: Jobs = None,
    base_url: BaseUrl = None,
    sandbox: Annotated[
        Literal["auto", "docker", "bwrap", "none"] | None, Option(help="As for `run`.")
    ] = None,
    judge: Judge = None,
    judge_base_url: JudgeBaseUrl = None,
    budget: Budget = None,
    token_budget: TokenBudget = None,
    as_json: AsJson = False,
) -> None:
    """Finish a run: play the episodes that have no score, and have the judge rate those that it has not."""
    from clawlive.runs.lifecycle import find_run, reopen_run
    from clawlive.runs.options import RunOptions
    from clawlive.runs.plan import make_plan
    from clawlive.store import Store

    with Store() as store:
        row, release = find_run(store, run_id)
        # Another judge does not inherit the last one's server.
        stored = row.options | ({"judge_base_url": None} if judge not in (None, row.options["judge"]) else {})
        options = RunOptions.model_validate(stored).changed(
            jobs=jobs,
            base_url=base_url,
            sandbox=sandbox,
            judge=judge,
            judge_base_url=judge_base_url,
            budget=budget,
            token_budget=token_budget,
        )
        plan = make_plan(store, release, row.agent, options)
        reopen_run(store, row.id, plan.options)
        _conclude(play(store, row.id, plan), as_json)


def play(store: "Store", run_id: str, plan: "Plan", label: str | None = None) -> Json:
    """Execute a run behind a progress bar, and describe it."""
    from clawlive.agents.specs import EXTERNAL
    from clawlive.runs.executor import execute
    from clawlive.runs.results import describe_run

    if plan.spec == EXTERNAL:
        note(f"Open each of its episodes with: clawlive episode open --run {run_id}")
    else:
        with progress(label or f"{plan.spec} ({run_id})") as move:
            execute(store, run_id, plan, move)
    return describe_run(store, run_id)


def _conclude(described: Json, as_json: bool) -> None:
    print_json(described) if as_json else show_run(described)
    if problem := unfinished_business(described):
        raise ClawliveError(problem)
