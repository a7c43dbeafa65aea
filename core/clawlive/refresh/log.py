"""The record of each refresh."""

import datetime

from sqlalchemy import select, update

from ..canonical import Json
from ..store import Store
from ..store.columns import utc_now
from ..store.models import RefreshRow

CUT_SHORT = "its process ended before it did"


def begin(store: Store, scheduled_for: datetime.date | None, *, alone: bool) -> RefreshRow:
    with store.writing() as session:
        if alone:
            left = update(RefreshRow).filter_by(outcome="running")
            session.execute(left.values(outcome="failed", reason=CUT_SHORT, ended_at=utc_now()))
        session.add(row := RefreshRow(scheduled_for=scheduled_for, outcome="running"))
    return row


def end(store: Store, row: RefreshRow, outcome: str, reason: str) -> Json:
    row.outcome, row.reason, row.ended_at = outcome, reason, utc_now()
    with store.writing() as session:
        session.merge(row)
    return describe(row)


def was_tried(store: Store, day: datetime.date) -> bool:
    """One that was cut short is tried once more, so that a restart does not cost a night."""
    with store.reading() as session:
        rows = session.scalars(select(RefreshRow).filter_by(scheduled_for=day)).all()
    return len(rows) > 1 or any(row.outcome != "running" and row.reason != CUT_SHORT for row in rows)


def list_refreshes(store: Store, limit: int = 30) -> list[Json]:
    """Newest first."""
    with store.reading() as session:
        return [
            describe(row)
            for row in session.scalars(select(RefreshRow).order_by(RefreshRow.id.desc()).limit(limit))
        ]


def describe(row: RefreshRow) -> Json:
    return {
        "id": row.id,
        "outcome": row.outcome,
        "reason": row.reason,
        "capture": row.capture and row.capture.isoformat(),
        "release": row.release,
        "scheduled": row.scheduled_for is not None,
        "started_at": row.started_at.isoformat(),
        "ended_at": row.ended_at and row.ended_at.isoformat(),
    }
