"""Alarms in clock time. One figure is looked at several times as its decisions age, and gives one alarm."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from monitor.drift.watch import Direction, Spell, Watch
from monitor.times import DAY, FOREVER

Cause = Literal["base_rate", "detector", "both", "none"]
Basis = Literal["settled", "early", "alerts", "sudden", "silent"]

# How much further a later look may take to agree with an earlier one.
_GRACE = 2 * DAY
# An alarm is sized and explained from its start until this long after it fired, as far as that is known.
HINDSIGHT = 2 * DAY


@dataclass(frozen=True)
class Alarm:
    metric: str
    direction: Direction
    basis: Basis
    # The dates of the decisions that raised it.
    since: int
    through: int
    # Clock times.
    fired: int
    cleared: int = FOREVER
    # By how much the figure's log odds moved.
    shift: float | None = None
    cause: Cause | None = None
    # How many detectors or segments it stands for.
    stands_for: int = 0

    def is_active(self, clock: int) -> bool:
        return self.fired <= clock < self.cleared


class Look(NamedTuple):
    """A figure as it stands `lag` after its decisions."""

    basis: Basis
    lag: int
    watch: Watch


def alarms_of(metric: str, direction: Direction, looks: list[Look]) -> list[Alarm]:
    """The looks come youngest first. What an earlier one has told, a later one does not tell again."""
    alarms = []
    told: list[Spell] = []
    for index, look in enumerate(looks):
        for spell in look.watch.spells.get(direction, ()):
            fired = spell.fired
            for earlier in sorted(told):
                if earlier.onset <= fired < earlier.cleared + _GRACE:
                    fired = earlier.cleared + _GRACE
            if fired >= spell.cleared:
                continue
            doubts = list(_withdrawals(spell, direction, looks[index + 1 :]))
            cleared = min([spell.cleared + look.lag, FOREVER, *doubts])
            move = look.watch.deviation(
                spell.onset, spell.fired + HINDSIGHT * (spell.cleared > spell.fired + HINDSIGHT)
            )
            dates = (spell.onset, spell.fired, fired + look.lag, cleared)
            alarms.append(Alarm(metric, direction, look.basis, *dates, shift=move[0] if move else None))
            if look is not looks[-1] and not doubts:
                told.append(spell)
    return joined(alarm for alarm in alarms if alarm.fired < alarm.cleared)


def _withdrawals(spell: Spell, direction: Direction, later: list[Look]) -> Iterator[int]:
    """The clock times at which later looks had seen the same decisions, and nothing in them."""
    due = spell.fired + max(_GRACE, spell.fired - spell.onset)
    for look in later:
        series, leaning = look.watch.series, look.watch.leaning.get(direction)
        has_seen = series.n[series.axis.ends >= due].any()
        if has_seen and leaning is not None and not leaning[series.axis.within(spell.fired - DAY // 4, due)].any():
            yield due + look.lag


def joined(alarms: Iterable[Alarm]) -> list[Alarm]:
    """Those of one figure and direction that overlap in time are one."""
    result: list[Alarm] = []
    for alarm in sorted(alarms, key=lambda alarm: (alarm.metric, alarm.direction, alarm.fired)):
        last = result[-1] if result else None
        if last and (last.metric, last.direction) == (alarm.metric, alarm.direction) and alarm.fired <= last.cleared:
            # The one that lasts has seen more.
            lasting = max(last, alarm, key=lambda each: each.cleared)
            result[-1] = replace(lasting, basis=last.basis, since=last.since, through=last.through, fired=last.fired)
        else:
            result.append(alarm)
    return result
