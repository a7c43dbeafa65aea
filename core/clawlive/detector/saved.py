"""A detector on disk: a folder with detector.json and, for LoRA, the adapter. Loading runs no code."""

import json
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from ..canonical import Json, digest
from ..decoding import decode, read_bytes
from ..errors import ClawliveError, IntegrityError, NotFoundError, UsageError
from ..labelling.label import Target
from ..review import RULES_VERSION, Trajectory
from ..store.files import write_atomically
from . import features
from .base import Prediction, Progress
from .linear import Linear
from .lora import FILES, Lora, Network

FORMAT = "clawlive-detector/1"
CARD = "detector.json"
STALE = "It reads the rules' findings, and the rules have changed since it was trained."
MAX_MEGABYTES = 200
MAX_ADAPTER_MEGABYTES = 8_192


class Seen(BaseModel):
    """What it was trained on, so that it is never measured on the same."""

    trajectories: list[str]
    template: list[str]
    agent: list[str]


class Card(BaseModel):
    """`files` gives the SHA-256 of each file beside it."""

    format: str = FORMAT
    target: Target
    training: Json
    model: Linear | Lora = Field(discriminator="kind")
    files: dict[str, str] = {}
    seen: Seen


class Trained:
    def __init__(self, name: str, card: Card, model: Linear | Network) -> None:
        self.name, self.card, self._model = name, card, model

    def predict(self, trajectories: Sequence[Trajectory], progress: Progress) -> list[Prediction]:
        return self._model.predict(trajectories, progress)

    @property
    def stale(self) -> bool:
        """Whether it leans on the built-in rules, and they have changed since it was trained."""
        model = self.card.model
        return isinstance(model, Linear) and "rules" in model.views and model.rules_version != RULES_VERSION


def require_room(folder: Path, replace: bool) -> None:
    """Asked before training, which may take hours."""
    if (folder / CARD).exists():
        if not replace:
            raise UsageError(
                f"{folder} already holds a detector; give another folder, or --force to replace it"
            )
    elif folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} holds something else; give a new or empty folder")


def save(folder: Path, card: Card, files: dict[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        write_atomically(folder / name, data)
    write_atomically(folder / CARD, json.dumps(card.model_dump(), allow_nan=False).encode())
    for name in set(FILES) - set(files):
        (folder / name).unlink(missing_ok=True)


def load(path: Path) -> Trained:
    folder = path.parent if path.name == CARD else path
    if not (folder / CARD).is_file():
        raise NotFoundError(
            f"{path} is no detector; give rules, openai:MODEL, anthropic:MODEL, "
            "or a folder that `clawlive detector train` made"
        )
    card = _read_card(folder / CARD)
    if isinstance(card.model, Linear):
        if card.model.features_version != features.VERSION:
            raise ClawliveError(f"{folder} was trained on features that have since changed; train it again")
        return Trained(str(folder), card, card.model)
    for name in FILES:
        if digest(read_bytes(folder / name, MAX_ADAPTER_MEGABYTES)) != card.files.get(name):
            raise IntegrityError(f"{folder / name} is not the file that was saved; copy or train it again")
    network = Network(card.model, card.target)
    network.adapt(folder)
    return Trained(str(folder), card, network)


def _read_card(path: Path) -> Card:
    try:
        document = json.loads(decode(read_bytes(path, MAX_MEGABYTES)))
        if (found := document["format"]) != FORMAT:
            raise ClawliveError(
                f"{path} has the format {found!r:.40}, not {FORMAT}; upgrade clawlive to read it"
            )
        return Card.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))[:100]}: {first['msg'][:200]}"
    except (ValueError, LookupError, TypeError, RecursionError):
        cause = "it is not a JSON object with a format"
    raise ClawliveError(f"{path} is damaged ({cause}); copy or train it again")
