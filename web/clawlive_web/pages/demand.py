"""What people ask agents to do, how that has moved, and what no task tests yet."""

from fastapi import APIRouter, Response

from clawlive.candidates.listing import list_candidates
from clawlive.captures import demand_history, latest_capture
from clawlive.signals import published_demand

from ..charts import sparkline
from ..visit import TheVisit

router = APIRouter()
MAX_DAYS, TOP_SKILLS = 24, 12


@router.get("/demand")
def demand(visit: TheVisit, family: str | None = None) -> Response:
    capture = latest_capture(visit.store)
    now = capture or published_demand()
    history = demand_history(visit.store, MAX_DAYS) or [now]
    days, families = [each.date.toordinal() for each in history], []
    for name, share in sorted(now.families.items(), key=lambda item: -item[1].weight):
        weights = [each.families[name].weight if name in each.families else 0 for each in history]
        moved = {"line": sparkline(days, weights), "change": weights[-1] - weights[0]}
        families.append({"name": name, "share": share} | moved)
    skills = [skill for skill in (capture.skills if capture else []) if family in (None, skill.family)]
    coverage = list_candidates(visit.store) if capture else {"covered_share": None, "uncovered": []}
    return visit.page(
        "demand",
        date=now.date,
        captured=capture is not None,
        since=history[0].date if len(history) > 1 else None,
        families=families,
        family=family,
        skills=skills[:TOP_SKILLS],
        covered_share=coverage["covered_share"],
        uncovered=[each for each in coverage["uncovered"] if family in (None, each["family"])],
    )
