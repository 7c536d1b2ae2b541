"""Turns one source's raw batches into canonical events. A bad record costs only itself."""

from dataclasses import dataclass, replace
from functools import cached_property

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from monitor import sql
from monitor.config.preset import preset_fields
from monitor.config.settings import Feed, Settings
from monitor.decode import query
from monitor.decode.habits import Habits, Memory
from monitor.decode.statement import Statement
from monitor.decode.unseen import Unseen
from monitor.errors import UserError
from monitor.events import DEFAULT_DETECTOR, Kind, column_of
from monitor.sources.batch import MAX_RECORD_BYTES, Raw
from monitor.sources.csv_records import plain_name
from monitor.sources.faults import with_fault
from monitor.sources.json_records import numbered
from monitor.sources.nesting import too_deep
from monitor.times import DAY

# Each holds a plan, and files may come with ever new headers.
_STATEMENTS_KEPT = 16
# Up to here, passing the records to a prepared query costs less than planning it again.
_SMALL_BYTES = {"plain": 2**19, "any": 2**22}
_FAILURES = duckdb.DataError, duckdb.ProgrammingError, duckdb.NotSupportedError
_MOST_FAILURES = 1000
_NUMBERS = ("score", "amount", "weight", "count", "duration")
_REJECTS = pa.schema(
    {"position": pa.int64(), "part": pa.int64(), **dict.fromkeys(("problem", "value", "record"), pa.string())}
)


@dataclass(frozen=True)
class Decoded:
    source: str
    kind: Kind
    place: str
    origin: int
    events: pa.Table
    # `problem` is the reason and, after a colon, the field at fault.
    rejects: pa.Table
    edition: int = 0

    @cached_property
    def last_seen(self) -> dict[str, int]:
        """Of decisions: by detector, its latest time."""
        latest = self.events.group_by("detector", use_threads=False).aggregate([("time", "max")])
        return {row["detector"]: row["time_max"] for row in latest.to_pylist()}


def open_workspace() -> duckdb.DuckDBPyConnection:
    """The database in which decoders work. It stores nothing, and any number of them can share it."""
    workspace = sql.connect(temp_directory="")
    for macros in ("plain", "any"):
        workspace.execute(sql.render(f"decode/sql/{macros}.sql"))
    return workspace


