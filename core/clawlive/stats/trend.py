"""An agent across releases, on the templates that they share, so that a new mix is not read as new skill."""

from collections import defaultdict

import numpy as np

from ..canonical import Json
from ..release.shelf import list_releases
from ..store import Store
from .board import EVERY_RUN, Board
from .intervals import difference_interval
from .sheets import Sheet
from .standings import Visible, identity

MAX_RELEASES = 26


def trend(store: Store, visible: Visible = EVERY_RUN, track: str = "workflow") -> Json:
    """For each agent, its ranked runs on the newest releases, oldest first, each against the last."""
    releases = [row for row in list_releases(store) if row.track == track and row.archive][:MAX_RELEASES]
    histories = defaultdict(list)
    for release in reversed(releases):
        for sheet in Board(store, release, visible).ranked:
            histories[identity(sheet.run)].append((release, sheet))
    agents = []
    for history in histories.values():
        sheets = [sheet for _, sheet in history]
        points = [
            {"release": release.name, "run": sheet.run.id, "pass_rate": float(sheet.pass_rates.mean())}
            | _change(before, sheet)
            for (release, sheet), before in zip(history, [None, *sheets], strict=False)
        ]
        agents.append({"agent": sheets[-1].name, "points": points})
    return {"releases": [release.name for release in reversed(releases)], "agents": agents}


def _change(before: Sheet | None, after: Sheet) -> Json:
    """Each shared template counts once, however many tasks it has in either release."""
    old, new = by_template(before) if before else {}, by_template(after)
    gaps = np.array([new[name] - old[name] for name in new if name in old])
    return {
        "raw_change": before and float(after.pass_rates.mean() - before.pass_rates.mean()),
        "shared_templates": len(gaps),
        "change": float(gaps.mean()) if len(gaps) else None,
        "change_interval": difference_interval(gaps, np.arange(len(gaps))) if len(gaps) else None,
    }


def by_template(sheet: Sheet) -> dict[str, float]:
    names = sheet.tasks.template_names
    return {name: float(sheet.pass_rates[names == name].mean()) for name in sorted(set(names))}
