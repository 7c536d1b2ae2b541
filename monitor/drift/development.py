"""How many verdicts are still to come for pending decisions, from how the settled ones came in (a chain ladder)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from monitor.drift.history import Floats, History, Times, bin_of, divided
from monitor.drift.timing import Timing
from monitor.times import DAY, HOUR

_REFERENCE = 28 * DAY
_LEAST_HOURS = 48
_LEAST_VERDICTS = 30
# An hour with less than the first share of its verdicts in is forecast, from the hours with less than the second.
_TOO_YOUNG, _POOLED = 0.1, 0.25
_MOST_OVERTURNED = 0.02
# At a time of the week when less than this share of what the curve expects is usually in, there is no estimate.
_LEAST_DUE = 0.3


class ToCome(NamedTuple):
    expected: float
    margin: float
    # The share of the span's pending verdicts that should be in by now.
    share_in: float


@dataclass(frozen=True)
class Development:
    """Of one kind of verdict on one side. It is tried on the settled hours, as if they were as young as these."""

    starts: Times
    # By hour: its size, its verdicts by delay bin, and the last bin that its age has completed.
    sizes: Floats
    triangle: Floats
    ages: Times
    # The share of verdicts that come before each bin, and the weight of one verdict.
    curve: Floats
    weight: float
    reference: Times
    pending: Times

    @classmethod
    def of(cls, history: History, alert: bool, outcome: str, timing: Timing) -> "Development | None":
        """None until the delays are known up to the horizon."""
        axis, edge = history.axis, timing.until(needs_labels=True)
        sizes = history.of("decision", alert, {"true", "false", "none"}).weight
        reference = np.flatnonzero(axis.within(edge - _REFERENCE, edge))
        # Another week's hour stands in for one that lost confirmations, so that the weeks stay in step.
        intact = timing.untainted(axis)[reference]
        for weeks in (1, 2, 3):
            other = np.roll(np.arange(len(reference)), 168 * weeks)
            reference, intact = np.where(intact, reference, reference[other]), intact | intact[other]
        reference = reference[intact]
        reference = reference[np.argmax(sizes[reference] > 0) :] if len(reference) else reference
        verdicts = history.of("decision", alert, {outcome})
        if (
            timing.overturned > _MOST_OVERTURNED
            or len(reference) < _LEAST_HOURS
            or verdicts.n[reference].sum() < _LEAST_VERDICTS
        ):
            return None
        bins = int(bin_of(np.array(timing.horizon))) + 1
        triangle = history.triangle(alert, {outcome}, bins)
        total = triangle[reference].sum(axis=0)
        # The first column holds verdicts that came without a time.
        if total[0] > 0.02 * total[-1]:
            return None
        ages = np.where(axis.ends <= edge, bins, bin_of(timing.heard - axis.ends))
        weight = verdicts.weight_squared[reference].sum() / total[-1]
        pending = np.flatnonzero((axis.ends > edge) & (axis.starts <= timing.clock))
        if not len(pending):
            return None
        return cls(axis.starts, sizes, triangle, ages, total / total[-1], weight, reference, pending)

    def to_come(self, since: int) -> ToCome:
        """For the pending decisions from this time on."""
        hours, shares = self.pending, self.curve[self.ages[self.pending]]
        inside = np.clip((self.starts[hours] + HOUR - since) / HOUR, 0, 1)
        final, counting = self._final(hours[np.newaxis], inside)
        trials = self._trials(hours)
        tried, tried_counting = self._final(trials, inside)
        truths = self.triangle[trials, -1] @ inside
        due, errors = _calendar(tried @ inside, truths)
        final, counting = final / max(due, _LEAST_DUE), counting / max(due, _LEAST_DUE) ** 2
        beyond_counting = max(errors - tried_counting.mean() / max(due, _LEAST_DUE) ** 2, 0)
        growth = float(final[0] @ inside) / max(float(truths.mean()), 1e-9)

        # Each half day of the reference pulls the curve its own way.
        parts = np.add.reduceat(self.triangle[self.reference], np.arange(0, len(self.reference), 12))
        pulls = (parts[:, self.ages[hours]] - np.outer(parts[:, -1], shares)) / parts[:, -1].sum()
        from_curve = np.sum((pulls @ (final[0] * inside / np.maximum(shares, _TOO_YOUNG))) ** 2)

        variance = counting[0] + beyond_counting * growth**2 + from_curve
        return ToCome(
            max(float((final[0] - self.triangle[hours, -1]) @ inside), 0),
            float(stdtrit(len(parts) - 1, 0.98) * np.sqrt(variance)),
            float(divided(self.sizes[hours] * shares @ inside, self.sizes[hours] @ inside, 1)) * (due >= _LEAST_DUE),
        )

    def _trials(self, hours: Times) -> Times:
        """For each day of the reference, its hours at the same times of day. Every seventh row is the same weekday."""
        length = len(self.reference)
        cycle = length // 168 * 168 or length // 24 * 24
        behind = (self.starts[self.pending[0]] - self.starts[hours]) // HOUR - 1
        rows: Times = self.reference[::-1][np.add.outer(np.arange(0, cycle, 24), behind) % cycle]
        return rows

    def _final(self, rows: Times, inside: Floats) -> tuple[Floats, Floats]:
        """For rows of hours as old as the pending ones: each hour's final count, and the variance of each row's sum."""
        ages = self.ages[self.pending]
        shares, seen, sizes = self.curve[ages], self.triangle[rows, ages], self.sizes[rows]
        young = shares < _TOO_YOUNG
        pooled = np.arange(len(ages)) >= (shares >= _POOLED).sum() - 1
        usual = self.triangle[self.reference, -1].sum() / self.sizes[self.reference].sum()
        exposure = (sizes * shares) @ pooled
        # Half a verdict's worth of the usual rate keeps an empty pool from forecasting nothing.
        prior = self.weight / 2 / usual
        rate = (seen @ pooled + prior * usual) / (exposure + prior)
        # Each hour is scaled by itself, because pooling would hide a fresh step.
        final = np.where(
            young, seen + rate[:, np.newaxis] * sizes * (1 - shares), seen / np.maximum(shares, _TOO_YOUNG)
        )
        expected = np.maximum(final @ inside / np.maximum(sizes @ inside, 1e-9), usual / 2)[:, np.newaxis] * sizes
        scaled = expected @ (inside * (1 - shares) / np.where(young, 1, shares))
        forecast = (expected @ (inside * young)) ** 2 / np.maximum((expected * shares) @ pooled, self.weight)
        return final, self.weight * (scaled + forecast)

    @property
    def has_changed(self) -> bool:
        """Whether recent hours had another share of their verdicts in early than the reference had."""
        halves = np.maximum(np.searchsorted(self.curve, self.curve[self.ages] / 2, side="right") - 1, 0)
        ratios = divided(self.curve[halves], self.curve[self.ages])
        telling = np.flatnonzero((self.curve[self.ages] >= _TOO_YOUNG) & (ratios > 0.05))
        telling = telling[telling >= self.reference.min()]
        for length in (24, 48, 96, 192) if len(telling) else ():
            hours = telling[-length:]
            rows = np.vstack([hours, self._trials(hours)])
            so_far = self.triangle[rows, self.ages[hours]]
            expected = np.maximum(so_far @ ratios[hours], 1e-9)
            strays = self.triangle[rows, halves[hours]].sum(axis=1) / expected - 1
            counting = self.weight * np.maximum(so_far @ (ratios * (1 - ratios))[hours], 1) / expected**2
            usual = strays[1:][expected[1:] > 1]
            beyond = max(np.mean(usual**2) - np.mean(counting[1:][expected[1:] > 1]), 0) if len(usual) else 0
            error = np.sqrt((counting[0] + beyond) * (1 + len(hours) / len(self.reference)))
            if abs(strays[0]) > max(0.05, 3.3 * error):
                return True
        return False


def _calendar(tried: Floats, truths: Floats) -> tuple[float, float]:
    """How much of the truth the method finds at this time of the week, and its variance once that is allowed for.

    People confirm in office hours, and exports come at night. Both are rows of `_trials`.
    """
    weeks, usual = len(tried) // 7, max(truths.mean(), 1e-9)
    misses = (tried - truths) / usual
    bias, variance, size = misses.mean(), misses.var(ddof=1), len(misses)
    if weeks > 1:
        by_weekday = misses.reshape(weeks, 7)
        within = by_weekday.var(axis=0, ddof=1).mean()
        if variance > 2 * within and truths[::7].sum():
            bias, variance, size = tried[::7].sum() / truths[::7].sum() - 1, within, weeks
    # Only as much of it as stands out from the noise is corrected.
    due = 1 + bias * max(1 - 3 * variance / size / max(bias**2, 1e-12), 0)
    return float(due), float((variance * (1 + 1 / size) + (1 + bias - due) ** 2) * (usual / max(due, _LEAST_DUE)) ** 2)
