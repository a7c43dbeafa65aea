"""Demand, as a person reads it."""

from typing import TYPE_CHECKING

from ..output import percent, say, table

if TYPE_CHECKING:
    from clawlive.signals import Capture, Demand

SHOWN_SKILLS = 3


def origin(demand: "Demand", published: bool) -> str:
    if published:
        return (
            f"There is no capture yet, so the published demand profile of {demand.date} serves "
            f"({demand.source}). `clawlive signals pull` makes a capture."
        )
    return f"Demand is from the capture of {demand.date} ({demand.source})."


def show_demand(demand: "Demand", capture: "Capture | None") -> None:
    say(origin(demand, published=not capture))
    skills = capture.skills if capture else []
    rows = []
    for name, family in demand.families.items():
        shares = family.weight, family.raw_share, family.adjusted_share, family.growth_share
        top = [skill.slug for skill in skills if skill.family == name][:SHOWN_SKILLS]
        rows.append([name, *map(percent, shares), family.skills, *([", ".join(top)] if capture else [])])
    table(
        ["Family", "Weight", "Raw", "Adjusted", "Growth", "Skills", *(["Top skills"] if capture else [])],
        rows,
    )
    say(f"{percent(demand.unrunnable_share)} of downloads are unrunnable here, and carry no weight.")
    for cluster in capture.emerging if capture else []:
        say(
            f"Emerging demand: {cluster.name} ({len(cluster.skills)} skills, {cluster.downloads:,} downloads)"
        )
    for remark in capture.notes if capture else []:
        say(remark, "yellow")