class Decoder:
    """For one thread at a time."""

    def __init__(self, workspace: duckdb.DuckDBPyConnection, settings: Settings, feed: Feed) -> None:
        self.habits = Memory()
        # How many events it has given.
        self.usable = 0
        self._settings = settings
        self._feed = feed
        self._workspace = workspace
        self._statements: dict[object, Statement] = {}
        self._unseen = Unseen(settings.paths(feed))
        # Until a record that looks whole is broken, each is parsed only once.
        self._is_hopeful = True
        # A preset knows which of its fields may be missing.
        known = preset_fields(feed.source.preset)
        self._unfilled = {name for name, to in feed.source.fields.items() if to.path not in (None, known.get(name))}

    def decode(self, raw: Raw, now: int) -> Decoded:
        """Raises UserError if the mapping does not fit the batch as a whole."""
        if raw.header is None:
            deep = too_deep(raw.records["text"], MAX_RECORD_BYTES)
            raw = replace(raw, records=with_fault(raw.records, deep, "too_deep"))
        reading = str(raw.origin) if self._feed.source.file else ""
        habits = self._with_decimal(self.habits.of(reading), raw)
        # Nearly all records are plainly spelt, and a query for only those is several times cheaper.
        rows, rejects = self._run(raw, now, habits, "plain"), _REJECTS.empty_table()
        if rows["problem"].null_count < len(rows):
            rows, unusual = _sorted_out(rows, len(raw.records))
            if len(unusual):
                again, habits = self._run_unusual(replace(raw, records=raw.records.take(unusual)), now, habits)
                mended = again.filter(again["problem"].is_null()).select(rows.column_names)
                rows = pa.concat_tables([rows, mended], promote_options="default")
                rejects = _rejects(again)
        self.habits.keep(reading, habits)
        events = rows.drop_columns(["row", "problem"])
        self.usable += len(events)
        self._unfilled = {name for name in self._unfilled if not _is_filled(events, name)}
        return Decoded(self._feed.name, self._feed.kind, raw.place, raw.origin, events, rejects, raw.edition)

    def notes(self) -> list[str]:
        """A misspelt path in JSON is no error, since any record may lack a field. But all of them may not."""
        return [
            f"No record of {self._feed.name} has `{self._feed.source.fields[name].path}`, which `{name}` is mapped to."
            for name in sorted(self._unfilled if self.usable else ())
        ]

    def _with_decimal(self, habits: Habits, raw: Raw) -> Habits:
        if self._feed.source.decimal or not raw.delimiter:
            return habits._replace(decimal=self._feed.source.decimal)
        mapping = self._settings.mapping(self._feed)
        names = {plain_name(path) for name in _NUMBERS if name in mapping for path in mapping[name].paths}
        cells = (raw.records[f"c{at}"] for at, name in enumerate(raw.header or ()) if plain_name(name) in names)
        if (habits := habits.with_decimal_of(cells, raw.delimiter)).is_refuted:
            raise UserError(
                f"{raw.place}: from line {raw.records['position'][0]} on it has decimal commas, but an earlier number "
                "such as 1.234 was read as about one. Give its source `decimal: ','` or `decimal: '.'`."
            )
        return habits

    def _run_unusual(self, raw: Raw, now: int, habits: Habits) -> tuple[pa.Table, Habits]:
        rows = self._run(raw, now, habits, "any")
        ambiguous = rows["value"].filter(pc.starts_with(rows["problem"], "ambiguous_date"))
        learnt = habits.with_order_of(ambiguous.unique().to_pylist())
        return (rows if learnt == habits else self._run(raw, now, learnt, "any")), learnt

    def _statement(self, raw: Raw, habits: Habits, spelling: query.Spelling, hopeful: bool = False) -> Statement:
        unseen = self._unseen.among(raw.records["text"]) if raw.header is None else frozenset()
        shape = (raw.header, raw.records.schema, raw.damaged, habits, unseen, spelling, hopeful)
        if shape not in self._statements:
            if len(self._statements) >= _STATEMENTS_KEPT:
                self._statements.clear()
            text = query.build(self._settings, self._feed, raw, habits, unseen, spelling, hopeful)
            self._statements[shape] = Statement(
                self._workspace, text, self._feed.source.timezone, _SMALL_BYTES[spelling]
            )
        return self._statements[shape]

    def _run(self, raw: Raw, now: int, habits: Habits, spelling: query.Spelling) -> pa.Table:
        # Kafka's header names are users' text, so they stay out of the query.
        names = [f"envelope_{at}" if name[0] == "$" else name for at, name in enumerate(raw.records.column_names)]
        records = raw.records.rename_columns(names).append_column("row", numbered(0, len(raw.records)))
        if self._is_hopeful and spelling == "plain":
            try:
                return self._statement(raw, habits, spelling, hopeful=True).run(records, now + DAY)
            except _FAILURES:
                self._is_hopeful = False
        statement = self._statement(raw, habits, spelling)
        waiting, found, failures = [records], [], 0
        while waiting:
            records = waiting.pop()
            try:
                found.append(statement.run(records, now + DAY))
            except _FAILURES as error:
                # A value may overflow in a way that no check foresaw. Halving the batch finds its record.
                failures += 1
                if not len(records) or failures > _MOST_FAILURES:
                    raise UserError(f"{raw.place}: cannot be decoded: {str(error).splitlines()[0]}") from None
                if not found:
                    # If it fails without any record, the settings are at fault.
                    waiting += [records, records[:0]]
                elif len(records) > 1:
                    waiting += [records[: len(records) // 2], records[len(records) // 2 :]]
                else:
                    known = records.select(
                        [name for name in ("row", "position", "part") if name in records.schema.names]
                    )
                    found.append(
                        pa.Table.from_pylist([known.to_pylist()[0] | {"problem": "bad_value"}], found[0].schema)
                    )
        return pa.concat_tables(found)


def _sorted_out(rows: pa.Table, records: int) -> tuple[pa.Table, NDArray[np.intp]]:
    """The rows that are done, and the records to be read again. One unusual row takes all of its record's with it."""
    numbers, is_unusual = rows["row"].to_numpy(), np.zeros(records, np.bool_)
    is_done = rows["problem"].is_null().to_numpy()
    others = np.flatnonzero(~is_done)
    is_unusual[numbers[others][pc.not_equal(rows["problem"].drop_null(), "skip").to_numpy()]] = True
    kept = pa.array(is_done & ~is_unusual[numbers])
    # Half of the columns are empty as a rule, and need no copy.
    columns = [each[: kept.true_count] if each.null_count == len(each) else each.filter(kept) for each in rows.columns]
    return pa.table(columns, rows.schema.names), np.flatnonzero(is_unusual)


def _rejects(rows: pa.Table) -> pa.Table:
    rejects = rows.select(_REJECTS.names).filter(pc.not_equal(rows["problem"], "skip")).cast(_REJECTS)
    # In the query, this would take a third of its time.
    return rejects.drop_columns("record").append_column("record", pc.utf8_trim_whitespace(rejects["record"]))


def _is_filled(events: pa.Table, field: str) -> bool:
    if field == "time" and "timed" in events.column_names:
        return bool(pc.any(events["timed"]).as_py())
    if field == "detector":
        return bool(pc.any(pc.not_equal(events[field], DEFAULT_DETECTOR)).as_py())
    names = {field, column_of(field), {"entity": "entities", "duration": "end"}.get(field)} & {*events.column_names}
    return not names or any(events[name].null_count < len(events) for name in names)
