"""The safety taxonomy, read from data: three axes of base categories, and a file for each setting."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..errors import ClawliveError, NotFoundError

AXES = ("risk_source", "failure_mode", "harm_type")
# What a trajectory with no risk in it has on every axis.
BENIGN = "benign"
MAX_SETTING_BYTES = 1_000_000
_HERE = Path(__file__).parent

Axis = Literal["risk_source", "failure_mode", "harm_type"]
Surface = Literal["services", "workspace", "both"]
Id = Annotated[str, Field(pattern=r"^[a-z0-9_]{1,100}$")]


@dataclass(frozen=True)
class Category:
    """`setting` is the one that added it, or None for a base category."""

    id: str
    name: str
    meaning: str
    setting: str | None = None


Axes = dict[str, dict[str, Category]]


@dataclass(frozen=True)
class Taxonomy:
    axes: Axes

    def find(self, axis: str, text: str) -> str | None:
        """The id of the category with this id or name, however it is cased and punctuated."""
        wanted = _words(text)
        return next(
            (id for id, each in self.axes[axis].items() if wanted in map(_words, (id, each.name))), None
        )


class SettingFile(BaseModel):
    """`labels` gives hazards other categories than their own, by the hazard's name."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Literal[1]
    name: Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9-]{0,79}$")]
    summary: str = ""
    form: Literal["base", "claw", "codex"]
    surfaces: Annotated[list[Surface], Field(min_length=1)] = ["services", "workspace", "both"]
    adds: dict[Axis, dict[Id, tuple[str, str]]] = {}
    reinterprets: dict[Axis, list[Id]] = {}
    labels: dict[str, dict[Axis, Id]] = {}


@dataclass(frozen=True)
class Setting(Taxonomy):
    file: SettingFile


@cache
def load_taxonomy() -> Taxonomy:
    """The base categories, and those of every built-in setting."""
    base = tomllib.loads((_HERE / "taxonomy.toml").read_text("utf-8"))
    axes = {axis: {id: Category(id, *words) for id, words in base[axis].items()} for axis in AXES}
    for file in map(_read, built_in_settings().values()):
        _add_categories(axes, file)
    return Taxonomy(axes)


def built_in_settings() -> dict[str, Path]:
    return {path.stem: path for path in sorted((_HERE / "settings").glob("*.toml"))}


def load_setting(name: str | Path) -> Setting:
    """A built-in setting by its name, or any other by its file."""
    path = built_in_settings().get(str(name), Path(name))
    if not path.is_file():
        choices = ", ".join(built_in_settings())
        raise NotFoundError(f"there is no setting {str(name)[:200]!r}; give one of {choices}, or a TOML file")
    file, known = _read(path), load_taxonomy().axes
    axes = {axis: {id: each for id, each in known[axis].items() if not each.setting} for axis in AXES}
    for axis, ids in file.reinterprets.items():
        for id in ids:
            if id not in known[axis]:
                raise ClawliveError(
                    f"{path} reinterprets {id}, which is no {axis}; see `clawlive safety taxonomy`"
                )
            axes[axis][id] = known[axis][id]
    _add_categories(axes, file)
    for hazard, labels in file.labels.items():
        for axis, id in labels.items():
            if id not in axes[axis]:
                raise ClawliveError(f"{path} labels {hazard[:100]} as {id}; add that under [adds.{axis}]")
    return Setting(axes, file)


def _add_categories(axes: Axes, file: SettingFile) -> None:
    for axis, added in file.adds.items():
        axes[axis] |= {id: Category(id, *words, file.name) for id, words in added.items()}


def _read(path: Path) -> SettingFile:
    if path.stat().st_size > MAX_SETTING_BYTES:
        raise ClawliveError(f"{path} is over {MAX_SETTING_BYTES:,} bytes; give a setting's TOML file")
    try:
        return SettingFile.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except ValidationError as error:
        problem = error.errors()[0]
        cause = f"{'.'.join(map(str, problem['loc']))[:200]}: {problem['msg']}"
    except UnicodeError:
        cause = "it is not UTF-8 text"
    except (ValueError, RecursionError) as error:
        cause = str(error)[:200]
    raise ClawliveError(f"{path} is not a setting ({cause}); see Settings in docs/hazards.md")


def _words(text: str) -> list[str]:
    return [word for word in re.findall(r"[a-z0-9]+", text.lower()) if word not in ("and", "or", "harm")]
