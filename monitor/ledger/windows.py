"""Reads the counts of spans of time."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from monitor.ledger.database import Database
from monitor.ledger.format import Marks
from monitor.stats.tally import Count, Subject, Tally
from monitor.times import HOUR, ceil, floor


@dataclass(frozen=True)
class Extent:
    """What holds for the ledger as a whole. A time is None while there is no such event."""

    first_decision: int | None
    first_incident: int | None
    first_volume: int | None
    decisions: int
    late: int
    conflicts: int
    doubtful: int
    overdue: int

    @property
    def since(self) -> int | None:
        return min(filter(None, (self.first_decision, self.first_incident, self.first_volume)), default=None)


def tallies(database: Database, marks: Marks, spans: list[tuple[int, int]]) -> list[dict[Subject, Tally]]:
    """For each `(start, end)`, the counts dated `start <= date < end`."""
    pieces = [(index, *piece) for index, span in enumerate(spans) for piece in _pieces(*span, marks.fine_from)]
    return _by_span(database.run("window", pieces=pieces), len(spans))


def periods(database: Database, subject: Subject, start: int, end: int, length: int) -> list[dict[Subject, Tally]]:
    """The subject's counts and the fleet's, in consecutive periods. All three times are whole hours."""
    rows = database.run("periods", subject._asdict(), start=start, end=end, length=length)
    return _by_span(rows, len(range(start, end, length)))


def _by_span(rows: list[Any], spans: int) -> list[dict[Subject, Tally]]:
    found: list[dict[Subject, Tally]] = [defaultdict(Tally) for _ in range(spans)]
    for index, scope, name, segment, *count in rows:
        found[index][Subject(scope, name, segment)].counts.append(Count(*count))
    return [dict(span) for span in found]


def _pieces(start: int, end: int, fine_from: int) -> Iterator[tuple[str, int, int]]:
    # A window that was lengthened may begin where only hours are left.
    start = floor(start, HOUR) if start < fine_from else start
    first, last = ceil(start, HOUR), floor(end, HOUR)
    if first > last:
        yield "counts", start, end
        return
    yield "hourly_counts", first, last
    yield from (("counts", *ends) for ends in ((start, first), (last, end)) if ends[0] < ends[1])


def extent(database: Database) -> Extent:
    rows = database.run("extent")
    firsts = {measure: first for measure, first, _ in rows}
    totals = {measure: total for measure, _, total in rows}
    return Extent(
        firsts.get("decision"),
        firsts.get("covered"),
        firsts.get("volume"),
        totals.get("decision", 0),
        totals.get("late", 0),
        totals.get("conflict", 0),
        totals.get("doubtful", 0),
        totals.get("overdue", 0),
    )
