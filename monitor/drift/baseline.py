"""A subject's baseline as users see it, and the period that it is learned from."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit, logit

from monitor.config.expectations import Stated
from monitor.drift.history import Floats, Times
from monitor.drift.watch import Plan, Watch
from monitor.times import DAY

SHARES = ("precision", "recall", "prevalence", "false_positive_rate")
RATES = ("alerts_per_day", "incidents_per_day")
_UNLABELLED = ("alerts_per_day", "alert_rate")
_LEAST_DECISIONS = 10


@dataclass(frozen=True)
class Baseline:
    source: Literal["learned", "stated", "accepted"]
    start: int
    end: int
    # False while it still grows.
    is_frozen: bool
    # By figure.
    levels: dict[str, float]
    # By figure, the variance of a day's log odds, where it is beyond doubt.
    spreads: dict[str, float]

    @property
    def shown(self) -> list[str]:
        return [name for name in (*SHARES, *RATES) if name in self.levels]

    def shifted(self, name: str, shift: float) -> float:
        level = self.levels[name]
        return level * math.exp(shift) if name in RATES else float(expit(logit(level) + shift))

    def alert_rate_shift(self, shift: float) -> float | None:
        """What a shift in the log odds of prevalence would do to those of the alert rate."""
        if not {"prevalence", "recall", "false_positive_rate"} <= self.levels.keys():
            return None
        shares = expit(logit(self.levels["prevalence"]) + np.array([0, shift]))
        before, after = logit(shares * self.levels["recall"] + (1 - shares) * self.levels["false_positive_rate"])
        return float(after - before) if math.isfinite(after) and math.isfinite(before) else None


def first_steady_hour(firsts: Times, decisions: Floats, length: int) -> int | None:
    """Of days with these first hours and counts, where the data really begins. A stray old record is no beginning."""
    ends = np.searchsorted(firsts, firsts + length)
    for day, end in enumerate(ends):
        period = decisions[day:end]
        is_enough = period.sum() >= _LEAST_DECISIONS and len(period) >= min(3, length // DAY)
        if (is_enough or end == len(firsts)) and period[0] >= np.median(period) / 20:
            return int(firsts[day])
    return None


def _is_kept(name: str, watch: Watch) -> bool:
    return name in (*SHARES, *RATES) or (name == "alert_rate" and not watch.series.is_count)


def baseline_of(watches: Mapping[str, Watch], plan: Plan, stated: dict[str, float], itemwise: bool) -> Baseline | None:
    known = {name: watch for name, watch in watches.items() if watch.normal and _is_kept(name, watch)}
    if not known:
        return None
    # The figures that need labels rest on the same hours, or a change in precision could not be split.
    labelled = [watch for name, watch in known.items() if name not in _UNLABELLED] or list(known.values())
    end = max(watch.normals[-1][0] for watch in labelled)
    axis = labelled[0].series.axis
    shared = axis.within(plan.start, end) & np.all(
        [each.calm | (name in stated) for name, each in known.items() if name not in _UNLABELLED], axis=0
    )
    levels = {}
    for name, watch in known.items():
        own = axis.within(plan.start, watch.normals[-1][0]) & watch.calm
        if (level := watch.series.level(own if name in _UNLABELLED else shared)) is not None:
            levels[name] = level
    if stated:
        # Precision must follow from the rest, also where some of the rest were learned.
        rest = {name: (levels | stated).get(name) for name in SHARES[1:]}
        implied = Stated().model_copy(update=rest).levels(itemwise)
        levels |= {name: value for name, value in (implied | stated).items() if name in watches}
    spreads = {name: normal.daily for name, w in known.items() if (normal := w.normal) and normal.is_dispersed}
    source: Literal["learned", "stated", "accepted"] = "accepted" if plan.is_accepted else "learned"
    return Baseline("stated" if stated else source, plan.start, end, end == plan.stages[-1], levels, spreads)
