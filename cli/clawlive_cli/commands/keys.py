"""`clawlive keys`."""

from typing import Annotated

from typer import Argument, Option, Typer

from clawlive.canonical import Json

from ..options import AsJson
from ..output import note, print_json, say, table

app = Typer(name="keys", help="API keys for submitters and operators.", no_args_is_help=True)

Name = Annotated[str, Argument(help="Whose key it is. Published runs show this name.")]
Count = Annotated[int | None, Option(min=0, max=10**9, help="In place of the server's default.")]
Rate = Annotated[int | None, Option(min=1, max=10**9, help="In place of the server's default.")]


@app.command()
def create(
    name: Name,
    operator: Annotated[bool, Option("--operator", help="It sees every run, and the answers.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make a key and print it. Only its hash is kept."""
    from clawlive.access.keys import create_key
    from clawlive.store import Store

    with Store() as store:
        _show_new(create_key(store, name, operator=operator), as_json)


@app.command()
def rotate(name: Name, as_json: AsJson = False) -> None:
    """Replace a key. Its owner keeps their runs, and the old key stops working."""
    from clawlive.access.keys import rotate_key
    from clawlive.store import Store

    with Store() as store:
        _show_new(rotate_key(store, name), as_json)


@app.command()
def revoke(name: Name, as_json: AsJson = False) -> None:
    """Revoke a key, cancel its unfinished runs and withdraw its standing entries."""
    from clawlive.access.keys import revoke_key
    from clawlive.store import Store

    with Store() as store:
        revoked = revoke_key(store, name)
    print_json(revoked) if as_json else say(f"The key of {name} is revoked.")


@app.command()
def limit(
    name: Name,
    episodes_per_day: Count = None,
    open_runs: Count = None,
    standing_entries: Count = None,
    reads_per_minute: Rate = None,
    writes_per_minute: Rate = None,
    as_json: AsJson = False,
) -> None:
    """Give a key quotas of its own."""
    from clawlive.access.keys import set_quotas
    from clawlive.store import Store

    quotas = {
        "episodes_per_day": episodes_per_day,
        "open_runs": open_runs,
        "standing_entries": standing_entries,
        "reads_per_minute": reads_per_minute,
        "writes_per_minute": writes_per_minute,
    }
    with Store() as store:
        changed = set_quotas(store, name, {each: most for each, most in quotas.items() if most is not None})
    print_json(changed) if as_json else _show([changed])


@app.command("list")
def list_keys(as_json: AsJson = False) -> None:
    """List whose keys there are."""
    from clawlive.access import keys
    from clawlive.store import Store

    with Store() as store:
        found = keys.list_keys(store)
    if as_json:
        return print_json(found)
    return _show(found) if found else say("There is no key yet. Make one with `clawlive keys create NAME`.")


def _show_new(made: Json, as_json: bool) -> None:
    note(f"The key of {made['name']}. It cannot be shown again.")
    print_json(made) if as_json else print(made["key"])


def _show(keys: list[Json]) -> None:
    rows = (
        [
            key["name"],
            "revoked" if key["revoked_at"] else "operator" if key["operator"] else "submitter",
            key["created_at"][:10],
            ", ".join(f"{name.replace('_', ' ')} {most}" for name, most in key["quotas"].items()),
        ]
        for key in keys
    )
    table(["Name", "Role", "Made", "Own quotas"], rows)
