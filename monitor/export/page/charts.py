"""The page's charts, as Plotly figures. They hold no text of the users', which Plotly would read as markup."""

from typing import Any, NamedTuple

from monitor.drift.alarms import Alarm
from monitor.drift.causes import attribute
from monitor.drift.estimate import Estimate
from monitor.export import phrases
from monitor.queries.outlook import Findings
from monitor.queries.question import Answer
from monitor.queries.trend import Point
from monitor.stats.intervals import Ratio

Trace = dict[str, Any]

_BLUE, _BAND, _ORANGE, _GREY, _RED = "#1d5fb4", "rgba(29,95,180,0.16)", "#c2620a", "#66707d", "#c22f2f"
_LEAST_ALERTS = 10
_TITLES = {
    "precision": "Precision",
    "prevalence": "Prevalence (the base rate)",
    "incidents_per_day": "Incidents a day (the base rate)",
    "recall": "Recall",
    "false_positive_rate": "False positive rate",
    "alerts_per_day": "Alerts a day",
}


class Chart(NamedTuple):
    title: str
    figure: dict[str, Any]


def _when(time: float) -> float:
    return time / 1000


def _line(name: str, x: list[float], y: list[float | None], colour: str, dash: str = "solid", **more: Any) -> Trace:
    style = {"line": {"color": colour, "dash": dash, "width": 2}, "marker": {"size": 4}}
    return {"name": name, "x": x, "y": y, "mode": "lines+markers" if dash == "solid" else "lines", **style, **more}


def _figure(traces: list[Trace], x: Trace, y: Trace, shapes: list[Trace]) -> dict[str, Any]:
    layout = {
        "xaxis": {"showgrid": False, "automargin": True, **x},
        "yaxis": {"rangemode": "tozero", "automargin": True, "gridcolor": "#e6e9ee", **y},
        "shapes": shapes,
        "margin": {"l": 10, "r": 10, "t": 24, "b": 10},
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1,
            "yanchor": "bottom",
            "traceorder": "normal",
            "font": {"size": 11},
        },
        "showlegend": True,
        "dragmode": False,
        "font": {"family": "system-ui, sans-serif", "size": 12},
    }
    return {"data": traces, "layout": layout}


def over_time(points: list[Point], findings: Findings, estimate: Estimate, estimated_from: int) -> list[Chart]:
    """A chart for each figure that is defined anywhere. The estimate is for the time from `estimated_from` on."""
    has_prevalence = any(point.figures.prevalence for point in points if point.is_settled)
    charts = []
    for name, title in _TITLES.items():
        shown = [point for point in points if point.is_settled or name == "alerts_per_day"]
        if all(getattr(p.figures, name) is None for p in shown) or (name == "incidents_per_day" and has_prevalence):
            continue
        traces = _measured(name, shown)
        whole = [_when(points[0].start), _when(points[-1].end)]
        if findings.baseline and name in findings.baseline.levels:
            traces.append(
                _line("baseline", whole, [findings.baseline.levels[name]] * 2, _GREY, "dash", showlegend=False)
            )
        if findings.baseline and name == "precision":
            parts = (attribute(None, findings.baseline.levels, point.figures) for point in shown)
            if any(then := [part.precision_at_baseline_prevalence for part in parts]):
                traces.append(_line("at the baseline's base rate", traces[-2]["x"], then, _ORANGE, "dot"))
        if ratio := getattr(estimate, name, None):
            traces.append(_estimated(ratio, max(_when(estimated_from), whole[0]), whole[1]))
        metric = "alert_rate" if name == "alerts_per_day" else name
        shapes = _marks(points, [alarm for alarm in findings.alarms if alarm.metric == metric], name)
        y = {} if name.endswith("per_day") else {"tickformat": ".3~%", "hoverformat": ".1%"}
        charts.append(Chart(title, _figure(traces, {"type": "date", "range": whole}, y, shapes)))
    return charts


