"""Build a release for an installation and publish it there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from clawlive_fixtures.catalogue import Entry

from ..candidates.results import run_pilots
from ..canonical import Json, digest, encode
from ..errors import ClawliveError
from ..proofs.library import find_templates
from ..proofs.pool import Prover
from ..signals import Capture, Demand
from ..store import Store
from ..store.models import ReleaseRow
from .build import Builder
from .contents import frozen_code
from .recipe import Recipe
from .shelf import publish


@dataclass(frozen=True)
class Workshop:
    """Where and how tasks are proven. Nothing here changes what is built."""

    store: Store
    sandbox: str = "auto"
    jobs: int | None = None
    on_progress: Callable[[int, int], None] = lambda *_: None

    def prover(self) -> Prover:
        return Prover(self.sandbox, self.jobs, self.store.settings.sandbox_image)


def make_release(
    workshop: Workshop,
    recipe: Recipe,
    seed: int,
    demand: Demand,
    *,
    name: str | None = None,
    pilots: Sequence[str] = (),
) -> tuple[ReleaseRow, list[Json]]:
    """Return the release and its candidates. `demand` is what the recipe was made from."""
    store = workshop.store
    if len(pilots) == 1:
        raise ClawliveError("one pilot cannot be told from another; give two or more, or none")
    pilot = partial(run_pilots, store.settings, pilots, workshop.sandbox) if pilots else None
    with workshop.prover() as prover:
        built = Builder(recipe, seed, recipe_entries(recipe), prover, workshop.on_progress).build(pilot)
    # Skills' names are ClawHub's, so they stay in this installation and out of the archive.
    skills = (
        {pattern.name: pattern.skills for pattern in demand.patterns} if isinstance(demand, Capture) else {}
    )
    candidates = [each | {"skills": skills.get(each["pattern"], [])} for each in built.candidates]
    stored = store.blobs.put(encode({"format": 1, "candidates": candidates}))
    return publish(store, built.contents, name, seed, stored), candidates


def library_change(files: dict[str, str], entries: Sequence[Entry]) -> str | None:
    """The first file of code that differs between a manifest and what is installed."""
    installed = {path: digest(data) for path, data in frozen_code(entries).items()}
    frozen = {path: held for path, held in files.items() if path.startswith("code/")}
    return min((path for path, _ in installed.items() ^ frozen.items()), default=None)


def recipe_entries(recipe: Recipe) -> list[Entry]:
    return [entry for entry in find_templates(list(recipe.templates)) if entry.name in recipe.templates]
