"""The options of a run that was submitted."""

import shlex

from ..access.settings import service_settings
from ..agents.base import Agent
from ..agents.container import ContainerAgent
from ..agents.specs import CONTAINER
from ..episode.usage import Limits
from ..errors import UsageError
from ..runs.options import RunOptions
from ..store import Store
from ..team.pool import Pool
from .requests import PoolRequest, RunRequest


def sandbox_kind(store: Store, spec: str) -> str:
    """The operator chooses it, and never the submitter."""
    return "docker" if spec.startswith(CONTAINER) else service_settings(store).worker_sandbox


def options_of(store: Store, request: RunRequest) -> RunOptions:
    agent = request.agent
    if any(asked > getattr(Limits(), name) for name, asked in request.limits):
        raise UsageError(f"limits may be lowered and not raised; the standard ones are {Limits()}")
    try:
        command = shlex.split(agent.command) if isinstance(agent.command, str) else agent.command
    except ValueError as error:
        raise UsageError(f"agent.command cannot be split into words ({error}); give it as a list") from None
    if command == []:
        raise UsageError("agent.command is empty; give a program and its arguments, or leave it out")
    if (command or agent.model) and not agent.spec.startswith(CONTAINER):
        raise UsageError("agent.command and agent.model are for docker:IMAGE; leave them out")
    return RunOptions().changed(
        name=agent.name,
        base_url=agent.base_url,
        command=shlex.join(command) if command else None,
        model=agent.model,
        pool=_pool_of(request),
        sandbox=sandbox_kind(store, agent.spec),
        jobs=request.jobs or (ContainerAgent if agent.spec.startswith(CONTAINER) else Agent).jobs,
        **request.model_dump(include={"families", "tasks", "trials", "budget", "token_budget", "limits"}),
    )


def _pool_of(request: RunRequest) -> Pool | None:
    """A submitter never names a variable of the server's."""
    if not isinstance(request.pool, PoolRequest):
        return Pool() if request.pool else None
    asked = request.pool.model_dump(exclude={name: {"api_key"} for name in PoolRequest.model_fields})
    return RunOptions().changed(pool={name: each | {"api_key_env": ""} for name, each in asked.items()}).pool
