"""The three kinds of panel. Each takes a title, a description, and its queries by their names."""

from collections.abc import Mapping
from string import ascii_uppercase
from typing import NamedTuple, TypeVar

from grafana_foundation_sdk.builders import common, prometheus, stat, table, timeseries
from grafana_foundation_sdk.builders.dashboard import DashboardLink, FieldColor
from grafana_foundation_sdk.models import common as options
from grafana_foundation_sdk.models.dashboard import DataTransformerConfig, DynamicConfigValue, FieldColorModeId
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

SOURCE = options.DataSourceRef(type_val="prometheus", uid="${datasource}")
SHARE, COUNT, DATE, SECONDS, TEXT = "percentunit", "locale", "dateTimeAsIso", "s", "string"
# What a panel says in place of an undefined figure.
UNDEFINED = "Not defined here"

Panel = stat.Panel | table.Panel | timeseries.Panel
P = TypeVar("P", stat.Panel, table.Panel, timeseries.Panel)


class Column(NamedTuple):
    query: str
    unit: str
    link: DashboardLink | None = None


def style(**properties: object) -> list[DynamicConfigValue]:
    """`custom_lineWidth` is Grafana's `custom.lineWidth`."""
    return [DynamicConfigValue(name.replace("_", "."), value) for name, value in properties.items()]


def colour(name: str) -> dict[str, str]:
    return {"mode": "fixed", "fixedColor": name}


def numbers(title: str, about: str, unit: str, queries: Mapping[str, str], absent: str = UNDEFINED) -> stat.Panel:
    """Instant queries, so that a figure which is no longer defined does not linger."""
    panel = (
        _described(stat.Panel(), title, about, unit, absent)
        .graph_mode(options.BigValueGraphMode.NONE)
        .color_mode(options.BigValueColorMode.NONE)
        .text_mode(options.BigValueTextMode.VALUE_AND_NAME)
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
    )
    for target, name in zip(_targets(queries), queries, strict=True):
        panel.with_target(target.instant().legend_format(name))
    return panel


def graph(title: str, about: str, unit: str, queries: Mapping[str, str], absent: str = UNDEFINED) -> timeseries.Panel:
    panel = (
        _described(timeseries.Panel(), title, about, unit, absent)
        .color_scheme(FieldColor().mode(FieldColorModeId.PALETTE_CLASSIC))
        .axis_soft_min(0)
        .line_width(2)
        .legend(common.VizLegendOptions().show_legend(True).placement(options.LegendPlacement.BOTTOM))
        .tooltip(common.VizTooltipOptions().mode(options.TooltipDisplayMode.MULTI))
    )
    for target, name in zip(_targets(queries), queries, strict=True):
        panel.with_target(target.range().legend_format(name))
    return panel


def rows(title: str, about: str, labels: str, columns: Mapping[str, Column], absent: str) -> table.Panel:
    """A row for each value of the `labels`, which is a pattern. The first column sets the order, and has every row."""
    # Text by default, or a detector named 17 would be shown, and linked to, as 1700%.
    panel = _described(table.Panel(), title, about, TEXT, absent)
    for target in _targets({name: column.query for name, column in columns.items()}):
        panel.with_target(target.instant().format(PromQueryFormat.TABLE))
    # Grafana numbers the values only if several queries have answered.
    names = {f"Value #{letter}": name for letter, name in zip(ascii_uppercase, columns, strict=False)}
    steps = {
        "merge": {},
        "filterFieldsByName": {"include": {"pattern": f"/^({labels}|Value.*)$/"}},
        "organize": {"renameByName": names | {"Value": next(iter(columns))}},
    }
    panel.transformations([DataTransformerConfig(name, options=settings) for name, settings in steps.items()])
    panel.override_by_field_type("string", style(noValue="-"))
    for name, column in columns.items():
        links = [column.link.build()] if column.link else []
        panel.override_by_name(name, style(unit=column.unit, noValue="-", links=links))
    return panel


def _described(panel: P, title: str, about: str, unit: str, absent: str) -> P:
    return panel.title(title).description(about).unit(unit).no_value(absent).datasource(SOURCE)


def _targets(queries: Mapping[str, str]) -> list[prometheus.Dataquery]:
    pairs = zip(ascii_uppercase, queries.values(), strict=False)
    return [prometheus.Dataquery().ref_id(letter).datasource(SOURCE).expr(query) for letter, query in pairs]
