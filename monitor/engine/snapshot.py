"""A finished view of the ledger at one clock time. Scrapes and reports read this, never the ledger."""

from dataclasses import dataclass

from monitor.config.settings import Settings
from monitor.decode.reasons import Reject
from monitor.events import SEGMENT_SEPARATOR
from monitor.ledger.ledger import Ledger
from monitor.ledger.windows import Extent
from monitor.stats.figures import Figures, figures
from monitor.stats.subjects import WindowCounts, roster
from monitor.stats.tally import Subject, Tally
from monitor.times import FOREVER


@dataclass(frozen=True)
class Pending:
    """The decisions that are not settled yet. True verdicts come early, so these make no ratio."""

    decisions: int = 0
    alerts: int = 0
    confirmed_alerts: int = 0
    confirmed_misses: int = 0

    @classmethod
    def of(cls, tally: Tally) -> "Pending":
        confirmed = [tally.of("decision", alert, {"true"}).n for alert in (True, False)]
        return cls(tally.of("decision").n, tally.of("decision", True).n, *confirmed)


@dataclass(frozen=True)
class Window:
    # Where the window or the data begins, whichever is later.
    start: int
    figures: dict[Subject, Figures]


@dataclass(frozen=True)
class Snapshot:
    settings: Settings
    edge: int
    windows: dict[str, Window]
    pending: dict[Subject, Pending]
    extent: Extent
    reject_totals: dict[tuple[str, str], int]
    rejects: list[Reject]

    def segment(self, subject: Subject) -> dict[str, str]:
        values = [] if subject.segment is None else subject.segment.split(SEGMENT_SEPARATOR)
        return dict(zip(self.settings.segments, values, strict=False))


def take(ledger: Ledger, settings: Settings, clock: int, lengths: dict[str, int], retire: bool = False) -> Snapshot:
    """The figures of the windows with these names and lengths. `retire` leaves out detectors that are in none."""
    ledger.count()
    edge = settings.edge(clock)
    spans = [(max(edge - length, 0), edge) for length in lengths.values()]
    pending, *settled = ledger.tallies([(edge, FOREVER), *spans])
    extent = ledger.extent()
    firsts = (extent.first_decision, extent.first_incident, extent.first_volume)
    since = min((first for first in firsts if first), default=edge)
    active_since = min(start for start, _ in spans) if retire else 0
    detectors = roster(settings, [name for name, last in ledger.detectors.items() if last >= active_since])
    windows = {}
    for name, tallies, (start, end) in zip(lengths, settled, spans, strict=True):
        counts = WindowCounts(settings, detectors, tallies, since, start, end)
        rows = {subject: figures(counts.evidence(subject), settings) for subject in counts.subjects(pending)}
        windows[name] = Window(min(max(start, since), end), rows)
    subjects = dict.fromkeys(subject for window in windows.values() for subject in window.figures)
    return Snapshot(
        settings,
        edge,
        windows,
        {subject: Pending.of(pending.get(subject) or Tally()) for subject in subjects},
        extent,
        ledger.reject_totals(),
        ledger.rejects(),
    )
