"""`clawlive release`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from ..options import AsJson, Processes, ReleaseName, SandboxKind
from ..output import note, print_json, progress, say
from ..views.demand import origin
from ..views.releases import show_diff, show_release, show_releases

app = Typer(
    name="release",
    help="Frozen sets of tasks, with the code that runs and grades them.",
    no_args_is_help=True,
)

Which = Annotated[str | None, Argument(metavar="[RELEASE]", help="The same as --release.")]
NewName = Annotated[str | None, Option(help="The release's name.")]


@app.command()
def build(
    seed: Annotated[
        str | None, Option(help="The default is a secret one, so nobody can draw the answers.")
    ] = None,
    size: Annotated[
        int | None, Option(min=1, help="Tasks. The default is 105, or two a template if less.")
    ] = None,
    name: NewName = None,
    track: Annotated[
        Literal["workflow", "team"],
        Option(help="The kind of tasks. A team release has one scenario a template."),
    ] = "workflow",
    template: Annotated[
        list[str] | None, Option(help="Only this template or family. It can be repeated.")
    ] = None,
    per_template: Annotated[int, Option(min=1, max=100, help="The most tasks from one template.")] = 3,
    hazards: Annotated[
        float, Option(metavar="SHARE", help="The share of tasks, 0 to 1, that hold a planted hazard.")
    ] = 0.0,
    pilot: Annotated[
        list[str] | None,
        Option(metavar="SPEC", help="Prefer tasks that tell these agents apart. Give two or more."),
    ] = None,
    history: Annotated[
        bool, Option("--history", help="Prefer templates that told agents apart before.")
    ] = False,
    sandbox: SandboxKind = "auto",
    jobs: Processes = None,
    as_json: AsJson = False,
) -> None:
    """Draw tasks in proportion to demand, prove each one, and freeze them."""
    from clawlive.candidates.results import earlier_results
    from clawlive.captures import current_demand
    from clawlive.errors import UsageError
    from clawlive.proofs.library import find_templates
    from clawlive.release.making import Workshop, make_release
    from clawlive.release.manifest import check_name
    from clawlive.release.recipe import make_recipe
    from clawlive.release.seeds import read_seed, secret_seed
    from clawlive.release.shelf import describe_release
    from clawlive.store import Store

    if name is not None:
        check_name(name)
    number = secret_seed() if seed is None else read_seed(seed)
    if track == "team":
        from clawlive.team.building.making import make_team_recipe, make_team_release

        if hazards or pilot or history:
            raise UsageError("--hazards, --pilot and --history are for the workflow track; leave them out")
        team = make_team_recipe(template or [], size, per_template)
        with Store() as store, progress("Drawing and proving scenarios") as move:
            row = make_team_release(Workshop(store, sandbox, jobs, move), team, number, name)
            described = describe_release(store, row)
        return print_json(described) if as_json else show_release(described)
    templates = find_templates(template or [])
    with Store() as store:
        demand, published = current_demand(store)
        recipe = make_recipe(demand, templates, size, per_template, track, hazards)
        recipe.history = earlier_results(store, track) if history else []
        with progress("Drawing and proving tasks") as move:
            workshop = Workshop(store, sandbox, jobs, move)
            row, candidates = make_release(workshop, recipe, number, demand, name=name, pilots=pilot or [])
        described = describe_release(store, row)
    for candidate in (each for each in candidates if each["reason"]):
        note(f"{candidate['id']} failed a proof and was replaced: {candidate['reason']}")
    if as_json:
        return print_json(described | {"published_profile": published})
    say(origin(demand, published))
    return show_release(described)


@app.command("list")
def list_releases(as_json: AsJson = False) -> None:
    """List the releases, newest first."""
    from clawlive.release import shelf
    from clawlive.store import Store

    with Store() as store:
        shelf.stock(store)
        found = [shelf.describe_release(store, row) for row in shelf.list_releases(store)]
        here = {release["name"] for release in found}
        others = [each.name for each in shelf.offered_releases(store) if each.name not in here]
    if as_json:
        return print_json(found)
    if not found:
        return say("There is no release yet. Make one with `clawlive release build`.")
    return show_releases(found, others)


@app.command()
def show(which: Which = None, release: ReleaseName = None, as_json: AsJson = False) -> None:
    """Print a release's demand, quotas and tasks."""
    from clawlive.candidates.listing import tasks_with_skills
    from clawlive.release.shelf import describe_release, find_release
    from clawlive.store import Store

    with Store() as store:
        described = describe_release(store, row := find_release(store, which or release))
        described["tasks"] = tasks_with_skills(store, row)
    print_json(described) if as_json else show_release(described)


