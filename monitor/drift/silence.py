"""Finds the silences of a confirmation feed that its own habits make implausible."""

from typing import NamedTuple

import numpy as np

from monitor.drift.history import Floats, Times, bin_start, divided
from monitor.times import DAY, HOUR, MINUTE

# A silence is implausible once this many minutes of it would usually have had a confirmation,
# and it is so many times as telling as the feed's usual long silences.
_LEAST_MISSING = 20
_TIMES_THE_USUAL = 3
_LEAST_HISTORY = 50
# Decisions that lost a larger share of their confirmations to a gap raise no alarm.
_HARMLESS = 0.05


class Gap(NamedTuple):
    source: str
    start: int
    # None while it lasts.
    end: int | None


def gaps(source: str, heard: Times, decided: Times, clock: int, limit: int | None = None) -> list[Gap]:
    """`heard` and `decided` are the minutes with a confirmation and with a decision. A `limit` replaces the habits."""
    heard = heard[heard <= clock]
    if not len(heard):
        return []
    starts, ends = heard + MINUTE, np.append(heard[1:], clock)
    if limit is not None:
        is_gap = ends - starts > limit
    elif len(heard) < _LEAST_HISTORY or not len(decided):
        return []
    else:
        minutes = np.arange(heard[0], clock + MINUTE, MINUTE)
        expected = np.append(0, np.cumsum(_habit(minutes, heard) * _flowing(minutes, decided)))
        missing = expected[(ends - heard[0]) // MINUTE] - expected[(starts - heard[0]) // MINUTE]
        # The few longest may be earlier stalls.
        usual = np.sort(missing[:-1])[-min(3 + (heard[-1] - heard[0]) // (30 * DAY), len(missing) // 2)]
        is_gap = missing > max(_LEAST_MISSING, _TIMES_THE_USUAL * usual)
    return [
        Gap(source, int(starts[at]), int(ends[at]) if at < len(heard) - 1 else None) for at in np.flatnonzero(is_gap)
    ]


def _habit(minutes: Times, heard: Times) -> Floats:
    """The chance of a confirmation in each minute, by the same hour of other days or other weeks, whichever is less."""
    hours, first = minutes // HOUR, minutes[0] // HOUR
    count = hours[-1] - first + 1
    with_one, seen = (
        np.bincount(each // HOUR - first, minlength=count) for each in (heard, minutes[minutes <= heard[-1]])
    )
    chances = []
    for cycle, otherwise in ((24, 0), (168, 1)):
        turns = np.arange(count) % cycle
        elsewhere, seen_elsewhere = (np.bincount(turns, each)[turns] - each for each in (with_one, seen))
        chances.append(divided(elsewhere * 1.0, np.maximum(seen_elsewhere, 60.0) * (seen_elsewhere > 0), otherwise))
    habit: Floats = np.minimum(*chances)[hours - first]
    return habit


def _flowing(minutes: Times, decided: Times) -> Floats:
    """Where the decisions have stopped too, there is nothing to confirm."""
    pause = 3 * np.median(np.diff(decided)) if len(decided) > 1 else 0
    latest = np.searchsorted(decided, minutes, side="right") - 1
    return np.where((latest >= 0) & (minutes - decided[latest] <= pause), 1.0, 0.0)


def tainted(start: int, end: int, curves: list[Floats]) -> tuple[int, int]:
    """The span of decisions that a gap took confirmations from. A curve is their share before each delay bin."""
    oldest = 0
    for curve in curves:
        delays = np.array([bin_start(at) for at in range(len(curve))])
        ages = np.append(delays, np.maximum(delays - (end - start), 0))
        lost = np.interp(ages + end - start, delays, curve) - np.interp(ages, delays, curve)
        oldest = max(oldest, int(ages[lost > _HARMLESS].max(initial=0)))
    return start - oldest, end
