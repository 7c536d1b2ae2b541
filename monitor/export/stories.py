"""What changed, why, and what to do, in plain sentences."""

from collections.abc import Iterable
from dataclasses import asdict

from monitor.drift.alarms import Alarm
from monitor.drift.baseline import Baseline
from monitor.drift.estimate import ESTIMATED, Estimate
from monitor.drift.objectives import Standing
from monitor.engine.replay import ALL, LATELY
from monitor.engine.snapshot import Snapshot
from monitor.export.phrases import moment, per_day, percent
from monitor.stats.figures import Figures
from monitor.stats.intervals import Ratio
from monitor.stats.tally import Subject
from monitor.times import format_duration

_ADVICE = {
    "base_rate": "Look at what changed in the world, and at whether the alert load and the threshold still suit it.",
    "detector": "Look at the detector's last release and at its inputs.",
    "both": "Look at the detector's inputs first: a new kind of incident moves both.",
}
_CAUSES = {
    "base_rate": "the base rate",
    "detector": "the detector",
    "both": "both the base rate and the detector",
    "none": "none found",
    None: "not known",
}
_BASES = {"early": "; early, from pending decisions", "sudden": "; sudden", "silent": "; it has gone silent"}


def told_window(window: str) -> str:
    """The window of which changes and estimates are told."""
    return LATELY if window == ALL else window


def level(name: str, value: float) -> str:
    return per_day(value) if name.endswith("per_day") else f"{percent(value)}%"


def _move(name: str, baseline: Baseline, figures: Figures) -> str | None:
    """Such as `fell from 89% to 47%`."""
    now = getattr(figures, name)
    if now is None or name not in baseline.levels:
        return None
    before, now = baseline.levels[name], now.value if isinstance(now, Ratio) else now
    old, new = level(name, before), level(name, now)
    return f"stayed at {new}" if old == new else f"{'rose' if now > before else 'fell'} from {old} to {new}"


def period(snapshot: Snapshot, window: str) -> str:
    if snapshot.settings.timeless:
        return "The records have no times, so all are settled."
    start, horizon = snapshot.windows[window].start, format_duration(snapshot.settings.join.horizon)
    settled = f"Settled: {moment(start)} to {moment(snapshot.edge)}" if start < snapshot.edge else "Nothing is settled"
    return f"{settled} (as of {moment(snapshot.clock)} UTC, horizon {horizon})"


def advice(alarms: Iterable[Alarm]) -> list[str]:
    """Only the most pressing."""
    causes = {alarm.cause for alarm in alarms}
    return [words for cause, words in _ADVICE.items() if cause in causes][-1:]


def story(snapshot: Snapshot, window: str, subject: Subject) -> str:
    """How a window compares with the baseline."""
    baseline, figures = snapshot.findings[subject].baseline, snapshot.windows[window].figures.get(subject)
    if not figures:
        return "It has nothing in this window."
    if not baseline or "precision" not in baseline.levels:
        return "Precision has no baseline to compare with yet. That takes two settled days, or longer with few alerts."
    if subject not in snapshot.windows[window].attributions:
        return "A feed was silent for part of this window, so its figures cannot be compared with the baseline."
    cause = snapshot.windows[window].attributions[subject].cause
    precision = _move("precision", baseline, figures)
    opening = f"Precision {precision}." if precision else "No settled alert has a label."
    if subject in snapshot.windows[window].outdated:
        return f"{opening} The counts have just moved, and the cause is still being worked out."
    if cause == "none":
        before = level("precision", baseline.levels["precision"])
        if figures.precision:
            opening = f"Precision is {level('precision', figures.precision.value)}, against {before} in the baseline."
        return f"{opening} No change in the base rate or the detector stands out from the noise."
    share, count = _move("prevalence", baseline, figures), _move("incidents_per_day", baseline, figures)
    world = f"incidents {share} of {'slots' if figures.slots else 'items'}" if share else f"incidents {count} a day"
    world = world if share or count else "the fleet's incidents moved with its true alerts"
    traits = [
        f"{words} {move}"
        for name, words in (("recall", "recall"), ("false_positive_rate", "the false positive rate"))
        if (move := _move(name, baseline, figures))
    ]
    recall, usual = figures.recall, baseline.levels.get("recall", -1)
    if not figures.false_positive_rate and (not recall or recall.low <= usual <= recall.high):
        traits.append("false alerts are out of step with the incidents")
    detector = ", and ".join(traits) or "precision moved by more than the base rate explains"
    match cause:
        case "base_rate":
            return f"{opening} The detector is unchanged: {world}."
        case "detector":
            return f"{opening} The detector changed{', not the base rate' * bool(share or count)}: {detector}."
        case "both":
            return f"{opening} Both changed: {world}; {detector}."
    return f"{opening} The counts do not tell why."


