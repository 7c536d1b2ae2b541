"""The panels that the fleet and a detector both have."""

from grafana_foundation_sdk.builders import timeseries
from grafana_foundation_sdk.models.common import BigValueTextMode

from deploy.dashboards import links
from deploy.dashboards.frame import Line
from deploy.dashboards.panels import COUNT, DATE, SHARE, Column, Panel, colour, graph, numbers, style
from deploy.dashboards.promql import DAEMON, Family, as_date, worded

HEADLINES = ("precision", "recall", "prevalence")
_NO_DENOMINATOR = "Needs non-alerts, volume or slots"
# Each ratio's title, its meaning, and what is said where it is undefined.
_RATIOS = {
    "precision": ("Precision", "The share of alerts that were incidents", "No labelled alerts"),
    "recall": ("Recall", "The share of incidents that were detected", "No incidents, or misses unknown"),
    "prevalence": ("Prevalence", "The share of all items that were incidents", _NO_DENOMINATOR),
    "false_positive_rate": ("False positive rate", "The share of harmless items that had an alert", _NO_DENOMINATOR),
}
_CAUSES = {
    "base_rate": "The base rate",
    "detector": "The detector",
    "both": "The base rate and the detector",
    "none": "Nothing",
}


def dates() -> Panel:
    span = {
        "from": as_date(DAEMON.settled("window_start_timestamp_seconds")),
        "to": as_date(DAEMON.value("edge_timestamp_seconds")),
    }
    about = "The dates of the decisions behind every settled figure, which end one horizon ago."
    return numbers("Settled figures cover", about, DATE, span, "No figures yet")


def cause(family: Family) -> Panel:
    query = worded(family.each("cause", "cause", window="$window"), "cause", _CAUSES)
    # The panel shows only a name, so its absence needs one too.
    query += ' or on () label_replace(vector(0), "cause", "Not known yet", "", "")'
    about = "What differs from the baseline in this window, by more than its usual noise."
    return numbers("What changed", about, "none", {"{{cause}}": query}).text_mode(BigValueTextMode.NAME)


def headline(family: Family, name: str) -> Panel:
    title, meaning, absent = _RATIOS[name]
    queries = {"settled": family.settled(f"{name}_ratio"), **_bounds(family, name)}
    return numbers(title, f"{meaning}, with its 95% interval.", SHARE, queries, absent)


def trend(family: Family, name: str) -> Panel:
    title, meaning, absent = _RATIOS[name]
    counted, count = {
        "precision": ("alerts", family.settled("outcomes", outcome="tp|fp")),
        "false_positive_rate": ("false alerts", family.settled("outcomes", outcome="fp")),
    }.get(name, ("incidents", _incidents(family)))
    queries = {
        "settled": family.settled(f"{name}_ratio"),
        **_bounds(family, name),
        "baseline": family.value("baseline_ratio", metric=name),
        counted: count,
    }
    about = f"{meaning}, as it stood at each time, with its 95% band, its baseline and its count."
    on_the_right = style(unit=COUNT, custom_axisPlacement="right", custom_lineWidth=1, color=colour("gray"))
    dashed = style(color=colour("orange"), custom_lineStyle={"fill": "dash", "dash": [10, 10]})
    return (
        _banded(title, about, queries, absent)
        .override_by_name("baseline", dashed)
        .override_by_name(counted, on_the_right)
    )


def estimate(family: Family, name: str) -> Panel:
    title = _RATIOS[name][0]
    queries = {
        "estimate": family.settled(f"{name}_estimate_ratio"),
        **_bounds(family, f"{name}_estimate"),
    }
    about = f"Where {name} will settle for the window that ends now, with its 95% band."
    return _banded(f"{title}: estimate", about, queries, "No estimate can be trusted")


def load(family: Family) -> Panel:
    queries = {name: family.settled(f"{name}_per_day") for name in ("alerts", "incidents")}
    about = "Settled alerts and incidents a day: the load, and the base rate where prevalence is undefined."
    return graph("Alerts and incidents a day", about, COUNT, queries)


def matrix(family: Family, subject: str) -> list[Line]:
    """The four outcomes, with the incidents beside them. Each cell leads to its events."""

    def cell(title: str, about: str, name: str, outcome: str, absent: str = "No figures yet") -> Panel:
        queries = {outcome: family.settled(name, outcome=outcome)}
        panel = numbers(title, about, COUNT, queries, absent).text_mode(BigValueTextMode.VALUE)
        return panel.data_links([links.page(subject, outcome)])

    unknown = "Unknown: see `covers`"
    alerts = [
        cell("True alerts", "Alerts that were incidents.", "outcomes", "tp"),
        cell("False alerts", "Alerts that were no incident.", "outcomes", "fp"),
        cell("Incidents detected", "Incidents with at least one alert.", "incidents", "detected"),
    ]
    others = [
        cell("False negatives", "Items that were incidents, and had no alert.", "outcomes", "fn", unknown),
        cell("True negatives", "Harmless items with no alert.", "outcomes", "tn", "Not counted for a feed of alerts"),
        cell("Incidents missed", "Incidents with no alert at all.", "incidents", "missed", unknown),
    ]
    pending = numbers(
        "Pending",
        "Decisions younger than the horizon, which are in no settled figure.",
        COUNT,
        {"decisions": family.value("pending_decisions")},
    ).data_links([links.page(subject, "pending")])
    excluded = numbers(
        "Left out",
        "Settled decisions that have no label, or that belong to a drill.",
        COUNT,
        {"{{reason}}": family.each("reason", "excluded_decisions", window="$window")},
    )
    return [(4, [*alerts, pending]), (4, [*others, excluded])]


def ranking(family: Family, subject: str | None) -> dict[str, Column]:
    """The columns of a table of subjects. With `subject`, their counts lead to their events."""

    def events(name: str, outcome: str) -> Column:
        link = links.page(subject, outcome) if subject else None
        return Column(family.settled(name, outcome=outcome), COUNT, link)

    false_alerts = events("outcomes", "fp")
    return {
        "False alerts": false_alerts._replace(query=f"sort_desc({false_alerts.query})"),
        "True alerts": events("outcomes", "tp"),
        "Precision": Column(family.settled("precision_ratio"), SHARE),
        "Detected": events("incidents", "detected"),
        "Missed": events("incidents", "missed"),
        "Recall": Column(family.settled("recall_ratio"), SHARE),
        "Prevalence": Column(family.settled("prevalence_ratio"), SHARE),
        "Alarms": Column(f"{family.value('drift')} and {false_alerts.query}", COUNT),
    }


def _incidents(family: Family) -> str:
    """Absent where misses are unknown: `detected` alone is no number of incidents."""
    return " + ".join(family.settled("incidents", outcome=outcome) for outcome in ("detected", "missed"))


def _bounds(family: Family, name: str) -> dict[str, str]:
    return {bound: family.settled(f"{name}_bound_ratio", bound=bound) for bound in ("lower", "upper")}


def _banded(title: str, about: str, queries: dict[str, str], absent: str) -> timeseries.Panel:
    """The first query is the figure, between `lower` and `upper`."""
    blue = style(color=colour("blue"))
    edge = blue + style(custom_lineWidth=0, custom_showPoints="never")
    return (
        graph(title, about, SHARE, queries, absent)
        .override_by_name(next(iter(queries)), blue)
        .override_by_name("lower", edge)
        .override_by_name("upper", edge + style(custom_fillBelowTo="lower", custom_fillOpacity=20))
    )
