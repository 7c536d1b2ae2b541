"""Decoded batches that wait for one append. They pass through a ledger's own tables, and so under its rules."""

from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from monitor import sql
from monitor.cluster.progress import Heard, News, Progress
from monitor.config.settings import Settings
from monitor.decode.decoder import Decoded
from monitor.decode.reasons import Reject
from monitor.events import FIELDS, Kind
from monitor.ledger import hearing, places, storing
from monitor.ledger.database import Database
from monitor.times import FOREVER, MINUTE

_MOST_RECORDS = 1_000_000
_TIME = pc.field("time")


class Staging:
    def __init__(self, settings: Settings, until: int = FOREVER, backfilled: bool = False) -> None:
        """Events dated after `until` are left out."""
        self._settings, self._until, self._backfilled = settings, until, backfilled
        self._database = Database(sql.connect(temp_directory=""), settings)
        # Spark makes its own keys.
        self._database.rows("CREATE MACRO key_of(id) AS NULL")
        self._database.run("schema")
        self.clear()

    def clear(self) -> None:
        self._database.rows("".join(f"TRUNCATE {table};" for table in (*FIELDS, "rejects", "reject_totals")))
        self._news = News()
        self._detectors: dict[str, tuple[int, int]] = {}
        # The lowest cutoff under which an event was taken, and the earliest event.
        self._cutoff = self._earliest = FOREVER

    def add(self, decoded: Decoded, progress: Progress, now: int) -> None:
        settings, until = self._settings, self._until
        if decoded.kind == "decisions":
            last_seen = {name: last for name, (_, last) in _widened(progress.detectors, self._detectors).items()}
            decoded = places.admit_detectors(decoded, last_seen, settings, progress.cutoff, until)
            self._note_detectors(decoded.events.filter((progress.cutoff <= _TIME) & (until >= _TIME)))
        # Only the whole table could tell whether an old incident is a version of one that is still counted.
        cutoff = 0 if storing.is_aged_by_span(decoded.kind, settings) else progress.cutoff
        storing.store(self._database, settings, decoded, 0, cutoff, until, self._backfilled)
        heard = self._heard(decoded, min(now, until))
        self._news.add({decoded.source: heard})
        self._cutoff, self._earliest = (
            min(self._cutoff, progress.cutoff),
            min([self._earliest, *heard.reached.values()]),
        )

    def _note_detectors(self, decisions: pa.Table) -> None:
        spans = decisions.group_by("detector").aggregate([("time", "min"), ("time", "max")]).to_pylist()
        self._detectors = _widened(self._detectors, {r["detector"]: (r["time_min"], r["time_max"]) for r in spans})

    def _heard(self, decoded: Decoded, now: int) -> Heard:
        times = hearing.times_of(decoded.events, self._settings.join.horizon)
        minutes = pa.table({"minute": times // MINUTE, "time": times}).group_by("minute")
        minutes = minutes.aggregate([("time", "max"), ("time", "count")]).to_pydict()
        return Heard.model_construct(
            kind=decoded.kind,
            backfilled=self._backfilled,
            records=len(decoded.events) + len(decoded.rejects),
            latest=hearing.latest(decoded.events, now) or 0,
            minutes={
                minute: (time, count)
                for minute, time, count in zip(
                    minutes["minute"], minutes["time_max"], minutes["time_count"], strict=True
                )
            },
            reached=hearing.reached(decoded.events),
        )

    @property
    def is_full(self) -> bool:
        return sum(heard.records for heard in self._news.sources.values()) >= _MOST_RECORDS

    def events(self) -> dict[Kind, pa.Table]:
        """Delta Lake has no unsigned numbers."""
        columns = "COLUMNS(lambda name: name NOT IN ('key', 'content')), CAST(content >> 1 AS BIGINT) AS content"
        return {
            kind: self._database.connection.sql(f"SELECT {columns} FROM {kind}").to_arrow_table() for kind in FIELDS
        }

    def no_counts(self) -> pa.Table:
        return self._database.connection.sql("FROM counts").to_arrow_table()

    def is_stale(self, progress: Progress) -> bool:
        """Whether it holds an event that the table has come to find too old."""
        return self._cutoff < progress.cutoff and self._earliest < progress.cutoff

    def news(self) -> News:
        return self._news.model_copy(update={"rejects": storing.rejects(self._database)})

    def first_rejects(self, progress: Progress) -> list[Reject]:
        """One of each source and reason that the table, which now has these, had none of before."""
        own, totals = storing.reject_totals(self._database), progress.reject_totals
        rejects = {(reject.source, reject.reason): reject for reject in reversed(storing.rejects(self._database))}
        return [reject for key, reject in rejects.items() if own[key] == totals[key]]

    def onto(self, progress: Progress) -> Progress:
        rejected = {source: Counter(reasons) for source, reasons in progress.rejected.items()}
        for (source, reason), count in storing.reject_totals(self._database).items():
            rejected.setdefault(source, Counter())[reason] += count
        return progress.changed(
            detectors=_widened(progress.detectors, self._detectors),
            rejected=rejected,
            backfilled=progress.backfilled or self._backfilled,
        )


def _widened(spans: dict[str, tuple[int, int]], more: dict[str, tuple[int, int]]) -> dict[str, tuple[int, int]]:
    times = {name: (*spans.get(name, ()), *span) for name, span in more.items()}
    return spans | {name: (min(each), max(each)) for name, each in times.items()}