def _measured(name: str, points: list[Point]) -> list[Trace]:
    x = [_when((point.start + point.end) / 2) for point in points]
    values = [getattr(point.figures, name) for point in points]
    if name.endswith("per_day"):
        return [_line("a day", x, values, _BLUE, showlegend=False)]
    known = [(at, ratio) for at, ratio in zip(x, values, strict=True) if ratio]
    band = {
        "x": [at for at, _ in (*known, *reversed(known))],
        "y": [*(ratio.high for _, ratio in known), *(ratio.low for _, ratio in reversed(known))],
        **{"fill": "toself", "fillcolor": _BAND, "mode": "none", "hoverinfo": "skip", "showlegend": False},
    }
    words = [phrases.ratio(point.figures, name) for point in points]
    shares = [ratio and ratio.value for ratio in values]
    hover = "%{x}<br>%{text}<extra></extra>"
    return [band, _line("settled", x, shares, _BLUE, text=words, hovertemplate=hover, showlegend=False)]


def _estimated(ratio: Ratio, start: float, end: float) -> Trace:
    bounds = {"array": [ratio.high - ratio.value], "arrayminus": [ratio.value - ratio.low], "thickness": 1}
    return {
        **{"name": "estimate", "showlegend": False, "x": [(start + end) / 2], "y": [ratio.value], "mode": "markers"},
        "marker": {"color": _BLUE, "symbol": "diamond-open", "size": 9},
        "error_x": {"array": [(end - start) / 2], "thickness": 1, "width": 0},
        "error_y": {"symmetric": False, **bounds},
    }


def _marks(points: list[Point], alarms: list[Alarm], name: str) -> list[Trace]:
    """The pending periods in grey, and a red line where each alarm's change began."""
    tall = {"yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    began = [_when(alarm.since) for alarm in alarms if alarm.since >= points[0].start]
    marks = [{**tall, "type": "line", "x0": at, "x1": at, "line": {"color": _RED, "width": 1}} for at in began]
    if name != "alerts_per_day" and (pending := [point for point in points if not point.is_settled]):
        span = {"x0": _when(pending[0].start), "x1": _when(pending[-1].end)}
        marks.append({**tall, **span, "type": "rect", "fillcolor": "#f0f2f5", "line": {"width": 0}})
    return marks


def curve(answer: Answer, capacity: float | None) -> Chart:
    """Precision against recall. The capacity line is at the best recall whose mean day fits."""

    def trace(points: list[Answer], **style: Any) -> Trace:
        drawn = [point for point in points if point["precision"] and point["recall"]]
        words = [
            f"threshold {point['threshold']}: {point['tp']:,} of {point['tp'] + point['fp']:,} alerts true, "
            f"{point['detected']:,} incidents detected"
            + (f", {phrases.per_day(point['alerts_per_day'])} alerts a day" if point["alerts_per_day"] else "")
            for point in drawn
        ]
        x, y = ([point[name]["value"] for point in drawn] for name in ("recall", "precision"))
        return {"x": x, "y": y, "text": words, "hovertemplate": "%{text}<extra></extra>", **style}

    # The precision of the first few alerts is all noise.
    points = [point for point in answer["points"] if point["tp"] + point["fp"] >= _LEAST_ALERTS] or answer["points"]
    traces = [
        trace(points, mode="lines", line={"color": _BLUE}, showlegend=False),
        trace([answer["current"]], name="now", mode="markers", marker={"color": _ORANGE, "size": 10}),
    ]
    if capacity is not None:
        fitting = (
            p["recall"]["value"] for p in answer["points"] if p["recall"] and (p["alerts_per_day"] or 0) <= capacity
        )
        reach = max(fitting, default=0)
        traces.append(_line(f"capacity, {phrases.per_day(capacity)} a day", [reach, reach], [0, 1], _RED, "dash"))
    x, y = ({"title": {"text": name}, "tickformat": ".0%", "range": [0, 1.03]} for name in ("recall", "precision"))
    return Chart("At other thresholds", _figure(traces, x, y, []))
