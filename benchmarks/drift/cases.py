"""Each case gives rows of a table, for one kind of stream at one volume."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.drift.ours import SETTINGS, assessed, view
from benchmarks.drift.peers import LEARNING, PEERS
from benchmarks.drift.streams import HORIZON, START, WORLDS, Change, Stream
from monitor.drift.alarms import Alarm
from monitor.drift.causes import cause_of
from monitor.drift.estimate import ESTIMATED, Estimate, Estimator
from monitor.drift.history import Counts, Floats
from monitor.stats.tally import Count, Tally
from monitor.times import DAY, HOUR

Row = tuple[str, str]

_WATCHED_DAYS = 60
_FROZEN, _END = START + 28 * DAY, START + (28 + _WATCHED_DAYS) * DAY
_NEVER = 28 * 24
_PENDING = HORIZON // HOUR
_METRICS = ("prevalence", "precision", "recall", "false_positive_rate", "alert_rate")


@dataclass(frozen=True)
class Trial:
    world: str
    alerts_a_day: float
    runs: int
    seed: int

    def steady(self, days: int) -> Iterator[Stream]:
        for run in range(self.runs):
            yield Stream(WORLDS[self.world], self.alerts_a_day, days, [self.seed, 0, run], Change())

    def changed(self, days: int, first_day: int, **factors: float) -> Iterator[tuple[int, Stream]]:
        """The change comes at some hour of the week after `first_day`."""
        for run in range(self.runs):
            hour = first_day * 24 + run * 37 % 168
            yield (
                hour,
                Stream(WORLDS[self.world], self.alerts_a_day, days, [self.seed, 1, run], Change(hour, **factors)),
            )


def _hours(delays: Sequence[float]) -> str:
    return f"{np.median(delays):.0f}" if np.median(delays) < _NEVER else "never"


def _delay(trial: Trial, metric: str, horizon: int, **factors: float) -> str:
    delays = []
    for hour, stream in trial.changed(66, 30, **factors):
        alarms = assessed(stream.counts(), len(stream.hours), horizon).alarms
        fired = [(alarm.fired - START) / HOUR - hour for alarm in alarms if alarm.metric == metric]
        delays.append(min((each for each in fired if each > 0), default=_NEVER))
    return _hours(delays)


def _false_alarms(trial: Trial, horizon: int) -> list[Alarm]:
    streams = trial.steady(28 + _WATCHED_DAYS + horizon // DAY)
    return [alarm for stream in streams for alarm in assessed(stream.counts(), len(stream.hours), horizon).alarms]


def _rate(trial: Trial, alarms: list[Alarm], metric: str) -> float:
    """In 30 days, once the baseline is frozen."""
    count = sum(alarm.metric == metric and _FROZEN < alarm.through <= _END for alarm in alarms)
    return count / trial.runs * 30 / _WATCHED_DAYS


def alarms(trial: Trial) -> Iterator[Row]:
    false = _false_alarms(trial, HORIZON)
    for metric in _METRICS:
        yield f"False alarms in 30 days: {metric}", f"{_rate(trial, false, metric):.2f}"
    learning = max(sum(a.metric == metric and a.through <= _FROZEN for a in false) for metric in _METRICS)
    yield "... in the 28 days of learning, worst figure", f"{learning / trial.runs:.2f}"
    lasted = max(
        sum(min(a.cleared, _END + HORIZON) - a.fired for a in false if a.metric == metric) for metric in _METRICS
    )
    yield "... share of the time in alarm, worst figure", f"{lasted / trial.runs / (_END + HORIZON - START):.1%}"
    yield "Hours to catch prevalence x2, 14-day horizon", _delay(trial, "prevalence", HORIZON, prevalence=2)
    yield "Hours to catch twice the misses, 14-day horizon", _delay(trial, "recall", HORIZON, misses=2)


def peers(trial: Trial) -> Iterator[Row]:
    """Each peer gets the settings that catch the shift soonest on these very streams, with no more false alarms."""

    def prevalence(stream: Stream) -> tuple[Floats, Floats]:
        return (stream.tp + stream.fn).astype(float), (stream.tp + stream.fn + stream.fp + stream.tn).astype(float)

    allowed = _rate(trial, _false_alarms(trial, 0), "prevalence")
    yield "Hours to catch prevalence x1.5, labels at once", _delay(trial, "prevalence", 0, prevalence=1.5)
    yield "... at these false alarms in 30 days", f"{allowed:.2f}"
    steady = [prevalence(stream) for stream in trial.steady(LEARNING // 24 + _WATCHED_DAYS)]
    shifted = [(hour, prevalence(stream)) for hour, stream in trial.changed(66, 30, prevalence=1.5)]
    for name, choices in PEERS.items():
        rates = [np.mean([len(peer(*counts)) for counts in steady]) * 30 / _WATCHED_DAYS for peer in choices]
        delays = [
            [min((fired - hour for fired in peer(*counts) if fired > hour), default=_NEVER) for hour, counts in shifted]
            for peer, rate in zip(choices, rates, strict=True)
            if rate <= allowed
        ]
        best = min(delays, key=lambda each: float(np.median(each)), default=[_NEVER])
        yield f"... {name}, tuned (false alarms at its defaults)", f"{_hours(best)} ({rates[0]:.1f})"


def causes(trial: Trial) -> Iterator[Row]:
    """A week after the change, for that week; and for each alarm at the moment that it fires."""
    changes: list[tuple[str, dict[str, float]]] = [
        ("none", {}),
        ("base_rate", {"prevalence": 2}),
        ("base_rate", {"prevalence": 0.5}),
        ("detector", {"misses": 2}),
        ("detector", {"false_alerts": 2}),
        ("both", {"prevalence": 2, "false_alerts": 2}),
    ]
    weeks, firings = [], []
    for truth, factors in changes:
        for hour, stream in trial.changed(45, 30, **factors):
            counts, start = stream.counts(), START + hour * HOUR
            week = assessed(counts, hour + 168, 0)
            weeks.append(cause_of(week.factors, None, start, start + 7 * DAY) == truth)
            fired = [alarm.fired for alarm in week.alarms if alarm.metric == "precision" and alarm.fired > start]
            if fired and truth != "none":
                then = assessed(counts, (fired[0] - START) // HOUR, 0).alarms
                firings += [a.cause == truth for a in then if (a.metric, a.fired) == ("precision", fired[0])]
    yield "Cause right, over a week", f"{np.mean(weeks):.1%}"
    yield "Cause right, as a precision alarm fires", f"{np.mean(firings):.1%}"


def _estimate(stream: Stream, until: int) -> tuple[Estimate, dict[str, float]]:
    """For the last week, with where it did settle."""
    counts, since = stream.counts(until), START + (until - 168) * HOUR
    histories, timing = view(counts, until)
    tp, fp, fn, tn = (each[until - 168 : until].sum() for each in (stream.tp, stream.fp, stream.fn, stream.tn))
    settled = {"precision": tp / (tp + fp), "recall": tp / (tp + fn), "prevalence": (tp + fn) / (tp + fp + fn + tn)}
    return Estimator(histories, SETTINGS, timing).estimate(_tally(counts, since), since), settled


def _tally(counts: Counts, since: int) -> Tally:
    sizes = {cell: int(rows.n[rows.bucket >= since].sum()) for cell, rows in counts.items()}
    return Tally([Count(*cell, None, n, n, n, 0, 0) for cell, n in sizes.items()])


def estimates(trial: Trial) -> Iterator[Row]:
    for title, factors in (("steady", {}), ("4 days after prevalence x2", {"prevalence": 2.0})):
        pairs = [_estimate(stream, hour + 96) for hour, stream in trial.changed(60, 45, **factors)]
        biases, covered = [], []
        for name in ESTIMATED:
            given = [(ratio, settled[name]) for estimate, settled in pairs if (ratio := getattr(estimate, name))]
            biases.append(f"{np.mean([r.value - truth for r, truth in given]) * 100:+z.1f}" if given else "-")
            covered.append(f"{np.mean([r.low <= truth <= r.high for r, truth in given]):.0%}" if given else "-")
        yield f"Estimate, {title}: bias in points", " ".join(biases)
        yield "... covered", " ".join(covered)
        yield "... withdrawn", f"{np.mean([estimate.status == 'withdrawn' for estimate, _ in pairs]):.0%}"
    for title, factor in (("doubled", 2), ("halved", 0.5)):
        streams = list(trial.changed(60 + _PENDING // 24, 45, delays=factor))
        withdrawn = [_estimate(stream, hour + 96)[0].status == "withdrawn" for hour, stream in streams]
        alarmed = [
            any(a.basis == "early" and a.through > START + hour * HOUR for a in assessed(s.counts(), hour + 168).alarms)
            for hour, s in streams
        ]
        yield f"Delays {title}: estimate withdrawn after 4 days", f"{np.mean(withdrawn):.0%}"
        yield "... an early alarm within a week", f"{np.mean(alarmed):.0%}"


CASES = {"alarms": alarms, "peers": peers, "causes": causes, "estimates": estimates}
