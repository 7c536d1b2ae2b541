"""Whether the base rate or the detector changed, and how much of a change in precision is due to each."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from scipy.special import expit, logit

from monitor.drift.alarms import Cause
from monitor.drift.watch import Watch
from monitor.stats.figures import Figures

BASE_RATES = ("prevalence", "incidents_per_day")
# With no denominator, false alerts a day stand in for the false positive rate.
TRAITS = ("recall", "false_positive_rate", "false_alerts_per_day")

# A figure has moved if its odds did by this much, and by so many standard errors.
_LEAST_MOVE = math.log(1.2)
_ERRORS = 3.0
_CAUSES: dict[tuple[bool, bool], Cause] = {
    (False, False): "none",
    (True, False): "base_rate",
    (False, True): "detector",
    (True, True): "both",
}


@dataclass(frozen=True)
class Attribution:
    """The two parts add up to the change."""

    cause: Cause | None = None
    precision_change: float | None = None
    base_rate_part: float | None = None
    detector_part: float | None = None
    precision_at_baseline_prevalence: float | None = None


def base_rate(watches: Mapping[str, Watch]) -> Watch | None:
    return next((watches[name] for name in BASE_RATES if name in watches), None)


def cause_of(watches: Mapping[str, Watch], world: Watch | None, start: int, end: int, alarm: str = "") -> Cause | None:
    """From the hours between two times; None if they do not tell. The figure of an `alarm` is known to have moved.

    `world` is the fleet's base rate, for a detector that answers for no incidents.
    """
    moves = {name: move for name, watch in watches.items() if (move := watch.deviation(start, end))}
    base = next((moves[name] for name in BASE_RATES if name in moves), None)
    false = moves.get("false_alerts_per_day")
    # Where incidents are common, more of them leave fewer chances for a false alert.
    is_crowded = bool(base and false and -0.5 < false[0] / (base[0] or 1) < 0)
    is_base = alarm in BASE_RATES or _moved(base)
    is_detector = alarm in TRAITS or any(_moved(moves.get(name)) for name in TRAITS[: 2 if is_crowded else 3])
    if base and (precision := moves.get("precision")):
        # Such as more pages for each incident, which shows in no other figure.
        rest = (precision[0] - base[0], math.hypot(precision[1], base[1]))
        is_detector |= _moved(rest) and _moved(precision) and not (is_crowded and 0 < rest[0] / base[0] < 0.5)
        if alarm == "precision" and not (is_base or is_detector):
            return "base_rate" if base[0] / precision[0] > 0.5 else "detector"
    elif not base:
        true, fleet = moves.get("true_alerts_per_day"), world and world.deviation(start, end)
        is_base |= bool(true and fleet and _moved(fleet) and 1 / 3 < true[0] / fleet[0] < 3)
        # Fewer true alerts may be fewer incidents of its kind, or more misses.
        if not (is_base or is_detector) and (not true or _moved(true) or alarm):
            return None
    return _CAUSES[is_base, is_detector]


def _moved(move: tuple[float, float] | None) -> bool:
    return move is not None and abs(move[0]) > max(_LEAST_MOVE, _ERRORS * move[1])


def attribute(cause: Cause | None, baseline: dict[str, float], figures: Figures) -> Attribution:
    """Precision's log odds are the base rate's plus the detector's.

    The base-rate part is the mean of what moving the base rate does to the old detector and to the new one
    (Siblini et al., arXiv:1909.02827).
    """
    if "precision" not in baseline or not figures.precision:
        return Attribution(cause)
    old, new, shift = baseline["precision"], figures.precision.value, math.nan
    if "prevalence" in baseline and figures.prevalence:
        shift = float(logit(figures.prevalence.value)) - float(logit(baseline["prevalence"]))
    elif baseline.get("incidents_per_day") and figures.incidents_per_day:
        shift = math.log(figures.incidents_per_day / baseline["incidents_per_day"])
    if not math.isfinite(shift):
        return Attribution(cause, new - old)
    old_detector_now, new_detector_then = float(expit(logit(old) + shift)), float(expit(logit(new) - shift))
    part = (old_detector_now - old + new - new_detector_then) / 2
    return Attribution(cause, new - old, part, new - old - part, new_detector_then)
