"""Turns one source's raw batches into canonical events. A bad record costs only itself."""

from dataclasses import dataclass, replace

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from monitor import sql
from monitor.config.settings import Feed, Settings
from monitor.decode import query
from monitor.decode.habits import Habits
from monitor.errors import UserError
from monitor.events import Kind
from monitor.sources.batch import Raw
from monitor.sources.json_records import numbered
from monitor.times import DAY

# DuckDB gives each piece of an Arrow table to one thread.
_PIECE_ROWS = 30_720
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


def open_workspace() -> duckdb.DuckDBPyConnection:
    """The database in which decoders work. It stores nothing, and any number of them can share it."""
    workspace = sql.connect(temp_directory="")
    for macros in ("plain", "any"):
        workspace.execute(sql.render(f"decode/sql/{macros}.sql"))
    return workspace


class Decoder:
    """For one thread at a time."""

    def __init__(self, workspace: duckdb.DuckDBPyConnection, settings: Settings, feed: Feed) -> None:
        self._settings = settings
        self._feed = feed
        self._db = workspace.cursor()
        self._db.execute("SET enable_progress_bar = false")
        self._db.execute("SET TimeZone = ?", [feed.source.timezone])
        self._queries: dict[object, query.Query] = {}
        self._origin: int | None = None
        self._habits = Habits(decimal=feed.source.decimal)

    def decode(self, raw: Raw, now: int) -> Decoded:
        """Raises UserError if the mapping does not fit the batch as a whole."""
        if raw.origin != self._origin and self._feed.source.file:
            self._origin, self._habits = raw.origin, Habits(decimal=self._feed.source.decimal)
        self._habits = self._habits.with_decimal_of(raw)
        # Nearly all records are plainly spelt, and a query for only those is several times cheaper.
        rows, rejects = self._run(raw, now, "plain"), _REJECTS.empty_table()
        if rows["problem"].null_count < len(rows):
            unusual = rows["row"].filter(pc.not_equal(rows["problem"], "skip")).unique()
            rows = rows.filter(pc.and_(rows["problem"].is_null(), pc.invert(pc.is_in(rows["row"], unusual))))
            if len(unusual):
                again = self._run_unusual(replace(raw, records=raw.records.take(unusual)), now)
                rows = pa.concat_tables([rows, again.filter(again["problem"].is_null()).select(rows.column_names)])
                if not raw.provisional:
                    rejects = again.select(_REJECTS.names).filter(pc.not_equal(again["problem"], "skip"))
        events = rows.drop_columns(["row", "problem"])
        return Decoded(self._feed.name, self._feed.kind, raw.place, raw.origin, events, rejects)

    def _run_unusual(self, raw: Raw, now: int) -> pa.Table:
        rows = self._run(raw, now, "any")
        ambiguous = rows["value"].filter(pc.starts_with(rows["problem"], "ambiguous_date"))
        habits = self._habits.with_order_of(ambiguous.unique().to_pylist())
        if habits == self._habits:
            return rows
        self._habits = habits
        return self._run(raw, now, "any")

    def _run(self, raw: Raw, now: int, spelling: query.Spelling) -> pa.Table:
        shape = (raw.header, raw.records.schema, raw.damaged, self._habits, spelling)
        if shape not in self._queries:
            self._queries[shape] = query.build(self._settings, self._feed, raw, self._habits, spelling)
        decoding = self._queries[shape]
        # Kafka's header names are users' text, so they stay out of the query.
        names = [f"envelope_{at}" if name[0] == "$" else name for at, name in enumerate(raw.records.column_names)]
        records = raw.records.rename_columns(names).append_column("row", numbered(0, len(raw.records)))
        self._db.register("raw", pa.Table.from_batches(records.to_batches(_PIECE_ROWS), records.schema))
        try:
            return self._db.sql(decoding.text, params={**decoding.parameters, "tomorrow": now + DAY}).to_arrow_table()
        except duckdb.InvalidInputException as error:
            raise UserError(f"{raw.place}: cannot be decoded: {error}") from None
        finally:
            self._db.unregister("raw")
