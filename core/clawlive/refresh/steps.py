"""One refresh, from the pull to a new release or a proof of the current one."""

import datetime
import logging
from collections.abc import Callable

from ..candidates.results import earlier_results
from ..canonical import Json
from ..captures import add_capture, latest_capture
from ..errors import ClawliveError
from ..proofs.library import find_templates
from ..proofs.recheck import recheck
from ..release.making import Workshop, library_change, make_release
from ..release.recipe import FILE, Recipe, make_recipe
from ..release.seeds import secret_seed
from ..release.shelf import newest_runnable, open_release
from ..runs.plan import sandbox_for
from ..signals import Reading
from ..store import Store
from ..store.columns import utc_now
from ..store.models import RefreshRow, ReleaseRow
from . import log
from .lock import only_refresh
from .settings import RefreshSettings, listed

logger = logging.getLogger(__name__)


def refresh(
    workshop: Workshop,
    read: Callable[[], Reading],
    settings: RefreshSettings,
    *,
    date: datetime.date | None = None,
    force: bool = False,
    scheduled_for: datetime.date | None = None,
) -> Json:
    """Return its record. A failure is an outcome like any other, and leaves the current release as it is."""
    store = workshop.store
    with only_refresh(store) as alone:
        if scheduled_for and (not alone or log.was_tried(store, scheduled_for)):
            return {"outcome": "skipped", "reason": "another scheduler was first"}
        row = log.begin(store, scheduled_for, alone=alone)
        if not alone:
            return log.end(store, row, "skipped", "another refresh is under way")
        try:
            row.capture = add_capture(store, read(), date).date
            outcome, reason = _cut_or_keep(workshop, row, settings, force)
        except (ClawliveError, OSError) as error:
            outcome, reason = "failed", str(error)
        except BaseException as error:
            log.end(store, row, "failed", f"it was stopped by {type(error).__name__}")
            raise
        logger.info("refresh %s: %s", outcome, reason)
        return log.end(store, row, outcome, reason)


def _cut_or_keep(
    workshop: Workshop, row: RefreshRow, settings: RefreshSettings, force: bool
) -> tuple[str, str]:
    store = workshop.store
    capture = latest_capture(store)
    assert capture, "one has just been stored"
    templates = find_templates(listed(settings.templates))
    recipe = make_recipe(capture, templates, settings.size, hazards=settings.hazards)
    current = newest_runnable(store, recipe.track)
    if reason := "it was forced" if force else _why_cut(store, current, recipe, settings):
        pilots = listed(settings.pilots)
        recipe.history = [] if pilots else earlier_results(store, recipe.track)
        row.release = make_release(workshop, recipe, secret_seed(), capture, pilots=pilots)[0].name
        return "published", reason
    assert current, "its lack is a reason to cut one"
    row.release, release = current.name, open_release(store, current)
    recheck(
        release,
        sandbox_for(store, release.manifest.tasks, workshop.sandbox, trusted=True),
        workshop.on_progress,
    )
    return "kept", "the quotas and the library are the same, and its tasks passed their proofs again"


def _why_cut(
    store: Store, current: ReleaseRow | None, recipe: Recipe, settings: RefreshSettings
) -> str | None:
    if current is None:
        return "there was no release"
    if current.retired_at:
        return f"{current.name} is retired"
    old, new = current.manifest["quotas"], recipe.quotas
    if moved := sorted(family for family in old | new if old.get(family) != new.get(family)):
        return "the quotas changed: " + ", ".join(
            f"{name} {old.get(name, 0)} to {new.get(name, 0)}" for name in moved
        )
    release = open_release(store, current)
    if (share := Recipe.model_validate_json(release.read(FILE)).hazards) != recipe.hazards:
        return f"the share of tasks with a hazard changed from {share:g} to {recipe.hazards:g}"
    if changed := library_change(release.manifest.files, find_templates(list(recipe.templates))):
        return f"the library changed, from {changed} on"
    if utc_now() - current.created_at >= datetime.timedelta(settings.max_age_days):
        return f"{current.name} is more than {settings.max_age_days:g} days old"
    return None
