"""Find the scenario templates, and check them as their authors do."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from clawlive_fixtures.team.draw import Draw
from clawlive_fixtures.team.template import Entry, catalogue

from ...canonical import Json, digest, encode
from ...errors import ClawliveError, NotFoundError, did_you_mean
from ...proofs.checking import MAX_ANSWER_SHARE, tally
from ...proofs.pool import Candidate, Prover, crash, installed_code, sandbox_for
from ...proofs.prove import Proof
from ...release.seeds import derive
from ..scenario import TRACK
from .proving import prove

# A round has a few dozen possible answers or more. On fewer seeds, chance alone would often repeat one.
SEEDS_TO_JUDGE_VARIETY = 25


@dataclass(frozen=True)
class Order:
    id: str
    entry: Entry
    seed: int


def is_scenario(name: str) -> bool:
    """Whether this names a scenario, a domain, or the whole track."""
    return any(name in (entry.name, entry.family, TRACK) for entry in catalogue())


def find_scenarios(names: Sequence[str] = ()) -> list[Entry]:
    entries = catalogue()
    for name in names:
        if not is_scenario(name):
            guess = did_you_mean(name, (entry.name for entry in entries))
            raise NotFoundError(f"there is no team scenario {name!r}{guess}; see `clawlive templates list`")
    return [entry for entry in entries if not names or {entry.name, entry.family, TRACK} & set(names)]


def describe(entry: Entry) -> Json:
    return {
        "name": entry.name,
        "track": TRACK,
        "family": entry.family,
        "surface": "workspace",
        "summary": entry.template.summary,
    }


def draw_as_checked(entry: Entry, seed: int) -> Draw:
    return Draw(entry.template, derive(seed, entry.name))


def prove_all(prover: Prover, orders: Sequence[Order]) -> Iterator[Candidate]:
    return prover.map(_try, orders)


def check_scenarios(
    entries: Sequence[Entry], seeds: Sequence[int], prover: Prover, on_task: Callable[[], None] = lambda: None
) -> list[Json]:
    orders = [
        Order(f"{each.name}-{seed}", each, derive(seed, each.name)) for each in entries for seed in seeds
    ]
    outcomes = prove_all(prover, orders)
    return [tally(entry.name, entry.family, seeds, outcomes, _guessable, on_task) for entry in entries]


def _guessable(gradings: list[Json]) -> Iterator[str]:
    answers = Counter((rule["name"], digest(encode(rule))) for each in gradings for rule in each["rules"])
    drawn = len(gradings)
    for (round, _), count in answers.items():
        if drawn >= SEEDS_TO_JUDGE_VARIETY and count > MAX_ANSWER_SHARE * drawn:
            yield f"{round} has one answer on {count} of {drawn} seeds"


def _try(order: Order, sandbox_kind: str, image: str | None) -> Candidate:
    try:
        draw = Draw(order.entry.template, order.seed)
        proven = prove(order.id, draw, installed_code(), sandbox_for(sandbox_kind, image))
    except ClawliveError:
        raise
    except Exception as error:
        return Candidate([Proof("the template", "run", None, crash(error))])
    return Candidate(proven.proofs, proven)