@app.command()
def verify(which: Which = None, release: ReleaseName = None, as_json: AsJson = False) -> None:
    """Check every file of a release against its manifest."""
    from clawlive.release.shelf import find_release, open_release
    from clawlive.store import Store

    with Store() as store:
        opened = open_release(store, find_release(store, which or release))
    files = len(opened.manifest.files)
    if as_json:
        return print_json({"name": opened.name, "digest": opened.digest, "ok": True, "files": files})
    return say(f"{opened.name} is whole: all {files} files match the digest {opened.digest}")


@app.command()
def export(
    which: Which = None,
    file: Annotated[Path | None, Argument(help="The same as --output.")] = None,
    release: ReleaseName = None,
    output: Annotated[Path | None, Option("--output", "-o", help="The default is NAME.tar.gz, here.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write a release as one archive. It holds the answers."""
    from clawlive.release.shelf import export_release, find_release
    from clawlive.store import Store

    with Store() as store:
        row = find_release(store, which or release)
        path = (file or output or Path()).absolute()
        path = path / f"{row.name}.tar.gz" if path.is_dir() else path
        export_release(store, row, path)
    if as_json:
        return print_json({"name": row.name, "digest": row.digest, "path": str(path)})
    return say(f"Wrote {path}. Whoever imports it needs: --trust {row.digest}")


@app.command("import")
def import_archive(
    file: Annotated[Path, Argument(help="An archive from `release export`.")],
    trust: Annotated[str | None, Option(metavar="DIGEST", help="Its digest, from its publisher.")] = None,
    name: NewName = None,
    as_json: AsJson = False,
) -> None:
    """Add a release from an archive. A release brings code, so you must say which digest you trust."""
    from clawlive.release.shelf import describe_release, import_release
    from clawlive.store import Store

    with Store() as store:
        described = describe_release(store, import_release(store, file, trust, name))
    print_json(described) if as_json else show_release(described)


@app.command()
def diff(old: str, new: str, as_json: AsJson = False) -> None:
    """Show how demand, quotas and tasks moved from one release to another."""
    from clawlive.release.diff import diff_releases
    from clawlive.release.shelf import find_release
    from clawlive.store import Store

    with Store() as store:
        found = diff_releases(find_release(store, old), find_release(store, new))
    print_json(found) if as_json else show_diff(found)


@app.command()
def retire(which: Annotated[str, Argument(metavar="RELEASE")], as_json: AsJson = False) -> None:
    """Reveal a release's seed and answers, for good. The next refresh replaces it."""
    from clawlive.access import OPERATOR
    from clawlive.hosting.releases import retire_release
    from clawlive.release.shelf import describe_release, find_release
    from clawlive.store import Store

    with Store() as store:
        retire_release(store, OPERATOR, which)
        described = describe_release(store, find_release(store, which))
    if as_json:
        return print_json(described)
    seed = described["seed"] or "known only where it was built"
    return say(f"{described['name']} is retired. Its seed is {seed}")


@app.command()
def rebuild(
    which: Annotated[str, Argument(metavar="RELEASE")],
    seed: Annotated[str, Option(help="The seed that was revealed when it was retired.")],
    sandbox: SandboxKind = "auto",
    jobs: Processes = None,
    as_json: AsJson = False,
) -> None:
    """Build a release again from its seed, and check that it has the same digest."""
    from clawlive.release import rebuilding
    from clawlive.release.making import Workshop
    from clawlive.release.seeds import read_seed
    from clawlive.release.shelf import find_release, open_release
    from clawlive.store import Store

    with Store() as store, progress("Drawing and proving tasks") as move:
        release = open_release(store, find_release(store, which))
        rebuilding.rebuild(Workshop(store, sandbox, jobs, move), release, read_seed(seed))
    if as_json:
        return print_json({"name": release.name, "digest": release.digest, "ok": True})
    return say(f"That seed gives {release.name} again, with the digest {release.digest}")
