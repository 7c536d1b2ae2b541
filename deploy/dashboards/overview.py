"""The fleet, and its detectors ranked."""

from grafana_foundation_sdk.builders.dashboard import Dashboard

from deploy.dashboards import figures, frame, links
from deploy.dashboards.panels import DATE, Column, Panel, rows, style
from deploy.dashboards.promql import DETECTORS, FLEET, GROUPS, SEGMENTS, Family, as_date

_ALARM_LABELS = ("scope", "detector", "group", "metric", "direction", "cause", "basis")


def dashboard() -> Dashboard:
    sections: dict[str, list[frame.Line]] = {
        "The fleet": [
            (4, [figures.dates(), figures.cause(FLEET)]),
            (4, [figures.headline(FLEET, name) for name in figures.HEADLINES]),
            *figures.matrix(FLEET, links.FLEET),
        ],
        "Detectors": [(6, [_alarms()]), (10, [_detectors()]), (6, [_groups()])],
        "The fleet over time": [
            (8, [figures.trend(FLEET, name) for name in figures.HEADLINES]),
            (8, [figures.load(FLEET)]),
        ],
    }
    board = frame.board("overview", "The whole fleet, and its detectors ranked.", sections)
    return frame.with_figures(board, links.FLEET, _every_alarm())


def _every_alarm() -> str:
    families = {"detector": DETECTORS, "segment": Family(SEGMENTS.prefix), "group": GROUPS, "combined": FLEET}
    every = " or ".join(
        f'label_replace({family.series("alarm_timestamp_seconds")}, "scope", "{scope}", "", "")'
        for scope, family in families.items()
    )
    return as_date(f"max by ({', '.join(_ALARM_LABELS)}) ({every})")


def _alarms() -> Panel:
    return rows(
        "Active alarms",
        "Every figure that has left its baseline, with the cause, newest first.",
        "|".join(_ALARM_LABELS),
        {"Fired": Column(f"sort_desc({_every_alarm()})", DATE)},
        "None reported",
    ).override_by_name("detector", style(links=[links.detector_of_row().build()]))


def _detectors() -> Panel:
    return rows(
        "Detectors, by false alerts",
        "Each detector's settled figures: its name opens its view, and a count lists its events.",
        "detector",
        figures.ranking(DETECTORS, links.of_row("detector")),
        "No detectors yet",
    ).override_by_name("detector", style(links=[links.detector_of_row().build()]))


def _groups() -> Panel:
    return rows(
        "Groups, by false alerts",
        "Each group's settled figures: its name opens the daemon's page, and a count lists its events.",
        "group",
        figures.ranking(GROUPS, links.of_row("group")),
        "No `groups` in the settings",
    ).override_by_name("group", style(links=[links.page(links.of_row("group")).build()]))
