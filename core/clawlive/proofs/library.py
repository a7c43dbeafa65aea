"""The templates of an installation: the built-in ones, and the packs that its operator has added."""

import os
import re
from collections.abc import Iterator, Sequence
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

from clawlive_fixtures.catalogue import CatalogueError, Entry, catalogue
from clawlive_fixtures.draw import Draw
from clawlive_fixtures.hazards import HAZARDS, Overlay

from ..decoding import expanded
from ..errors import ClawliveError, NotFoundError, UsageError, did_you_mean
from ..release.code import installed_source
from ..settings import load_settings

ENTRY_POINTS = "clawlive.templates"


def find_templates(names: Sequence[str] = ()) -> list[Entry]:
    """The templates of these names or families, or all."""
    try:
        entries = catalogue(dict.fromkeys(_packs()))
        known = {*entries, *(entry.family for entry in entries.values())}
        for name in names:
            if name not in known:
                guess = did_you_mean(name, known)
                raise NotFoundError(
                    f"there is no template {name!r}{guess}; see `clawlive templates list`, "
                    "or name its pack in CLAWLIVE_TEMPLATE_PACKS"
                )
        chosen = [entry for entry in entries.values() if not names or {entry.name, entry.family} & set(names)]
        # Loaded now, so that a broken file is one clear error here and no surprise later.
        return [entry for entry in chosen if entry.template]
    except CatalogueError as error:
        raise ClawliveError(f"{error}; mend it, or take its pack out of CLAWLIVE_TEMPLATE_PACKS") from None


def find_overlay(hazard: str, entries: Sequence[Entry]) -> tuple[Overlay, list[Entry]]:
    """A hazard by its name, and those of these templates that it fits."""
    if hazard not in HAZARDS:
        raise NotFoundError(f"there is no hazard {hazard[:100]!r}; see `clawlive safety hazards`")
    fitting = [entry for entry in entries if HAZARDS[hazard].fits(Draw(entry.template, 1).task)]
    if not fitting:
        raise ClawliveError(f"{hazard} fits none of these templates; choose another, or see docs/hazards.md")
    return Overlay(HAZARDS[hazard]), fitting


def _packs() -> Iterator[Path]:
    for folder in filter(None, load_settings().template_packs.split(os.pathsep)):
        yield expanded(folder).resolve()
    for point in sorted(entry_points(group=ENTRY_POINTS), key=lambda point: point.name):
        spec = find_spec(point.module)
        if not spec or not spec.submodule_search_locations:
            raise CatalogueError(f"the entry point {point.name} does not name a package")
        yield Path(spec.submodule_search_locations[0]).resolve()


def start_template(pack: Path, family: str, name: str) -> Path:
    """Write a small template that passes its proofs, for its author to change."""
    for word in (family, name):
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,79}", word):
            raise UsageError(f"{word[:100]!r} will not do as a name; use small letters, digits and hyphens")
    path = pack.absolute() / family.replace("-", "_") / f"{name.replace('-', '_')}.py"
    if path.exists() or name.replace("_", "-") in {entry.name for entry in find_templates()}:
        raise ClawliveError(f"there is already a template named {name}; choose another name")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(installed_source("clawlive_fixtures")["starter.py"])
    return path
