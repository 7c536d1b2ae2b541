"""The daemon's status as Prometheus metrics. An undefined figure has no sample."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict

from prometheus_client import Metric
from prometheus_client.registry import Collector

from monitor.config.settings import Settings
from monitor.decode.reasons import ADVICE
from monitor.engine.snapshot import Snapshot
from monitor.engine.status import Status
from monitor.export import catalog
from monitor.stats.figures import Figures
from monitor.stats.tally import Subject
from monitor.times import SECOND

# A name in the catalog, the values of its labels, and the value.
Sample = tuple[str, tuple[str, ...], float | None]


class StatusCollector(Collector):
    def __init__(self, settings: Settings, status: Callable[[], Status], now: Callable[[], int]) -> None:
        self._settings = settings
        self._status = status
        self._now = now

    def collect(self) -> Iterable[Metric]:
        status = self._status()
        families: dict[str, Metric] = {}

        def add(prefix: str, known: dict[str, catalog.Metric], labels: dict[str, str], sample: Sample) -> None:
            short, values, value = sample
            if value is None:
                return
            name, metric = prefix + short, known[short]
            if name not in families:
                kind = "counter" if name.endswith("_total") else "gauge"
                families[name] = Metric(name.removesuffix("_total"), metric.help, kind)
            families[name].add_sample(name, labels | dict(zip(metric.labels, values, strict=True)), value)

        for sample in self._daemon_samples(status):
            add(catalog.DAEMON_PREFIX, catalog.DAEMON, {}, sample)
        omitted = 0
        if snapshot := status.snapshot:
            room, subjects = self._settings.max_series, _by_importance(snapshot)
            for index, subject in enumerate(subjects):
                samples = [sample for sample in _subject_samples(snapshot, subject) if sample[2] is not None]
                room -= len(samples)
                if room < 0:
                    omitted = len(subjects) - index
                    break
                prefix = catalog.PREFIXES[subject.scope if subject.segment is None else "segment"]
                labels: dict[str, str] = {} if subject.scope == "combined" else {subject.scope: subject.name}
                labels |= {f"segment_{name}": value for name, value in snapshot.segment(subject).items()}
                for sample in samples:
                    add(prefix, catalog.FIGURES, labels, sample)
        add(catalog.DAEMON_PREFIX, catalog.DAEMON, {}, ("omitted_subjects", (), omitted))
        return families.values()

    def _daemon_samples(self, status: Status) -> Iterator[Sample]:
        yield "horizon_seconds", (), self._settings.join.horizon / SECOND
        if (snapshot := status.snapshot) and status.clock:
            yield "clock_timestamp_seconds", (), status.clock / SECOND
            yield "edge_timestamp_seconds", (), snapshot.edge / SECOND
            yield "late_confirmations", (), snapshot.extent.late
            yield "conflicting_confirmations", (), snapshot.extent.conflicts
            for name, window in snapshot.windows.items():
                yield "window_start_timestamp_seconds", (name,), window.start / SECOND
        for feed in self._settings.feeds:
            name, source = feed.name, feed.source
            state = status.sources[name]
            yield "source_up", (name,), not state.failure
            yield (
                "source_lag_seconds",
                (name,),
                max(self._now() - (state.complete_at or status.started), 0) / SECOND,
            )
            yield "records_total", (name,), state.records
            if source.kafka:
                yield "lost_records_total", (name,), state.lost
                yield "topic_resets_total", (name,), state.resets
            if not source.http:
                yield "source_lag_records" if source.kafka else "source_lag_bytes", (name,), state.lag
            # A counter that is born at 1 shows no increase, so each starts at 0.
            for reason in ADVICE:
                yield "rejected_total", (name, reason), status.reject_totals.get((name, reason), 0)


def _by_importance(snapshot: Snapshot) -> list[Subject]:
    """Fleets, then detectors, then segments; the busiest first."""

    def rank(subject: Subject) -> tuple[bool, bool, int]:
        rows = [window.figures[subject] for window in snapshot.windows.values() if subject in window.figures]
        busy = max(row.tp + row.fp + (row.fn or 0) + (row.tn or 0) + row.unlabelled for row in rows)
        return subject.segment is not None, subject.scope == "detector", -busy - snapshot.pending[subject].decisions

    return sorted(snapshot.pending, key=rank)


def _subject_samples(snapshot: Snapshot, subject: Subject) -> Iterator[Sample]:
    pending = snapshot.pending[subject]
    yield "pending_decisions", (), pending.decisions
    yield "pending_alerts", (), pending.alerts
    yield "pending_confirmed_decisions", ("alerts",), pending.confirmed_alerts
    if snapshot.settings.population == "decisions":
        yield "pending_confirmed_decisions", ("others",), pending.confirmed_misses
    for name, window in snapshot.windows.items():
        if subject in window.figures:
            for short, values, value in _window_samples(window.figures[subject]):
                yield short, (name, *values), value


def _window_samples(figures: Figures) -> Iterator[Sample]:
    for outcome in ("tp", "fp", "fn", "tn"):
        yield "outcomes", (outcome,), getattr(figures, outcome)
    yield "incidents", ("detected",), figures.detected
    yield (
        "incidents",
        ("missed",),
        None if figures.incidents is None else figures.incidents - figures.detected,
    )
    yield "excluded_decisions", ("unlabelled",), figures.unlabelled
    yield "excluded_decisions", ("ignored",), figures.ignored
    for kind, count in asdict(figures.slots).items() if figures.slots else ():
        yield "slots", (kind,), count
    for name in catalog.RATIOS:
        if ratio := getattr(figures, name):
            yield f"{name}_ratio", (), ratio.value
            yield f"{name}_bound_ratio", ("lower",), ratio.low
            yield f"{name}_bound_ratio", ("upper",), ratio.high
    for side, coverage in figures.label_coverage.items():
        yield "label_coverage_ratio", (side,), coverage
    yield "alerts_per_day", (), figures.alerts_per_day
    yield "incidents_per_day", (), figures.incidents_per_day
    for name in ("time_to_detect", "time_to_confirm"):
        for statistic in ("mean", "median", "p90"):
            yield f"{name}_seconds", (statistic,), getattr(getattr(figures, name), statistic, None)
