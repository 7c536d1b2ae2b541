"""Builds the query that decodes one source's batches."""

from typing import Literal

from monitor import sql
from monitor.config.mapping import Value
from monitor.config.settings import Feed, Settings
from monitor.decode.expressions import NULL, Expressions
from monitor.decode.habits import Habits
from monitor.decode.reasons import MAX_NAME_LENGTH
from monitor.errors import UserError, printable
from monitor.events import DEFAULT_DETECTOR, LONGEST_SPAN, TIMELESS, column_of
from monitor.sources.batch import MAX_RECORD_BYTES, Raw
from monitor.times import UNITS, parse_time

Spelling = Literal["plain", "any"]

# Outside these, a date is a placeholder, or a number that is no epoch time.
_EARLIEST = parse_time("1980-01-01")
_LATEST = parse_time("2200-01-01")

_STORED = {
    "decisions": "id entity detector time end open alert score weight amount observable",
    "confirmations": "id entities time timed start end open verdict amount",
    "volume": "entity time count",
}
# The columns that are empty unless a record has one of these fields.
_OPTIONAL = {
    **{name: {name} for name in ("id", "entity", "score", "weight", "amount", "observable", "start")},
    "entities": {"entity"},
    "end": {"end", "duration", "open"},
    "open": {"end", "open"},
}
_ADVICE = {
    "incident": ", or use `{value: true}` if every row is an incident",
    "time": ", or use `time: null` if the file has no times",
    "alert": ", or use `{value: true}` if every row is an alert, or map `score` and set `thresholds`",
}


def build(
    settings: Settings, feed: Feed, raw: Raw, habits: Habits, unseen: frozenset[str], spelling: Spelling, hopeful: bool
) -> str:
    """It reads the relation `raw` and the parameter `tomorrow`. Raises UserError if a table lacks a mapped column.

    A `hopeful` query may parse JSON without checking it first, and then fails on a broken record.
    """
    source = feed.source
    mapping = settings.mapping(feed)
    lists = mapping["entity"].paths if feed.kind == "confirmations" else set()
    expressions = Expressions(raw, exploded=bool(source.explode), lists=lists, unseen=unseen)
    if raw.header is not None:
        _check_columns(settings, feed, expressions)

    fields = {
        column_of(name) if name in settings.extra_fields else name: expressions.text(value)
        for name, value in mapping.items()
    }
    values = {
        "where": expressions.condition(*source.where),
        "array": source.explode and expressions.part_of_record(source.explode),
        "truncated": source.truncated and expressions.part_of_record([source.truncated]),
        "incident_present": feed.kind == "confirmations" and expressions.present(mapping["incident"]),
        "time_format": source.time_format and sql.constant(source.time_format),
        "thresholds": settings.thresholds and sql.constant(list(settings.thresholds.values())),
        "detectors": settings.thresholds and sql.constant(list(settings.thresholds)),
    }
    cells = (expressions.cell(index) for index in range(len(raw.header or ())))
    absent = {name for name, expression in fields.items() if expression == NULL}
    return sql.render(
        "decode/sql/decode.sql",
        **values,
        spelling=spelling,
        hopeful=hopeful and not source.explode and bool(expressions.pointers["record"]),
        timeless=TIMELESS if source.timeless else None,
        serial_dates=source.time_format == "spreadsheet",
        kind=feed.kind,
        by=settings.join.by,
        json=raw.header is None,
        columns=raw.records.column_names,
        damaged=raw.damaged,
        text="text" if raw.header is None else f"concat_ws(',', {', '.join(cells)})",
        pointers=expressions.extractions(),
        fields=fields,
        absent=absent,
        empty={column for column, sources in _OPTIONAL.items() if sources <= absent},
        extra=[column_of(name) for name in settings.extra_fields],
        stored=_STORED[feed.kind].split(),
        mark=f"'{habits.decimal}'" if habits.decimal else "NULL",
        day_first={None: "NULL", True: "true", False: "false"}[habits.day_first],
        duration_unit=UNITS[source.duration_unit],
        open_for=source.open_for,
        default_detector=DEFAULT_DETECTOR,
        ordinal=feed.ordinal,
        ancient=parse_time("1901-01-01"),
        remote=parse_time("9000-01-01"),
        earliest=_EARLIEST,
        latest=_LATEST,
        longest_span=LONGEST_SPAN,
        max_record_bytes=MAX_RECORD_BYTES,
        max_name_length=MAX_NAME_LENGTH,
    )


def _check_columns(settings: Settings, feed: Feed, expressions: Expressions) -> None:
    raw, mapping = expressions.raw, settings.mapping(feed)
    if feed.source.explode:
        raise UserError(f"{raw.place}: `explode` applies only to JSON.")
    by = settings.join.by
    # Of each group, one field must be there.
    required: dict[str, list[tuple[str, ...]]] = {
        "decisions": [("time",), (by,), ("alert", "score") if settings.thresholds else ("alert",)],
        "confirmations": [("incident",), (by,), ("time", "start")],
        "volume": [("time",), ("count",)],
    }
    found = f"(found: {', '.join(printable(name[:100]) for name in raw.header or () if name)})"
    for names in (*((name,) for name in feed.source.fields), *required[feed.kind]):
        lacking = [expressions.missing_column(mapping[name]) for name in names]
        if all(lacking):
            raise UserError(
                f'{raw.place}: no column "{lacking[0]}" {found}.\n'
                f"Map it with `fields: {{{names[0]}: COLUMN}}`{_ADVICE.get(names[0], '')}."
            )
    for path in (path for condition in feed.source.where for path in condition):
        if expressions.missing_column(Value(path=path)):
            raise UserError(f'{raw.place}: no column "{path}" {found}, which `where` tests.')
