"""`clawlive signals`."""

from typing import TYPE_CHECKING

from typer import Typer

from clawlive.errors import UsageError

from ..options import AsJson, Day, FromFile, Url, parse_day
from ..output import print_json
from ..views.demand import origin, show_demand

if TYPE_CHECKING:
    from clawlive.signals import Demand

app = Typer(
    name="signals",
    help="What people ask agents to do, from ClawHub's most downloaded skills.",
    no_args_is_help=True,
)


@app.command()
def pull(url: Url = None, file: FromFile = None, date: Day = None, as_json: AsJson = False) -> None:
    """Read the top 500 skills, give each a family, derive the weights, and store it all as a capture."""
    from clawlive.captures import add_capture
    from clawlive.signals import DEFAULT_URL, fetch, read_file
    from clawlive.store import Store

    if url is not None and file:
        raise UsageError("give --url or --from, not both")
    day = parse_day(date)
    reading = read_file(file) if file else fetch(DEFAULT_URL if url is None else url)
    with Store() as store:
        _show(add_capture(store, reading, day), as_json)


@app.command()
def show(date: Day = None, as_json: AsJson = False) -> None:
    """Print the families and their weights, from the newest capture or that of a given day."""
    from clawlive.captures import capture_of, latest_capture
    from clawlive.signals import published_demand
    from clawlive.store import Store

    day = parse_day(date)
    with Store() as store:
        _show(capture_of(store, day) if day else latest_capture(store) or published_demand(), as_json)


def _show(demand: "Demand", as_json: bool) -> None:
    from clawlive.signals import Capture

    capture = demand if isinstance(demand, Capture) else None
    if as_json:
        blank = {"skills": [], "notes": [origin(demand, published=True)]}
        return print_json({"published_profile": not capture} | blank | demand.model_dump(mode="json"))
    return show_demand(demand, capture)
