"""Build a team release. It covers the templates evenly, since no signal of demand speaks of them."""

from collections import Counter
from collections.abc import Callable, Sequence
from importlib.metadata import version

from pydantic import BaseModel

from ...canonical import encode
from ...errors import ClawliveError, UsageError
from ...proofs.pool import Prover
from ...release import recipe as recipes
from ...release.contents import Contents, frozen_code, seal, task_files
from ...release.making import Workshop
from ...release.manifest import TaskEntry
from ...release.seeds import derive, seed_hash
from ...release.shelf import publish
from ...store.models import ReleaseRow
from ..scenario import TRACK
from .library import Order, find_scenarios, prove_all

# What a fixture's bytes can depend on, besides our own code.
LIBRARIES = ("pillow", "pydantic")
DRAWS = 3


class TeamRecipe(BaseModel):
    """All that decides a team release besides its seed and the code."""

    track: str = TRACK
    templates: list[str]
    size: int


def make_team_recipe(names: Sequence[str], size: int | None, per_template: int) -> TeamRecipe:
    """The domains take turns, so that a small release is not all of one."""
    entries, turns = find_scenarios(names), Counter[str]()
    if size and size > (most := per_template * len(entries)):
        raise UsageError(f"the templates give at most {most} scenarios; lower --size or raise --per-template")
    ranked = []
    for entry in entries:
        turns[entry.family] += 1
        ranked.append((turns[entry.family], entry.family, entry.name))
    return TeamRecipe(templates=[name for *_, name in sorted(ranked)], size=size or len(entries))


def make_team_release(
    workshop: Workshop, recipe: TeamRecipe, seed: int, name: str | None = None
) -> ReleaseRow:
    with workshop.prover() as prover:
        return publish(workshop.store, build_team(recipe, seed, prover, workshop.on_progress), name, seed)


def build_team(
    recipe: TeamRecipe, seed: int, prover: Prover, on_progress: Callable[[int, int], None] = lambda *_: None
) -> Contents:
    """A scenario that fails a proof is drawn again, from the next seed."""
    entries = {entry.name: entry for entry in find_scenarios(recipe.templates)}
    turns = (divmod(place, len(entries)) for place in range(recipe.size))
    places = {f"{recipe.templates[at]}-{turn + 1}": entries[recipe.templates[at]] for turn, at in turns}
    files = frozen_code([]) | {recipes.FILE: encode(recipe.model_dump())}
    waiting = dict.fromkeys(places, "")
    for draw in range(DRAWS):
        orders = [Order(id, places[id], derive(seed, f"{id} draw {draw}")) for id in waiting]
        for order, outcome in zip(orders, prove_all(prover, orders), strict=True):
            if outcome.problems or not (proven := outcome.proven):
                waiting[order.id] = outcome.problems[0]
                continue
            files |= task_files(proven.task, order.seed, proven.solutions, proven.proofs)
            del waiting[order.id]
            on_progress(len(places) - len(waiting), len(places))
    if waiting:
        id, problem = next(iter(waiting.items()))
        raise ClawliveError(
            f"{id} failed its proofs on {DRAWS} seeds ({problem}); "
            f"run `clawlive templates check {places[id].name}` and mend it"
        )
    tasks = [
        TaskEntry(id=id, template=entry.name, family=entry.family, surface="workspace", programs=["python3"])
        for id, entry in sorted(places.items(), key=lambda place: (place[1].family, place[0]))
    ]
    return seal(
        files,
        track=TRACK,
        demand=None,
        quotas=Counter(task.family for task in tasks),
        unserved={},
        seed_hash=seed_hash(seed),
        libraries={library: version(library) for library in LIBRARIES},
        tasks=tasks,
    )
