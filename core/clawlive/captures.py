"""Stored captures, and the demand that a new release follows."""

import datetime
from functools import lru_cache

from sqlalchemy import ColumnElement, select

from .errors import ClawliveError, NotFoundError, UsageError
from .signals import Capture, Demand, Reading, make_capture, published_demand
from .store import Store
from .store.models import CaptureRow


def add_capture(store: Store, reading: Reading, date: datetime.date | None = None) -> Capture:
    """Classify and weigh a reading, and store it with the bytes that it came from."""
    today = datetime.datetime.now(datetime.UTC).date()
    date = date or reading.date or today
    # A capture from the future would stay the newest until that day came.
    if date > today + datetime.timedelta(1):
        raise UsageError(f"{date} is in the future; pass the day of the reading as --date")
    capture = make_capture(
        reading,
        date=date,
        earlier=latest_capture(store, before=date),
        taxonomy=store.settings.taxonomy,
        encoder=store.settings.encoder,
    )
    raw = [store.blobs.put(page) for page in reading.raw]
    document = store.blobs.put(capture.model_dump_json().encode())
    with store.writing() as session:
        session.add(CaptureRow(date=date, document=document, raw=raw))
    return capture


def latest_capture(store: Store, before: datetime.date = datetime.date.max) -> Capture | None:
    return _newest(store, CaptureRow.date < before)


def capture_of(store: Store, date: datetime.date) -> Capture:
    if (capture := _newest(store, CaptureRow.date == date)) is None:
        raise NotFoundError(f"there is no capture of {date}; store one with `clawlive signals pull`")
    return capture


def current_demand(store: Store) -> tuple[Demand, bool]:
    """The demand, and whether it is the published profile because no capture exists."""
    capture = latest_capture(store)
    return (capture, False) if capture else (published_demand(), True)


def demand_history(store: Store, most: int) -> list[Demand]:
    """That of at most so many days, spread evenly from the first capture to the last."""
    query = select(CaptureRow.date, CaptureRow.document).order_by(CaptureRow.date, CaptureRow.id)
    with store.reading() as session:
        documents = list({row.date: row.document for row in session.execute(query)}.values())
    places = {round(step * (len(documents) - 1) / (most - 1)) for step in range(most) if documents}
    return [_demand(store, documents[place]) for place in sorted(places)]


def _newest(store: Store, wanted: ColumnElement[bool]) -> Capture | None:
    """Of two captures of one day, the one stored last counts."""
    newest = select(CaptureRow.document).order_by(CaptureRow.date.desc(), CaptureRow.id.desc()).limit(1)
    with store.reading() as session:
        document = session.scalar(newest.where(wanted))
    if document is None:
        return None
    try:
        return Capture.model_validate_json(store.blobs.get(document))
    except ValueError:
        raise ClawliveError("the newest capture is in a later format; upgrade clawlive") from None


@lru_cache(100)
def _demand(store: Store, document: str) -> Demand:
    return Demand.model_validate_json(store.blobs.get(document))
