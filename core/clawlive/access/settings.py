"""The operator's settings for a service that others use, read from `CLAWLIVE_*` environment variables."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from ..settings import load
from ..store import Store

MAIN_PROVIDERS = [
    "https://api.openai.com",
    "https://api.anthropic.com",
    "https://generativelanguage.googleapis.com",
    "https://openrouter.ai/api",
    "https://api.deepseek.com",
    "https://api.mistral.ai",
    "https://api.x.ai",
    "https://api.groq.com",
]


class ServiceSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CLAWLIVE_", env_ignore_empty=True, allow_inf_nan=False)

    broker_url: SecretStr | None = None
    secret_key: SecretStr | None = Field(None, min_length=32)
    public_url: str | None = Field(None, pattern=r"^https?://\S+$")
    local_view: bool = True

    allowed_base_urls: Annotated[list[str], NoDecode] = MAIN_PROVIDERS
    allowed_images: Annotated[list[str], NoDecode] = []
    lend_provider_keys: Literal["never", "operators", "everyone"] = "never"

    episodes_per_day: int = Field(50_000, ge=0)
    open_runs: int = Field(200, ge=0)
    standing_entries: int = Field(20, ge=0)
    reads_per_minute: int = Field(12_000, ge=1)
    writes_per_minute: int = Field(600, ge=1)

    worker_slots: int = Field(64, ge=1, le=1000)
    worker_sandbox: Literal["auto", "docker", "bwrap", "none"] = "auto"
    stop_seconds: float = Field(20, ge=0)
    alive_file: Path | None = None

    @field_validator("broker_url")
    @classmethod
    def _redis(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not url.get_secret_value().startswith(("redis://", "rediss://")):
            raise ValueError("it must look like redis://HOST:6379/0")
        return url

    @field_validator("allowed_base_urls", "allowed_images", mode="before")
    @classmethod
    def _split(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value


@lru_cache(8)
def service_settings(store: Store) -> ServiceSettings:
    """They are read once for each store that is opened."""
    return load(ServiceSettings)
