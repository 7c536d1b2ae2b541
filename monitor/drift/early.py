"""Early looks: the verdicts that came within some delay, against those that did so in the baseline."""

import math
from collections.abc import Iterator
from functools import partial

from monitor.config.settings import Settings
from monitor.drift.alarms import Look
from monitor.drift.baseline import Baseline
from monitor.drift.history import bin_start
from monitor.drift.series import Histories, Series, label_series
from monitor.drift.timing import Timing
from monitor.drift.watch import SHIFTS, Direction, Plan, Spell, Watch, watch

# Slower confirmations fake the other directions.
EARLY: dict[str, Direction] = {"prevalence": "up", "recall": "down"}
_LEAST_VERDICTS, _LEAST_SHARE = 20, 0.03
# So many delay bins are about a third of a delay.
_SOONER = 3


def early_looks(
    histories: Histories, settings: Settings, plan: Plan, timing: Timing, baseline: Baseline | None, alerts: Watch
) -> Iterator[tuple[str, Look]]:
    """By figure, youngest first. `alerts` is the watch on the alert rate."""
    if settings.population == "alerts":
        return
    axis, verdicts = histories.own.axis, partial(histories.own.of, "decision", None, {"true"})
    learning = axis.within(plan.start, plan.start + plan.length)
    for before in timing.early_bins:
        soon, lag = verdicts(before).n, bin_start(before)
        if soon[learning].sum() < max(_LEAST_VERDICTS, _LEAST_SHARE * verdicts().n[learning].sum()):
            continue
        series = timing.intact(label_series(histories, settings, before))
        # Each look is another chance of a false alarm.
        look_at = partial(watch, plan=plan._replace(peers=3 * plan.peers), until=timing.heard - lag)
        for name in series.keys() & EARLY.keys():
            direction = EARLY[name]
            early = look_at(series[name], shifts={direction: SHIFTS[name]})
            if spells := early.spells.get(direction):
                for side in (True, False):
                    sooner, in_by_now = (
                        histories.own.of("decision", side, {"true"}, at).n for at in (before - _SOONER, before)
                    )
                    haste = look_at(Series(axis, sooner, in_by_now, sooner, in_by_now), shifts={})
                    spells = [spell for spell in spells if not _is_haste(spell, haste)]
                if name == "recall":
                    misses = look_at(series["misses"], shifts={})
                    early.spells[direction] = [spell for spell in spells if _has_more_misses(spell, misses)]
                else:
                    early.spells[direction] = [
                        each for each in spells if _has_more_alerts(each, early, alerts, baseline)
                    ]
            yield name, Look("early", lag, early)


def _has_more_misses(spell: Spell, misses: Watch) -> bool:
    """Otherwise it is only the verdicts on alerts that are late."""
    more = misses.deviation(spell.onset, spell.fired)
    return more is None or more[0] > math.log(1.15)


def _is_haste(spell: Spell, haste: Watch) -> bool:
    """Whether more verdicts are in only because they come sooner than they did."""
    sooner = haste.deviation(spell.onset, spell.fired)
    return sooner is not None and sooner[0] > max(0.2, 1.7 * sooner[1])


def _has_more_alerts(spell: Spell, prevalence: Watch, alerts: Watch, baseline: Baseline | None) -> bool:
    """False if the alerts that more incidents would bring are plainly missing."""
    rise, more = (each.deviation(spell.onset, spell.fired) for each in (prevalence, alerts))
    due = rise and baseline and baseline.alert_rate_shift(rise[0])
    return not (due and more and due > 2 * more[1] and more[0] < due / 3)