def split(snapshot: Snapshot, window: str, subject: Subject) -> str | None:
    parts = snapshot.windows[window].attributions.get(subject)
    if not parts or parts.precision_at_baseline_prevalence is None:
        return None
    base, own = (100 * (part or 0) for part in (parts.base_rate_part, parts.detector_part))
    then = percent(parts.precision_at_baseline_prevalence, 1)
    return f"base rate {base:+z.1f} points, detector {own:+z.1f}; precision at the baseline's base rate is {then}%"


def baseline_words(baseline: Baseline | None) -> str | None:
    if not baseline:
        return None
    levels = (f"{name.replace('_', ' ')} {level(name, baseline.levels[name])}" for name in baseline.shown)
    return f"{', '.join(levels) or 'none yet'} ({origin_words(baseline)})"


def origin_words(baseline: Baseline) -> str:
    dates = f" from {moment(baseline.start)[:10]} to {moment(baseline.end)[:10]}"
    return (
        "stated"
        if baseline.source == "stated"
        else f"{baseline.source}{dates}{', still learning' * (not baseline.is_frozen)}"
    )


def amount_words(figures: Figures) -> str:
    amounts = asdict(figures.amount).items() if figures.amount else ()
    return ", ".join(f"{name.replace('_', ' ')} {value:,.2f}" for name, value in amounts if value is not None)


def with_bounds(name: str, ratio: Ratio) -> str:
    if name.endswith("per_day"):
        return f"{per_day(ratio.value)} ({per_day(ratio.low)}-{per_day(ratio.high)})"
    return f"{percent(ratio.value, 1)}% ({percent(ratio.low, 1)}-{percent(ratio.high, 1)}%)"


def estimate_words(estimate: Estimate) -> str:
    if estimate.status == "withdrawn":
        return "withdrawn, because confirmations no longer come in as they did"
    given = [f"{name} {with_bounds(name, ratio)}" for name in ESTIMATED if (ratio := getattr(estimate, name))]
    return ", ".join(given) or "withheld until enough timed confirmations have settled, and enough recent ones are in"


def objective_words(name: str, standing: Standing) -> str:
    bound, _, figure = name.partition("_")
    wanted = f"{figure.replace('_', ' ')} at {'least' if bound == 'min' else 'most'} {level(name, standing.target)}"
    if not standing.figure:
        return f"{wanted}: undefined"
    is_met = standing.figure.low >= standing.target if bound == "min" else standing.figure.high <= standing.target
    verdict = "BREACHED" if standing.breached else "met" if is_met else "too close or too uncertain to tell"
    return f"{wanted}: {verdict}, at {with_bounds(name, standing.figure)}"


def alarm_words(snapshot: Snapshot, subject: Subject, alarm: Alarm) -> str:
    """Such as `prevalence up from 10% to about 21%; cause: the base rate`."""
    baseline = snapshot.findings[subject].baseline
    levels = baseline.levels if baseline else {}
    name = "alerts_per_day" if alarm.metric == "alert_rate" and "alert_rate" not in levels else alarm.metric
    size = ""
    if baseline and name in levels and alarm.shift is not None and alarm.basis != "silent":
        before, after = levels[name], baseline.shifted(name, alarm.shift)
        # From 0% or 100%, a change in the odds does not say where to.
        size = f" from {level(name, before)}" + f" to about {level(name, after)}" * (after != before)
    shared = f"; in {alarm.stands_for} {'segments' if subject.scope == 'detector' else 'detectors'}" * (
        alarm.stands_for > 1
    )
    notes = f"{_BASES.get(alarm.basis, '')}{shared}; cause: {_CAUSES[alarm.cause]}"
    return f"{name.replace('_', ' ')} {alarm.direction}{size}{notes}"
