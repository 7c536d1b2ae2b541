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

    @property
    def is_degradation(self) -> bool:
        if self.metric == "precision":
            return self.direction == "down" and self.cause in ("detector", "both")
        return (self.metric, self.direction) in (("recall", "down"), ("false_positive_rate", "up"))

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
    told: list[tuple[Spell, int]] = []
    for index, look in enumerate(looks):
        for spell in look.watch.spells.get(direction, ()):
            fired = spell.fired
            for earlier, when in sorted(told):
                if when <= fired + look.lag and earlier.onset <= fired < earlier.cleared + _GRACE:
                    fired = earlier.cleared + _GRACE
            if fired >= spell.cleared:
                continue
            ends = [(spell.cleared, look.lag), *_ends(spell, direction, looks[index + 1 :])]
            over, lag = min(ends, key=sum)
            cleared = min(over + lag, FOREVER)
            move = look.watch.deviation(
                spell.onset, spell.fired + HINDSIGHT * (spell.cleared > spell.fired + HINDSIGHT)
            )
            dates = (spell.onset, spell.fired, fired + look.lag, cleared)
            alarms.append(Alarm(metric, direction, look.basis, *dates, shift=move[0] if move else None))
            if look is not looks[-1]:
                # One that was withdrawn has told nothing.
                is_withdrawn = over == _due(spell) and lag != look.lag
                told += [] if is_withdrawn else [(spell._replace(cleared=over), spell.fired + look.lag)]
    return joined(alarm for alarm in alarms if alarm.fired < alarm.cleared)


def _due(spell: Spell) -> int:
    return spell.fired + max(_GRACE, spell.fired - spell.onset)


def _ends(spell: Spell, direction: Direction, later: list[Look]) -> Iterator[tuple[int, int]]:
    """With their lags, the dates at which later looks saw the change end, or had seen nothing of it."""
    due = _due(spell)
    for _, lag, watch in later:
        series, leaning = watch.series, watch.leaning.get(direction)
        if leaning is None:
            continue
        if same := [
            each.cleared for each in watch.spells[direction] if each.onset < due and each.cleared > spell.fired
        ]:
            yield max(same), lag
        elif (
            series.n[series.axis.ends >= due].any()
            and not leaning[series.axis.within(spell.fired - DAY // 4, due)].any()
        ):
            yield due, lag


def joined(alarms: Iterable[Alarm]) -> list[Alarm]:
    """Those of one figure and direction that overlap in time are one."""
    result: list[Alarm] = []
    for alarm in sorted(alarms, key=lambda alarm: (alarm.metric, alarm.direction, alarm.fired)):
        last = result[-1] if result else None
        if last and (last.metric, last.direction) == (alarm.metric, alarm.direction) and alarm.fired <= last.cleared:
            # The one that lasts has seen more.
            lasting = max(last, alarm, key=lambda each: each.cleared)
            shift, cause, parts = (
                lasting.shift,
                lasting.cause or last.cause or alarm.cause,
                max(last.stands_for, alarm.stands_for),
            )
            result[-1] = replace(last, cleared=lasting.cleared, shift=shift, cause=cause, stands_for=parts)
        else:
            result.append(alarm)
    return result
