"""Whether the service will run an agent, and with whose provider key."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pydantic import SecretStr

from ..access import Caller, ForbiddenError, may_see_answers
from ..access.allowed import require_allowed_image, require_allowed_url
from ..access.settings import service_settings
from ..access.vault import seal_keys
from ..agents.scripted import SCRIPTED
from ..agents.specs import CONTAINER, EXTERNAL, MODEL_KINDS, connect_model
from ..errors import ClawliveError, UsageError
from ..runs.options import RunOptions
from ..store import Store
from ..store.models import ReleaseRow
from ..team.pool import KEY_VARIABLE, Pool, PoolModel
from ..team.schemas import ModelKey


@dataclass(frozen=True)
class Admitted:
    options: RunOptions
    key_source: str = "none"
    sealed_key: str | None = field(default=None, repr=False)


def admit(
    store: Store,
    caller: Caller,
    release: ReleaseRow,
    spec: str,
    options: RunOptions,
    key: SecretStr | None,
    pool_keys: Mapping[ModelKey, SecretStr] | None = None,
) -> Admitted:
    """It uses no network, sandbox or Docker engine, since the API may have none."""
    model = None
    if spec in SCRIPTED:
        if not may_see_answers(caller, release):
            raise ForbiddenError(f"only an operator may run `{spec}` on a live release; use a retired one")
    elif spec.startswith(CONTAINER):
        require_allowed_image(service_settings(store), spec.removeprefix(CONTAINER))
        model = options.model
    elif spec.partition(":")[0] in MODEL_KINDS:
        model = spec
    elif spec != EXTERNAL:
        raise UsageError(
            f"there is no agent {spec[:100]!r}; use openai:MODEL, anthropic:MODEL, docker:IMAGE or external"
        )
    pool, sealed = _admit_pool(store, caller, options, pool_keys or {})
    options = options.changed(pool=pool)
    if not model:
        if key or options.base_url:
            raise UsageError(f"{spec} reaches no model through this server; leave out api_key and base_url")
        return Admitted(options, "none", seal_keys(store, "", sealed))
    base_url, source = _admit_model(store, caller, model, options.base_url, options, _text(key))
    return Admitted(options.changed(base_url=base_url), source, seal_keys(store, _text(key), sealed))


def _admit_pool(
    store: Store, caller: Caller, options: RunOptions, keys: Mapping[ModelKey, SecretStr]
) -> tuple[Pool | None, dict[str, str]]:
    """Each model is admitted as an agent's is. Give the pool, and the keys to seal."""
    if options.pool is None or options.pool.scripted:
        if keys:
            raise UsageError("this run's pool reaches no model; leave out pool_keys")
        return options.pool, {}
    models, own = {}, {str(name): _text(key) for name, key in keys.items() if _text(key)}
    for name, each in options.pool.models.items():
        if each.api_key_env is None and name not in own:
            raise UsageError(f"the key of the pool's {name} was erased when the run ended; send pool_keys")
        try:
            base_url, source = _admit_model(
                store, caller, each.spec, each.base_url, options, own.get(name, "")
            )
        except ClawliveError as error:
            raise type(error)(f"the pool's {name}: {error}") from None
        variable = {"server": KEY_VARIABLE, "own": None, "none": ""}[source]
        models[name] = PoolModel(model=each.model, base_url=base_url, api_key_env=variable)
    return Pool(**models), own


def _admit_model(
    store: Store, caller: Caller, model: str, base_url: str | None, options: RunOptions, key: str
) -> tuple[str, str]:
    """Give the model's address, and whose key goes there: `server`, `own` or `none`."""
    from ..providers.endpoint import find_endpoint, split_spec

    settings = service_settings(store)
    provider, _ = split_spec(model)
    lent = {"never": False, "operators": caller.operator, "everyone": True}[settings.lend_provider_keys]
    if lent and not key:
        # The server's key goes only to the server's own address for it.
        own = find_endpoint(model, None, "placeholder").base_url
        if base_url in (None, own):
            connect_model(model, own, options, store.settings, "placeholder")
            return own, "server"
    base_url = base_url or provider.base_url
    require_allowed_url(settings, base_url)
    if not key and base_url.startswith(provider.base_url.removesuffix("/v1")):
        raise UsageError(f"{model} needs your provider's key; send it as api_key")
    return connect_model(model, base_url, options, store.settings, key).base_url, "own" if key else "none"


def _text(key: SecretStr | None) -> str:
    return key.get_secret_value().strip() if key else ""
