"""Objectives, which are breached only when the whole interval is on the wrong side."""

import math
from dataclasses import dataclass

from scipy.special import gammaincinv

from monitor.config.expectations import Objective
from monitor.drift.baseline import Baseline
from monitor.drift.timing import MOST_INCOMPLETE, Timing
from monitor.stats.figures import figures
from monitor.stats.intervals import Ratio
from monitor.stats.subjects import WindowCounts
from monitor.stats.tally import Subject
from monitor.times import DAY


@dataclass(frozen=True)
class Standing:
    target: float
    figure: Ratio | None
    breached: bool


def standings(
    objective: Objective,
    subject: Subject,
    settled: WindowCounts,
    latest: WindowCounts,
    baseline: Baseline | None,
    timing: Timing,
) -> dict[str, Standing]:
    """Alerts need no labels, so they are counted in the `latest` window, which ends at the clock."""
    spreads = baseline.spreads if baseline else {}
    known = figures(settled.evidence(subject), settled.settings, spreads)
    is_whole = timing.incomplete(max(settled.start, settled.since), settled.end) <= MOST_INCOMPLETE
    result = {}
    for name, target in objective.targets.items():
        if name == "max_alerts_per_day":
            rate = _alerts_per_day(subject, latest, spreads.get("alerts_per_day", 0))
            result[name] = Standing(target, rate, rate is not None and rate.low > target)
        else:
            ratio = getattr(known, name.removeprefix("min_"))
            result[name] = Standing(target, ratio, is_whole and ratio is not None and ratio.high < target)
    return result


def _alerts_per_day(subject: Subject, counts: WindowCounts, spread: float) -> Ratio | None:
    """The Poisson interval, widened by the spread between days. Less than a day is no guide to one."""
    evidence = counts.evidence(subject)
    if not evidence.days:
        return None
    days = max(evidence.days, min((counts.end - counts.start) / DAY, 1))
    alerts = counts.tally(subject).of("decision", True)
    rate = (figures(evidence, counts.settings).alerts_per_day or 0) * evidence.days / days
    if not alerts.n:
        return Ratio(0.0, 0.0, float(gammaincinv(1, 0.975)) / days)
    bounds = gammaincinv([alerts.n, alerts.n + 1], [0.025, 0.975]) / alerts.n
    below, above = (math.hypot(math.log(bound), 2 * math.sqrt(spread / max(days, 1))) for bound in bounds)
    return Ratio(rate, rate * math.exp(-below), rate * math.exp(above))
