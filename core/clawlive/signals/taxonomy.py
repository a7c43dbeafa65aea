"""The families that skills are sorted into: the shipped file, with an operator's laid over it."""

import difflib
import re
import tomllib
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from ..decoding import decode, read_bytes
from ..errors import ClawliveError
from .models import Skill

SHIPPED = Path(__file__).with_name("taxonomy.toml")
MAX_EXEMPLARS = 3000


class Family(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    description: str = ""
    exemplars: list[str] = []

    def texts(self) -> list[str]:
        return [text for text in (self.description, *self.exemplars) if text]


class Taxonomy(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    families: dict[str, Family] = {}
    overrides: dict[str, str] = {}
    glossary: dict[str, str] = {}

    def override(self, skill: Skill) -> str | None:
        return self.overrides.get(skill.ref) or self.overrides.get(skill.slug)


def load_taxonomy(path: Path | None = None) -> Taxonomy:
    taxonomy = _read(SHIPPED)
    if path is not None:
        edits = _read(path)
        for name, family in edits.families.items():
            shipped = taxonomy.families.get(name, Family())
            taxonomy.families[name] = shipped.model_copy(update=family.model_dump(exclude_unset=True))
        taxonomy.glossary |= {term: gloss for term, gloss in edits.glossary.items() if term}
        taxonomy.overrides = {ref.lower().lstrip("@"): name.lower() for ref, name in edits.overrides.items()}
        if fault := _fault(taxonomy):
            raise ClawliveError(f"cannot use the taxonomy {path.name}: {fault}")
    taxonomy.families = dict(sorted(taxonomy.families.items()))
    return taxonomy


def _read(path: Path) -> Taxonomy:
    try:
        return Taxonomy.model_validate(tomllib.loads(decode(read_bytes(path, megabytes=2))))
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))!r}: {first['msg'].lower()}"
    except (ValueError, RecursionError) as error:
        cause = f"it is not valid TOML ({error})"
    raise ClawliveError(
        f"cannot use the taxonomy {path.name}: {cause}; correct it, with {SHIPPED} as a model"
    )


def _fault(taxonomy: Taxonomy) -> str | None:
    for name, family in taxonomy.families.items():
        if not re.fullmatch(r"[a-z][a-z0-9-]{0,39}", name):
            return f"{name!r} cannot name a family; use up to 40 lower-case letters, digits and hyphens"
        if not family.texts():
            return f"the family {name} says nothing of itself; give it a description or exemplars"
    if sum(len(family.texts()) for family in taxonomy.families.values()) > MAX_EXEMPLARS:
        return f"it has over {MAX_EXEMPLARS} descriptions and exemplars; remove some"
    for ref, name in taxonomy.overrides.items():
        if name not in taxonomy.families:
            choices = difflib.get_close_matches(name, taxonomy.families, n=1) or sorted(taxonomy.families)
            return f"the override of {ref!r} names the unknown family {name!r}; use {', '.join(choices)}"
    return None
