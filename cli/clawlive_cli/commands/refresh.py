"""`clawlive refresh`."""

from functools import partial
from typing import Annotated

from typer import Option, Typer

from clawlive.errors import ClawliveError, UsageError

from ..options import AsJson, Day, FromFile, Processes, SandboxKind, Url, parse_day
from ..output import print_json, progress, say, table

app = Typer()


@app.command()
def refresh(
    url: Url = None,
    file: FromFile = None,
    date: Day = None,
    force: Annotated[bool, Option("--force", help="Cut a release even if nothing has changed.")] = False,
    sandbox: SandboxKind = "auto",
    jobs: Processes = None,
    as_json: AsJson = False,
) -> None:
    """Pull the demand, and cut a new release if it is time. If not, prove the current one again."""
    from clawlive.hosting.entries import run_entries
    from clawlive.refresh import steps
    from clawlive.refresh.settings import RefreshSettings
    from clawlive.release.making import Workshop
    from clawlive.settings import load
    from clawlive.signals import DEFAULT_URL, fetch, read_file
    from clawlive.store import Store

    if url is not None and file:
        raise UsageError("give --url or --from, not both")
    day, settings = parse_day(date), load(RefreshSettings)
    read = (
        partial(read_file, file)
        if file
        else partial(fetch, (settings.url or DEFAULT_URL) if url is None else url)
    )
    with Store() as store, progress("Proving tasks") as move:
        record = steps.refresh(Workshop(store, sandbox, jobs, move), read, settings, date=day, force=force)
        record["entry_runs"] = run_entries(store) if record["outcome"] == "published" else []
    if as_json:
        print_json(record)
    if record["outcome"] in ("failed", "skipped"):
        raise ClawliveError(
            f"the refresh {record['outcome'].replace('skipped', 'was skipped')}: {record['reason']}"
        )
    if not as_json:
        say(f"{record['outcome'].title()} {record['release']}: {record['reason']}.")


@app.command()
def refreshes(as_json: AsJson = False) -> None:
    """List the latest refreshes, with what came of each and why."""
    from clawlive.refresh.log import list_refreshes
    from clawlive.store import Store

    with Store() as store:
        found = list_refreshes(store)
    if as_json:
        return print_json(found)
    if not found:
        return say(
            "There has been no refresh. Run `clawlive refresh`, or set CLAWLIVE_REFRESH_AT for a server."
        )
    rows = ([each["started_at"][:16], each["outcome"], each["release"], each["reason"]] for each in found)
    return table(["Started (UTC)", "Outcome", "Release", "Reason"], rows)
