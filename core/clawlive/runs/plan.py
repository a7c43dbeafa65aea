"""All that a run needs, checked before its first episode, so that a lack is an error and never a score."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..agents.base import Agent
from ..agents.scripted import MANAGERS, SCRIPTED
from ..agents.specs import CONTAINER, MODEL_KINDS, connect_model, make_agent
from ..errors import ClawliveError, NotFoundError, UsageError, did_you_mean
from ..release.folder import Release
from ..release.manifest import TaskEntry
from ..release.shelf import default_release, find_release, open_release
from ..sandbox import Sandbox, choose_sandbox
from ..store import Store
from ..store.models import ReleaseRow
from ..team.pool import Pool
from ..team.scenario import TRACK
from .options import RunOptions

if TYPE_CHECKING:
    from ..providers import Model


@dataclass(frozen=True)
class Plan:
    spec: str
    options: RunOptions
    release_id: int
    release: Release
    tasks: list[TaskEntry]
    agent: Agent
    sandbox: Sandbox | None
    judge: "Model | None"
    pool: Mapping[str, "Model"] | None = None

    @property
    def jobs(self) -> int:
        return self.options.jobs or self.agent.jobs


def make_plan(
    store: Store,
    release_row: ReleaseRow,
    spec: str,
    options: RunOptions,
    api_key: str | None = None,
    pool_keys: Mapping[str, str] | None = None,
) -> Plan:
    agent = make_agent(spec, options, store.settings, api_key)
    judge = connect_judge(store, spec, options)
    # A resumed run goes to the same servers, whatever the environment says by then.
    options = options.changed(**agent.pinned, judge_base_url=judge and judge.base_url)
    release = open_release(store, release_row)
    tasks = select_tasks(release, options)
    options, pool = connect_pool(store, with_pool(release, spec, options), pool_keys or {})
    if spec.startswith(CONTAINER):  # Its gateway runs there, whatever the tasks need.
        sandbox: Sandbox | None = _sandbox(store, tasks, "docker", trusted=False)
    else:
        sandbox = sandbox_for(store, tasks, options.sandbox, trusted=is_trusted(spec, options))
    return Plan(spec, options, release_row.id, release, tasks, agent, sandbox, judge, pool)


def release_for(store: Store, reference: str | None, spec: str, options: RunOptions) -> ReleaseRow:
    """With no reference, a pool or a scripted manager means the newest team release."""
    if reference is not None or not (options.pool or spec in MANAGERS):
        return find_release(store, reference)
    if row := default_release(store, TRACK):
        return row
    raise NotFoundError("there is no team release yet; make one with `clawlive release build --track team`")


def is_trusted(spec: str, options: RunOptions) -> bool:
    """Whether every command of the run comes from the release itself."""
    return spec in SCRIPTED and (options.pool is None or options.pool.scripted)


def with_pool(release: Release, spec: str, options: RunOptions) -> RunOptions:
    """Only a run of a team release has a pool. A scripted manager brings the scripted one."""
    if release.manifest.track != TRACK:
        if options.pool or spec in MANAGERS:
            what = "a pool" if options.pool else spec
            raise UsageError(f"{what} is for the team track, and {release.name} is not; name a team release")
        return options
    if options.pool is None and spec not in SCRIPTED:
        raise UsageError(
            f"{release.name} is a team release; give its subagents' models with --pool FILE (`pool` over "
            "REST), or `scripted` to try it unranked"
        )
    options = options.changed(pool=options.pool or Pool())
    if options.sandbox == "none" and not is_trusted(spec, options):
        raise UsageError("with no sandbox, a command could leave its grant; use bubblewrap or Docker")
    return options


def connect_pool(
    store: Store, options: RunOptions, keys: Mapping[str, str]
) -> tuple[RunOptions, Mapping[str, "Model"] | None]:
    """Give the options with the pool's addresses pinned, and its models."""
    if options.pool is None:
        return options, None
    models, pinned = {}, {}
    for name, each in options.pool.models.items():
        try:
            key = keys.get(name) or each.key()
            models[name] = connect_model(each.spec, each.base_url, options, store.settings, key)
        except ClawliveError as error:
            raise type(error)(f"the pool's {name}: {error}") from None
        pinned[name] = each.model_copy(update={"base_url": models[name].base_url})
    return options.changed(pool=Pool(**pinned)), models


def connect_judge(store: Store, spec: str, options: RunOptions) -> "Model | None":
    """The judge shares the run's base URL, unless that is a server of the other protocol."""
    if not options.judge:
        return None
    kind = (options.model or spec).partition(":")[0]
    shared = kind not in MODEL_KINDS or options.judge.startswith(f"{kind}:")
    base_url = options.judge_base_url or (options.base_url if shared else None)
    return connect_model(options.judge, base_url, options, store.settings)


def sandbox_for(store: Store, tasks: list[TaskEntry], kind: str, *, trusted: bool) -> Sandbox | None:
    if all(task.surface == "services" for task in tasks):
        return None
    return _sandbox(store, tasks, kind, trusted=trusted)


def _sandbox(store: Store, tasks: list[TaskEntry], kind: str, *, trusted: bool) -> Sandbox:
    programs = sorted({program for task in tasks for program in task.programs})
    image = store.settings.sandbox_image
    return choose_sandbox(kind, trusted=trusted, programs=programs, hidden=[store.home], image=image)


def select_tasks(release: Release, options: RunOptions) -> list[TaskEntry]:
    """The tasks that are named and those of the families that are named, or all."""
    entries = release.manifest.tasks
    _require_known(release, "family", options.families, {entry.family for entry in entries})
    _require_known(release, "task", options.tasks, set(release.entries))
    if not options.families and not options.tasks:
        return entries
    return [entry for entry in entries if entry.family in options.families or entry.id in options.tasks]


def _require_known(release: Release, kind: str, names: list[str], known: set[str]) -> None:
    for name in names:
        if name not in known:
            guess = did_you_mean(name, known)
            raise NotFoundError(
                f"release {release.name} has no {kind} {name[:120]!r}{guess}; "
                f"see `clawlive release show {release.name}`"
            )
