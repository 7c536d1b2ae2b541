"""One subject's figures, period by period, for charts."""

from typing import NamedTuple

from monitor.ledger import windows
from monitor.queries.naming import company
from monitor.queries.question import View
from monitor.stats.figures import Figures, figures
from monitor.stats.subjects import WindowCounts
from monitor.stats.tally import Subject
from monitor.times import DAY, HOUR, floor

_LENGTHS = (HOUR, 6 * HOUR, DAY, 7 * DAY, 28 * DAY)
_MOST_POINTS, _FEWEST_POINTS = 120, 8
# Fewer make a line that is all noise.
_ALERTS_A_POINT = 30


class Point(NamedTuple):
    start: int
    end: int
    figures: Figures
    is_settled: bool


def trend(view: View, subject: Subject, since: int, alerts_per_day: float) -> list[Point]:
    """From about `since` to the clock, in whole hours. No period lies across the edge."""
    extent, edge, now = view.ledger.extent(), floor(view.edge, HOUR), floor(view.clock, HOUR)
    if extent.since is None:
        return []
    since = max(since, extent.since)
    fitting = [length for length in _LENGTHS if (now - since) / length <= _MOST_POINTS] or [_LENGTHS[-1]]
    length = next(
        each
        for each, longer in zip(fitting, [*fitting[1:], None], strict=True)
        if not longer or alerts_per_day * each / DAY >= _ALERTS_A_POINT or (edge - since) / longer < _FEWEST_POINTS
    )
    # Counted back from the edge, so that the latest settled period is a whole one.
    start = edge + floor(max(since, now - 2 * _MOST_POINTS * length) - edge, length)
    detectors = company(view, subject.name if subject.scope == "detector" else None)
    points = []
    for at, tallies in enumerate(windows.periods(view.ledger.database, subject, start, now, length)):
        first, last = start + at * length, min(start + (at + 1) * length, now)
        counts = WindowCounts(view.settings, detectors, tallies, extent.since, first, last)
        points.append(
            Point(max(first, extent.since), last, figures(counts.evidence(subject), view.settings), last <= edge)
        )
    return points
