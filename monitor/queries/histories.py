"""Gives each subject's baseline period and its history, reading a few subjects at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from monitor.config.settings import Settings
from monitor.drift.baseline import first_steady_hour
from monitor.drift.history import Axis, Cell, History, Rows
from monitor.drift.series import Histories
from monitor.drift.watch import Plan
from monitor.ledger import histories
from monitor.ledger.histories import Days
from monitor.ledger.ledger import Ledger
from monitor.stats.subjects import WindowCounts
from monitor.stats.tally import FLEET, Subject
from monitor.times import DAY, HOUR, MINUTE, ceil, floor

_ROWS_AT_ONCE = 400_000
# From so many alerts on its busiest day, a subject is also watched within the hour.
_BUSY = 500
_QUIET = 30 * DAY


class Reading(NamedTuple):
    subject: Subject
    plan: Plan
    hourly: Histories
    fine: Histories


class _Request(NamedTuple):
    subject: Subject
    plan: Plan
    spans: list[tuple[int, int]]
    is_busy: bool


def read(
    ledger: Ledger, everything: WindowCounts, subjects: list[Subject], since: int, clock: int
) -> Iterator[Reading]:
    """Of the hours before `since`, only those of the baseline. The ledger may change from one reading to the next."""
    settings, all_days, end = everything.settings, histories.days(ledger.database), floor(clock, HOUR) + HOUR
    peers = Counter((subject.scope, subject.segment is None) for subject in subjects)
    recent = floor(end - settings.join.horizon - _QUIET, HOUR)
    batch, rows = [], 0
    for subject in subjects:
        days = all_days.get(subject)
        if not days or not (plan := _plan(ledger, settings, subject, days)):
            continue
        plan = plan._replace(peers=peers[subject.scope, subject.segment is None])
        # The first hour may be cut short, so it is no part of a baseline. It can still be pending.
        first = plan.start - (plan.length if plan.is_accepted else HOUR)
        spans = [(first, min(plan.start + plan.length, end)), *_lively(days, floor(since, HOUR), recent, end)]
        alerts = everything.tally(subject).of("decision", True).n / max(everything.tally(subject).of("decision").n, 1)
        batch.append(_Request(subject, plan, spans, alerts * days.decisions.max() >= _BUSY))
        rows += sum(
            days.rows[(days.first_hours > start - DAY) & (days.first_hours < stop)].sum() for start, stop in spans
        )
        if rows > _ROWS_AT_ONCE:
            yield from _read(ledger, everything, batch)
            batch, rows = [], 0
    yield from _read(ledger, everything, batch)


def _lively(days: Days, since: int, recent: int, end: int) -> list[tuple[int, int]]:
    """The spans from `since` on, without the depths of long silences, in which no alarm changes."""
    starts = np.union1d(days.first_hours, [max(recent, days.first_hours[0])])
    breaks = np.flatnonzero(np.diff(starts) > _QUIET)
    firsts, lasts = starts[np.append(0, breaks + 1)].tolist(), (starts[breaks] + _QUIET).tolist()
    return [(max(first, since), last) for first, last in zip(firsts, [*lasts, end], strict=True) if last > since]


def _plan(ledger: Ledger, settings: Settings, subject: Subject, days: Days) -> Plan | None:
    length, chosen = settings.baseline.learn, days.first_hours >= floor(settings.baseline.since or 0, DAY)
    if (first := first_steady_hour(days.first_hours[chosen], days.decisions[chosen], length)) is None:
        return Plan(int(days.first_hours[-1]) + HOUR, length) if len(days.first_hours) else None
    start = max(first + HOUR, ceil(settings.baseline.since or 0, HOUR))
    names = ("", subject.name) if subject.scope == "detector" else ("",)
    accepted = ceil(max(ledger.marks.accepted.get(name, 0) for name in names), HOUR)
    return Plan(max(start, accepted), length, accepted > start)


def _read(ledger: Ledger, everything: WindowCounts, batch: list[_Request]) -> Iterator[Reading]:
    marks = ledger.marks
    unit = next(each * MINUTE for each in (15, 20, 30, 60) if each * MINUTE % marks.grain == 0)
    fine_from = marks.fine_from

    def parties(subject: Subject) -> tuple[Subject, Subject, Subject]:
        volume = FLEET._replace(segment=subject.segment) if everything.settings.volume else subject
        return subject, everything.role(subject).owner, volume

    def counts_of(requests: list[_Request], unit: int | None) -> dict[Subject, dict[Cell, Rows]]:
        spans = defaultdict(set)
        for request in requests:
            for party in parties(request.subject):
                spans[party].update(request.spans)
        return histories.counts(ledger.database, spans, fine_from, unit) if requests else {}

    def on(axis: Axis, counts: dict[Subject, dict[Cell, Rows]], subject: Subject) -> Histories:
        each = {party: History(counts[party], axis) for party in parties(subject)}
        return Histories(everything.role(subject), *(each[party] for party in parties(subject)))

    by_hour, by_unit = counts_of(batch, None), counts_of([request for request in batch if request.is_busy], unit)
    for subject, plan, spans, is_busy in batch:
        hourly = on(Axis.over(spans), by_hour, subject)
        yield Reading(
            subject, plan, hourly, on(Axis.over(spans, fine_from, unit), by_unit, subject) if is_busy else hourly
        )
