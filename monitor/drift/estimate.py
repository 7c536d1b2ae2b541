"""Where the figures of a window that ends at the clock will settle."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from monitor.config.settings import Settings
from monitor.drift.development import Development, ToCome
from monitor.drift.history import Floats
from monitor.drift.series import Histories
from monitor.drift.timing import MOST_INCOMPLETE, Timing
from monitor.stats.intervals import Ratio
from monitor.stats.sides import Side
from monitor.stats.tally import Tally

Status = Literal["given", "withheld", "withdrawn"]
ESTIMATED = ("precision", "recall", "prevalence")

# With less than this share of a window's verdicts in, its estimate would be a forecast.
_LEAST_SHARE_IN = 0.08
# Scaling up a handful of misses is worse than not estimating.
_LEAST_MISSES = 10


@dataclass(frozen=True)
class Estimate:
    status: Status = "withheld"
    precision: Ratio | None = None
    recall: Ratio | None = None
    prevalence: Ratio | None = None


class Estimator:
    def __init__(self, histories: Histories, settings: Settings, timing: Timing) -> None:
        unconfirmed = settings.join.unconfirmed
        self._silences = {True: unconfirmed.alerts}
        if settings.population == "decisions":
            self._silences[False] = unconfirmed.others
        self._itemwise = histories.role.itemwise
        self._edge = timing.until(needs_labels=True)
        # Where silence means no incident, only true verdicts can change a count.
        self._developments = {
            (alert, outcome): Development.of(histories.own, alert, outcome, timing)
            for alert, silence in self._silences.items()
            for outcome in (("true",) if silence == "negative" else ("true", "false"))
        }
        lacking = replace(timing, clock=timing.heard).incomplete(self._edge, timing.heard)
        self._is_withdrawn = lacking > MOST_INCOMPLETE or any(
            development.has_changed for development in self._developments.values() if development
        )

    def estimate(self, counted: Tally, since: int) -> Estimate:
        """`counted` holds the decisions from `since` to the clock, with their verdicts so far."""
        if self._is_withdrawn:
            return Estimate("withdrawn")
        alerts, others = (self._side(counted, alert, since) for alert in (True, False))
        if not alerts:
            return Estimate()
        alert_rates, alert_size = alerts
        if not others:
            return Estimate("given", _ratio(*alert_rates))
        found, (miss_rates, other_size) = alert_rates * alert_size, others
        missed = miss_rates * other_size
        recall = None
        if self._itemwise and found[0] + missed[0]:
            value = found[0] / (found[0] + missed[0])
            below, above = (
                np.hypot(_share(found[at], missed[0]) - value, _share(found[0], missed[3 - at]) - value)
                for at in (1, 2)
            )
            recall = _ratio(value, value - below, value + above)
        # The two sides err together when the base rate moves, so their margins add.
        return Estimate("given", _ratio(*alert_rates), recall, _ratio(*(found + missed) / (alert_size + other_size)))

    def _side(self, counted: Tally, alert: bool, since: int) -> tuple[Floats, float] | None:
        """The share of this side that will turn out true, with its bounds; and the side's size."""
        developments = [each for (side, _), each in self._developments.items() if side == alert]
        if not developments or not all(developments):
            return None
        side = Side.of(counted, alert, self._silences[alert])
        coming = [each.to_come(since) for each in developments if each]
        if not side.labelled or min(each.share_in for each in coming) < (
            _LEAST_SHARE_IN if since >= self._edge else 1e-9
        ):
            return None
        true = _final(side.positive, coming[0])
        if not alert and coming[0].share_in < 0.5 and since >= self._edge and side.positive.n < _LEAST_MISSES:
            return None
        if len(coming) == 1:
            return np.minimum(true / (side.positive.weight + side.negative.weight), 1), side.size
        false = _final(side.negative, coming[1])
        return np.array([_share(true[at], false[-at]) for at in range(3)]), side.size


def _final(so_far: Tally, coming: ToCome) -> Floats:
    """The count, and its lower and upper bound."""
    return np.array([so_far.weight + max(coming.expected + side * coming.margin, 0) for side in (0, -1, 1)])


def _share(part: float, rest: float) -> float:
    return part / (part + rest) if part else 0.0


def _ratio(value: float, low: float, high: float) -> Ratio:
    return Ratio(float(value), max(float(low), 0.0), min(float(high), 1.0))
