"""The refreshes so far, for Prometheus."""

from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from ..store import Store
from ..store.models import RefreshRow

OUTCOMES = ("running", "published", "kept", "skipped", "failed")


class RefreshFigures(Collector):
    def __init__(self, store: Store) -> None:
        self._store = store

    def collect(self) -> Iterator[Metric]:
        query = select(RefreshRow.outcome, func.count(), func.max(RefreshRow.ended_at)).group_by(
            RefreshRow.outcome
        )
        with self._store.reading() as session:
            found = {
                outcome: (count, at.timestamp() if at else 0) for outcome, count, at in session.execute(query)
            }
        counts = GaugeMetricFamily("clawlive_refreshes", "Refreshes so far.", labels=["outcome"])
        for outcome in OUTCOMES:
            counts.add_metric([outcome], found.get(outcome, (0, 0))[0])
        yield counts
        published, kept, failed = (
            found.get(outcome, (0, 0))[1] for outcome in ("published", "kept", "failed")
        )
        worked = max(published, kept)
        yield GaugeMetricFamily(
            "clawlive_refresh_failing", "1 if the last refresh failed.", int(failed > worked)
        )
        yield GaugeMetricFamily(
            "clawlive_refresh_last_success_timestamp_seconds", "When one last worked.", worked
        )
