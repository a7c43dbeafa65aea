"""The releases that ship with clawlive, for practice. Their seeds, and so their answers, are public."""

import json
from dataclasses import dataclass
from pathlib import Path

from ..paths import published_folder

INDEX = "index.json"


@dataclass(frozen=True)
class PublicRelease:
    """The index is part of the installed code, so its digest is trusted."""

    name: str
    track: str
    digest: str
    seed: int

    @property
    def archive(self) -> Path:
        return published_folder() / f"{self.name}.tar.gz"


def public_releases() -> list[PublicRelease]:
    """Oldest first."""
    index = json.loads((published_folder() / INDEX).read_bytes())
    return [PublicRelease(**entry) for entry in index["releases"]]


def public_digests() -> list[str]:
    return [each.digest for each in public_releases()]
