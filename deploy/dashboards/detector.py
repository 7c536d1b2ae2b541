"""One detector: what changed, why, and the way to its events."""

from grafana_foundation_sdk.builders.dashboard import Dashboard

from deploy.dashboards import figures, frame, links
from deploy.dashboards.panels import DATE, SECONDS, SHARE, Column, Panel, graph, numbers, rows
from deploy.dashboards.promql import ONE_DETECTOR as DETECTOR
from deploy.dashboards.promql import SEGMENTS, as_date, selector, worded

_FIRED = as_date(DETECTOR.each("metric, direction, cause, basis", "alarm_timestamp_seconds"))
_NO_BASELINE = "Needs a baseline and labels"


def dashboard() -> Dashboard:
    sections: dict[str, list[frame.Line]] = {
        "Now": [
            (4, [figures.dates(), figures.cause(DETECTOR), _baseline_dates()]),
            (4, [figures.headline(DETECTOR, name) for name in figures.HEADLINES]),
            (5, [_alarms(), _objectives()]),
        ],
        "Confusion matrix: a click lists the events": figures.matrix(DETECTOR, links.ONE_DETECTOR),
        "Base rate or detector": [
            (8, [_at_baseline_prevalence(), _parts()]),
            (8, [figures.trend(DETECTOR, name) for name in ("precision", "prevalence")]),
            (8, [figures.trend(DETECTOR, name) for name in ("recall", "false_positive_rate")]),
        ],
        "The window that ends now": [(8, [figures.estimate(DETECTOR, name) for name in figures.HEADLINES])],
        "Segments": [(8, [_segments()])],
        "Load, delay and money": [(8, [figures.load(DETECTOR), _time_to_detect(), _amounts()])],
    }
    board = frame.board("detector", "One detector: what changed, and why.", sections)
    board.with_variable(frame.variable("detector", selector("detector_pending_decisions")).label("Detector"))
    return frame.with_figures(board, links.ONE_DETECTOR, _FIRED)


def _baseline_dates() -> Panel:
    span = {
        "{{origin}}, " + bound: as_date(DETECTOR.each("origin", "baseline_timestamp_seconds", bound=bound))
        for bound in ("start", "end")
    }
    return numbers("Baseline", "The period that the detector is compared with.", DATE, span, "None yet")


def _alarms() -> Panel:
    about = "The figures that have left their baseline, with the cause."
    return rows(
        "Active alarms", about, "metric|direction|cause|basis", {"Fired": Column(_FIRED, DATE)}, "None reported"
    )


def _objectives() -> Panel:
    columns = {
        title: Column(DETECTOR.each("objective", f"objective_{name}"), unit)
        for title, name, unit in (
            ("Target", "target", "none"),
            ("Now", "value", "none"),
            ("Breached", "breached", "bool_yes_no"),
        )
    }
    about = "Each objective over its own window, breached only if the whole interval is on the wrong side."
    return rows("Objectives", about, "objective", columns, "No `objectives` in the settings")


def _at_baseline_prevalence() -> Panel:
    queries = {
        "precision": DETECTOR.settled("precision_ratio"),
        "at the baseline's prevalence": DETECTOR.settled("precision_at_baseline_prevalence_ratio"),
        "baseline": DETECTOR.value("baseline_ratio", metric="precision"),
    }
    about = "If precision at the baseline's prevalence stays on the baseline, the detector is unchanged."
    return graph("Precision, had the base rate stayed", about, SHARE, queries, _NO_BASELINE)


def _parts() -> Panel:
    parts = DETECTOR.each("part", "precision_change_ratio", window="$window")
    query = worded(parts, "part", {"base_rate": "due to the base rate", "detector": "due to the detector"})
    about = "Precision less its baseline, in percentage points, as two parts that add up."
    return graph("The change in precision", about, SHARE, {"{{part}}": query}, _NO_BASELINE)


def _segments() -> Panel:
    about = "The settled figures of each of the detector's segments."
    columns = figures.ranking(SEGMENTS, None)
    return rows("Segments, by false alerts", about, "segment_.*", columns, "No `segments` in the settings")


def _time_to_detect() -> Panel:
    queries = {"{{statistic}}": DETECTOR.each("statistic", "time_to_detect_seconds", window="$window")}
    about = "From an incident's start to its first alert."
    return graph("Time to detect", about, SECONDS, queries, "Needs detected incidents with a `start`")


def _amounts() -> Panel:
    queries = {"{{outcome}}": DETECTOR.each("outcome", "amount", window="$window")}
    about = "The sum of `amount` that was caught, missed or falsely alerted on, in the events' own currency."
    return numbers("Money at stake", about, "short", queries, "The events have no `amount`")
