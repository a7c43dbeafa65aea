"""Measure clawlive's speed beside Inspect AI's. The exit status is 1 if a target is missed."""

import argparse
import os
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from clawlive.canonical import Json, digest
from clawlive.errors import ClawliveError
from clawlive.release import archive, manifest
from clawlive.release.contents import Contents
from clawlive.release.folder import Release, write_folder
from clawlive.release.public import public_releases
from clawlive.release.shelf import find_release, open_release
from clawlive.store import Store
from clawlive_cli.output import note, print_json, say, table

from .commands import keep_only_plain_variables
from .harnesses import Harnesses
from .measures import MEASURES, Measures
from .workload import sample, service_release

ROOT = Path(__file__).parents[2]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help=f"{', '.join(MEASURES)}; or all")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--archive", type=Path, help="take tasks from this archive, whose code will run")
    source.add_argument("--release", help="take tasks from this release in CLAWLIVE_HOME")
    parser.add_argument(
        "--inspect", type=Path, default=ROOT / ".venv-inspect/bin/inspect", help="its program"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    arguments = parser.parse_args()
    if unknown := set(arguments.measures) - MEASURES.keys():
        parser.error(f"there is no measure {min(unknown)!r}; choose from {', '.join(MEASURES)}")
    return arguments


def opened(name: str, contents: Contents, folder: Path) -> Release:
    write_folder(folder, contents)
    return Release(name, digest(contents[manifest.FILE]), folder)


def find_source(arguments: argparse.Namespace, folder: Path) -> Release:
    if arguments.release:
        with Store() as store:
            return open_release(store, find_release(store, arguments.release))
    published = [each.archive for each in public_releases() if each.track == "workflow"]
    if not (arguments.archive or published):
        raise ClawliveError("releases/ holds no workflow archive; name one with --archive, or use --release")
    with (arguments.archive or published[0]).open("rb") as stream:
        return opened(*archive.unpack(stream), folder / "source")


def prepare(source: Release, folder: Path, inspect_program: Path) -> Harnesses:
    release = opened("bench", contents := service_release(source), folder / "bench")
    (packed := folder / "bench.tar.gz").write_bytes(archive.pack(release.name, contents))
    samples = [sample(release, id) for id in release.entries]
    return Harnesses(folder, (packed, release.digest), samples, inspect_program.absolute())


def main(arguments: argparse.Namespace) -> int:
    setting: Json = {"cores": len(os.sched_getaffinity(0)), "load_before": round(os.getloadavg()[0], 1)}
    figures = []
    with tempfile.TemporaryDirectory(prefix="clawlive-bench-") as folder:
        source = find_source(arguments, Path(folder))
        setting["release"] = source.name
        keep_only_plain_variables()
        measures = Measures(prepare(source, Path(folder), arguments.inspect))
        for name in arguments.measures or MEASURES:
            note(f"Measuring {name}")
            figures += MEASURES[name](measures)
    if arguments.json:
        shown = [asdict(each) | {"held": each.held} for each in figures]
        print_json({**setting, "figures": shown})
    else:
        rows = [
            (
                each.measure,
                f"{each.value:.{0 if each.unit == 'MiB' else 2}f} {each.unit}",
                f"{each.bound} {each.target:g}",
                "held" if each.held else "missed",
                each.taken_from,
            )
            for each in figures
        ]
        table(("Measure", "Figure", "Target", "Result", "From"), rows)
        say("Tasks of {release}; {cores} cores, with a load of {load_before} before.".format(**setting))
    return not all(each.held for each in figures)


if __name__ == "__main__":
    try:
        sys.exit(main(parse_arguments()))
    except (ClawliveError, OSError) as error:
        sys.exit(f"error: {error}")
