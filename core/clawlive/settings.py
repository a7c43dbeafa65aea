"""Settings, read from `CLAWLIVE_*` environment variables."""

from pathlib import Path
from typing import TypeVar

from pydantic import Field, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from .decoding import expanded
from .errors import UsageError

S = TypeVar("S", bound=BaseSettings)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CLAWLIVE_", env_ignore_empty=True)

    home: Path = Path("~/.clawlive")
    database_url: str | None = None
    storage_url: str | None = None
    lease_seconds: float = Field(60, gt=0)
    episode_attempts: int = Field(3, ge=1)
    model_attempts: int = Field(6, ge=1)
    model_backoff_seconds: float = Field(0.5, ge=0)
    model_timeout_seconds: float = Field(600, gt=0)
    prices: Path | None = None
    sandbox_image: str | None = None
    taxonomy: Path | None = None
    encoder: str = "auto"
    template_packs: str = ""
    public_releases: bool = True

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return expanded(home).absolute()


def load_settings() -> Settings:
    return load(Settings)


def load(kind: type[S]) -> S:
    try:
        return kind()
    except ValidationError as error:
        first = error.errors()[0]
        name = f"{kind.model_config['env_prefix']}{first['loc'][0]}".upper()
        raise UsageError(f"{name} is not valid ({first['msg']}); correct it or unset it") from None
