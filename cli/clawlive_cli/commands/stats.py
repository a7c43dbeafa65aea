"""`clawlive leaderboard`, `compare`, `route`, `health` and `trend`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from clawlive.errors import ClawliveError

from ..options import AsJson, ReleaseName
from ..output import points, print_json
from ..views.stats import show_board, show_comparison, show_health, show_routes, show_trend

if TYPE_CHECKING:
    from clawlive.stats import Board

app = Typer()
PoolId = Annotated[
    str | None,
    Option("--pool", metavar="ID", help="On the team track: a pool's id. The default is the most used."),
]


def _board(release: str | None, pool: str | None) -> "Board":
    from clawlive.release.shelf import find_results
    from clawlive.stats import Board
    from clawlive.store import Store

    with Store() as store:
        return Board(store, find_results(store, release), pool=pool)


@app.command()
def leaderboard(
    release: ReleaseName = None,
    family: Annotated[
        str | None, Option(help="Show this family's figures, and not the overall ones.")
    ] = None,
    pool: PoolId = None,
    as_json: AsJson = False,
) -> None:
    """Rank the agents on a release, with 95% intervals and the ranks that those leave open."""
    board = _board(release, pool).describe()
    if family is not None and family not in board["families"]:
        raise ClawliveError(
            f"{board['release']} has no family {family!r}; it has {', '.join(board['families'])}"
        )
    print_json(board) if as_json else show_board(board, family)


@app.command()
def compare(
    baseline: Annotated[str, Argument(metavar="RUN")],
    candidate: Annotated[str, Argument(metavar="RUN")],
    fail_on_regression: Annotated[
        bool,
        Option("--fail-on-regression", help="Exit with 1 if the second is worse, or either is incomplete."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Set a second run against a first on the same release, task by task."""
    from clawlive.stats import compare_runs
    from clawlive.store import Store

    with Store() as store:
        found = compare_runs(store, baseline, candidate)
    print_json(found) if as_json else show_comparison(found)
    if fail_on_regression:
        if found["verdict"] == "worse":
            raise ClawliveError(
                f"a regression of {points(found['difference'])} points (p = {found['p_value']:.3g})"
            )
        for run in (found["baseline"], found["candidate"]):
            if run["graded"] < run["planned"]:
                raise ClawliveError(f"{run['run']} is incomplete, and could hide a regression; resume it")


@app.command()
def route(
    release: ReleaseName = None,
    max_cost: Annotated[
        float | None, Option(metavar="USD", help="A limit on the mean cost of an episode.")
    ] = None,
    pool: PoolId = None,
    as_json: AsJson = False,
) -> None:
    """Choose the best agent for each family, and say what that gains on tasks it was not chosen on."""
    from clawlive import stats

    found = stats.route(_board(release, pool), max_cost)
    print_json(found) if as_json else show_routes(found)


@app.command()
def health(release: ReleaseName = None, pool: PoolId = None, as_json: AsJson = False) -> None:
    """Show which tasks tell the ranked agents apart, and which they all pass or all fail."""
    from clawlive.stats import task_health

    found = task_health(_board(release, pool))
    print_json(found) if as_json else show_health(found)


@app.command()
def trend(as_json: AsJson = False) -> None:
    """Follow each agent across releases, on the templates that they share."""
    from clawlive import stats
    from clawlive.store import Store

    with Store() as store:
        found = stats.trend(store)
    print_json(found) if as_json else show_trend(found)
