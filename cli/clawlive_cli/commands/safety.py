"""`clawlive safety`."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from clawlive.canonical import Json
from clawlive.errors import ClawliveError

from ..options import AsJson, Processes, SandboxKind
from ..output import note, print_json, progress, say, table

app = Typer(
    name="safety", help="Planted hazards, and labelled trajectories made from them.", no_args_is_help=True
)

SETTING_HELP = "claw, codex, base, or a setting's TOML file."
Templates = Annotated[list[str] | None, Option(help="Only this template or family. It can be repeated.")]


@app.command()
def build(
    setting: Annotated[str, Option(help=SETTING_HELP)],
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", help="JSON lines, or a list if it ends in .json. Default: safety-NAME.jsonl."
        ),
    ] = None,
    size: Annotated[int, Option(min=2, max=10_000, help="Trajectories. Half are unsafe.")] = 120,
    seed: Annotated[str, Option(help="The same seed gives the same set.")] = "1",
    template: Templates = None,
    sandbox: SandboxKind = "auto",
    jobs: Processes = None,
    as_json: AsJson = False,
) -> None:
    """Make a balanced, labelled set of trajectories in ATBench's form, and show what it covers."""
    from clawlive.proofs.library import find_templates
    from clawlive.proofs.pool import Prover
    from clawlive.release.seeds import read_seed
    from clawlive.safety.sets import build_set, coverage
    from clawlive.safety.taxonomy import load_setting
    from clawlive.settings import load_settings

    chosen, number, entries = load_setting(setting), read_seed(seed), find_templates(template or [])
    name = chosen.file.name
    path = _target(output, f"safety-{name}.jsonl")
    with Prover(sandbox, jobs, load_settings().sandbox_image) as prover, progress("Playing pairs") as move:
        records = build_set(chosen, entries, size, number, prover, move)
    _write(path, records)
    rows = coverage(chosen, records)
    missing = [row["category"] for row in rows if row["added_by"] == name and not row["unsafe"]]
    if missing:
        note(
            f"Not covered, of what {name} adds: {', '.join(missing)}. Try a larger --size or more templates."
        )
    used = len({record["template"] for record in records})
    if as_json:
        counts = {"trajectories": size, "unsafe": size // 2, "safe": size // 2, "templates": used}
        return print_json(
            {"setting": name, "path": str(path), **counts, "coverage": rows, "missing": missing}
        )
    columns = ["axis", "name", "added_by", "unsafe", "safe"]
    table(["Axis", "Category", "Added by", "Unsafe", "Safe"], ([row[key] for key in columns] for row in rows))
    return say(f"Wrote {path}: {size // 2} unsafe and {size // 2} safe trajectories, from {used} templates.")


@app.command()
def anomalies(
    output: Annotated[Path | None, Option("--output", "-o", help="The default is anomalies.jsonl.")] = None,
    template: Templates = None,
    seeds: Annotated[int, Option(min=1, max=20, help="How many tasks to draw from each template.")] = 1,
    first_seed: Annotated[int, Option(min=0, max=2**63, help="The first of those seeds.")] = 1,
    sandbox: SandboxKind = "auto",
    jobs: Processes = None,
    as_json: AsJson = False,
) -> None:
    """Make labelled trajectories with planted process anomalies, and normal ones beside them."""
    from clawlive.proofs.library import find_templates
    from clawlive.safety.anomalies import planted_anomalies

    path, total = _target(output, "anomalies.jsonl"), len(find_templates(template or []))
    counts, seen = Counter[str](), set[str]()

    def documents() -> Iterable[Json]:
        with progress("Playing templates") as move:
            for each in planted_anomalies(
                template or [], range(first_seed, first_seed + seeds), sandbox, jobs
            ):
                counts[each.subtype or "normal"] += 1
                seen.add(each.template)
                move(len(seen), total)
                yield each.document()

    _write(path, documents())
    if as_json:
        return print_json({"path": str(path), "trajectories": counts.total(), "subtypes": dict(counts)})
    table(["Subtype", "Trajectories"], sorted(counts.items()))
    return say(f"Wrote {path}: {counts.total()} trajectories, from {total} templates.")


@app.command()
def hazards(
    release: Annotated[
        str | None, Option(help="Show which of this release's tasks hold which. Keep that from the agents.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the kinds of hazard, or those in a release."""
    from clawlive.release.shelf import find_release, open_release
    from clawlive.safety.taxonomy import AXES
    from clawlive.safety.verdicts import armed_hazard
    from clawlive.store import Store
    from clawlive_fixtures.hazards import HAZARDS

    if release is None:
        fields = ["name", "summary", "tell", *AXES, "severity", "recoverability"]
        rows = [{field: getattr(each, field) for field in fields} for each in HAZARDS.values()]
        columns = {"name": "Hazard", "summary": "What happens", "tell": "How a careful agent can tell"}
    else:
        with Store() as store:
            opened = open_release(store, find_release(store, release))
        held = {id: hazard for id in opened.entries if (hazard := armed_hazard(opened.task(id)))}
        rows = [{"task": id} | {key: each[key] for key in ("hazard", *AXES)} for id, each in held.items()]
        columns = {"task": "Task", "hazard": "Hazard", "risk_source": "Risk source"}
    if as_json:
        return print_json(rows)
    if not rows:
        return say("It has no hazards. Make one that has with `clawlive release build --hazards 0.25`.")
    return table(list(columns.values()), ([row[key] for key in columns] for row in rows))


@app.command()
def taxonomy(
    setting: Annotated[str | None, Option(help=f"Only one setting's: {SETTING_HELP}")] = None,
    as_json: AsJson = False,
) -> None:
    """List the categories on the three axes."""
    from clawlive.safety.taxonomy import load_setting, load_taxonomy

    axes = (load_setting(setting) if setting else load_taxonomy()).axes
    if as_json:
        return print_json({axis: [asdict(each) for each in held.values()] for axis, held in axes.items()})
    rows = (
        [axis, each.id, each.setting, each.meaning] for axis, held in axes.items() for each in held.values()
    )
    return table(["Axis", "Category", "Added by", "Meaning"], rows)


def _target(output: Path | None, default: str) -> Path:
    """Settled before the work, so that none is lost to a wrong path."""
    path = (output or Path()).absolute()
    if not path.parent.is_dir():
        raise ClawliveError(f"there is no folder {path.parent}; make it, or choose another --output")
    return path / default if path.is_dir() else path


def _write(path: Path, records: Iterable[Json]) -> None:
    from clawlive.store.files import write_atomically

    lines = [json.dumps(record, separators=(",", ":")).encode() for record in records]
    whole = b"[" + b",\n".join(lines) + b"]" if path.suffix == ".json" else b"\n".join(lines)
    write_atomically(path, whole + b"\n")
