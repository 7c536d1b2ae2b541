"""What the dashboards share: variables, navigation and the grid."""

from collections.abc import Mapping, Sequence
from itertools import count

from grafana_foundation_sdk.builders.dashboard import (
    AnnotationQuery,
    Dashboard,
    DashboardLink,
    DatasourceVariable,
    QueryVariable,
    Row,
)
from grafana_foundation_sdk.models import dashboard as model

from deploy.dashboards import links
from deploy.dashboards.panels import SOURCE, Panel
from deploy.dashboards.promql import selector

_TAG = "detector-monitor"
GRID_WIDTH = 24

# A height, and the panels that share that line equally.
Line = tuple[int, Sequence[Panel]]


def blank(view: str, about: str) -> Dashboard:
    others = DashboardLink("Views").type(model.DashboardLinkType.DASHBOARDS).tags([_TAG])
    return (
        Dashboard(f"Detector monitor: {view}")
        .uid(links.uid(view))
        .description(about)
        .tags([_TAG])
        .link(others.include_vars(True).keep_time(True))
    )


def board(view: str, about: str, sections: Mapping[str, Sequence[Line]]) -> Dashboard:
    """A dashboard of one deployment."""
    result = (
        blank(view, about)
        .time("now-24h", "now")
        .refresh("1m")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .with_variable(DatasourceVariable("datasource").label("Data source").type("prometheus"))
        .with_variable(variable("job", "detector_monitor_horizon_seconds").label("Deployment"))
    )
    ids = count(1)
    for title, lines in sections.items():
        result.with_row(Row(title).id(next(ids)))
        for height, panels in lines:
            for panel in panels:
                result.with_panel(panel.id(next(ids)).height(height).span(GRID_WIDTH // len(panels)))
    return result


def with_figures(result: Dashboard, subject: str, fired: str) -> Dashboard:
    """Adds the choice of a window, the way to the daemon's page, and the alarms that `fired` on every graph."""
    window = variable("window", selector("detector_monitor_window_start_timestamp_seconds")).label("Window")
    alarms = (
        AnnotationQuery()
        .name("Alarms")
        .datasource(SOURCE)
        .icon_color("red")
        .expr(fired)
        .use_value_for_time(True)
        .title_format("{{metric}} {{direction}}")
        .text_format("Cause: {{cause}}")
        .tag_keys("scope,detector,group")
    )
    return (
        result.with_variable(window.current(model.VariableOption(text="7d", value="7d")))
        .with_variable(variable("page", selector("detector_monitor:links")).hide(model.VariableHide.HIDE_VARIABLE))
        .link(links.page(subject).type(model.DashboardLinkType.LINK))
        .annotation(alarms)
    )


def variable(label: str, series: str) -> QueryVariable:
    return (
        QueryVariable(label)
        .datasource(SOURCE)
        .query(f"label_values({series}, {label})")
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.ALPHABETICAL_ASC)
    )
