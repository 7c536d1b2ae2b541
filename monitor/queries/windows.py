"""A ledger's counts over spans of time, with who was there to be counted."""

from monitor.config.settings import Settings
from monitor.ledger.ledger import Ledger
from monitor.ledger.windows import Extent
from monitor.stats.subjects import WindowCounts, roster


def window_counts(
    ledger: Ledger, settings: Settings, extent: Extent, spans: list[tuple[int, int]], active_since: int
) -> list[WindowCounts]:
    """A detector whose last decision came before `active_since` is retired."""
    since = extent.since or max(end for _, end in spans)
    detectors = roster(settings, [name for name, last in ledger.detectors.items() if last >= active_since])
    return [
        WindowCounts(settings, detectors, tallies, since, *span)
        for tallies, span in zip(ledger.tallies(spans), spans, strict=True)
    ]
