"""Build a release again from its seed, to show that it is what its publisher says."""

from ..canonical import digest
from ..errors import ClawliveError, IntegrityError
from ..team.building.making import TeamRecipe, build_team
from ..team.scenario import TRACK
from . import manifest
from .build import Builder
from .contents import Contents
from .folder import Release
from .making import Workshop, library_change, recipe_entries
from .recipe import FILE, Recipe
from .seeds import seed_hash


def rebuild(workshop: Workshop, release: Release, seed: int) -> None:
    """Raise unless this seed and the installed code give that very release. Nothing is stored."""
    if seed_hash(seed) != release.manifest.seed_hash:
        raise IntegrityError(
            f"that is not the seed of {release.name}: its hash differs from the published one"
        )
    contents = _build_again(workshop, release, seed)
    if digest(contents[manifest.FILE]) != release.digest:
        differing = [
            path for path, held in release.manifest.files.items() if digest(contents.get(path, b"")) != held
        ]
        libraries = ", ".join(f"{name} {held}" for name, held in release.manifest.libraries.items())
        raise IntegrityError(
            f"{[*differing, manifest.FILE][0]} came out otherwise; {release.name} was built with {libraries}"
        )


def _build_again(workshop: Workshop, release: Release, seed: int) -> Contents:
    recipe = None if release.manifest.track == TRACK else Recipe.model_validate_json(release.read(FILE))
    entries = recipe_entries(recipe) if recipe else []
    if changed := library_change(release.manifest.files, entries):
        raise ClawliveError(f"{changed} is not as in {release.name}; install the clawlive that built it")
    with workshop.prover() as prover:
        if recipe:
            return Builder(recipe, seed, entries, prover, workshop.on_progress).build().contents
        team = TeamRecipe.model_validate_json(release.read(FILE))
        return build_team(team, seed, prover, workshop.on_progress)
