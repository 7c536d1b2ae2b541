"""Finds the silences of a confirmation feed that its own habits make implausible."""

from typing import NamedTuple

import numpy as np

from monitor.drift.history import Flags, Floats, Times, bin_start, divided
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


def implausible(source: str, heard: Times, decided: Times, clock: int) -> list[Gap]:
    """`heard` and `decided` are the minutes with a confirmation and with a decision."""
    if len(heard) < _LEAST_HISTORY:
        return []
    minutes = np.arange(heard[0], clock + MINUTE, MINUTE)
    expected = np.append(0, np.cumsum(_habit(minutes, heard) * _flowing(minutes, decided)))
    starts, ends = ((times - heard[0]) // MINUTE for times in (heard + MINUTE, np.append(heard[1:], clock)))
    missing = expected[ends] - expected[starts]
    # The few longest may be earlier stalls.
    usual = np.sort(missing[:-1])[-min(3 + (heard[-1] - heard[0]) // (30 * DAY), len(missing) // 2)]
    return _gaps(source, heard, missing > max(_LEAST_MISSING, _TIMES_THE_USUAL * usual))


def longer_than(source: str, heard: Times, limit: int, until: int) -> list[Gap]:
    return _gaps(source, heard, np.append(heard[1:], until) - heard > limit + MINUTE)


def beat(heard: Times) -> int | None:
    """For a feed that speaks at regular times, its usual long pause, such as a weekend."""
    pauses = np.diff(heard)
    is_regular = len(pauses) >= 4 and np.mean(np.abs(pauses / np.median(pauses) - 1) < 0.15) >= 0.6
    return int(np.sort(pauses)[-2]) if is_regular else None


def volume_gaps(source: str, heard: Times, last_decision: int) -> list[Gap]:
    """A count is dated at the start of its period, so it is overdue only once another period has passed."""
    if len(heard) < 5:
        return []
    pauses = np.sort(np.diff(heard))
    gaps = longer_than(source, heard, max(3 * int(pauses[-2]), HOUR), last_decision)
    return [gap._replace(start=gap.start - MINUTE + int(np.median(pauses))) for gap in gaps]


def _gaps(source: str, heard: Times, follows: Flags) -> list[Gap]:
    ends = [*heard[1:].tolist(), None]
    return [Gap(source, int(heard[at]) + MINUTE, ends[at]) for at in np.flatnonzero(follows)]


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
