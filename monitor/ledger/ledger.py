"""The ledger: events, counts and source positions, which change together or not at all."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monitor.config.settings import Settings
from monitor.decode.decoder import Decoded
from monitor.decode.reasons import Reject
from monitor.events import FIELDS, Kind
from monitor.ledger import counting, hearing, places, windows
from monitor.ledger.format import connect, prepare
from monitor.ledger.recounting import uncount
from monitor.ledger.scopes import load_scopes
from monitor.sources.batch import Positions
from monitor.stats.tally import Subject, Tally
from monitor.times import FOREVER, HOUR, floor

# A pass holds its events in memory, and by id each pass over confirmations scans every stored key.
_PASS_EVENTS = 900_000
_REJECTS_KEPT = 100


class Ledger:
    """For one thread. Every method may block on the disk."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        """Raises UserError if the folder is in use, or holds counts of another definition."""
        self._settings = settings
        self.database = connect(folder, settings)
        try:
            self.marks = prepare(self.database, settings)
            places.prepare(self.database, settings, self.marks)
        except BaseException:
            self.close()
            raise
        # By name, the time of its latest decision.
        self.detectors: dict[str, int] = dict(self.database.rows("FROM detectors"))
        self._scoped: set[str] | None = None

    def close(self) -> None:
        self.database.connection.close()

    @contextmanager
    def _change(self) -> Iterator[None]:
        before = deepcopy(self.marks), self.detectors
        try:
            with self.database.transaction():
                yield
                self.marks.save(self.database)
        except BaseException:
            self.marks, self.detectors = before
            raise

    def append(
        self,
        source: str,
        decoded: Decoded | None,
        positions: Positions,
        now: int,
        until: int = FOREVER,
        backfilled: bool = False,
    ) -> None:
        """Stores a batch with the positions that it reached. Events dated after `until` are left out."""
        if decoded and decoded.kind == "decisions":
            decoded = places.admit_detectors(decoded, self.detectors, self._settings, self.marks, until)
        with (
            self.database.lent(
                **({"incoming": decoded.events, "incoming_rejects": decoded.rejects} if decoded else {})
            ),
            self._change(),
        ):
            if decoded:
                self._store(decoded, now, until, backfilled)
            if positions:
                self._move(source, positions)
        if decoded and self.marks.uncounted[decoded.kind] >= _PASS_EVENTS:
            self.count([decoded.kind] if self._settings.join.by == "id" else None)

    def _store(self, decoded: Decoded, now: int, until: int, backfilled: bool) -> None:
        marks, kind, times = self.marks, decoded.kind, decoded.events["time"]
        marks.batch += 1
        marks.backfilled |= backfilled
        parameters = {
            "source": decoded.source,
            "place": decoded.place,
            "origin": decoded.origin,
            "edition": decoded.edition,
            "batch": marks.batch,
            "until": until,
            "backfilled": backfilled,
        }
        earliest, latest = pc.min_max(times).as_py().values()
        # By entity an incident's age is that of its end, which its time does not bound.
        by_span = (kind, self._settings.join.by) == ("confirmations", "entity")
        cutoff = marks.cutoff if by_span or (earliest or 0) < marks.cutoff else 0
        if cutoff or len(decoded.rejects):
            self.database.run("reject", parameters, kind=kind, cutoff=cutoff, kept=_REJECTS_KEPT)
        [(stored,)] = self.database.run("append", parameters, kind=kind, cutoff=cutoff)
        marks.uncounted[kind] += stored

        events = decoded.events
        if latest and latest > min(now, until):
            events = events.filter(pc.less_equal(times, until))
            latest = pc.max(times.filter(pc.less_equal(times, min(now, until)))).as_py()
        if latest:
            marks.latest = max(marks.latest or 0, latest)
        if kind == "decisions":
            self._note_detectors(events)
        self._note_times(decoded, now, backfilled)

    def _note_times(self, decoded: Decoded, now: int, backfilled: bool) -> None:
        if not len(times := hearing.times_of(decoded.events, self._settings.join.horizon)):
            return
        live = [feed.name for feed in self._settings.feeds if feed.kind == decoded.kind]
        # History shows the habits of the feed that it is the history of.
        hearing.note(self.database, live[0] if backfilled and len(live) == 1 else decoded.source, decoded.kind, times)
        if not backfilled:
            hearing.note_delivery(self.marks, decoded.source, times, now)

    def hear(self, sources: list[str], time: int) -> None:
        """Notes a heartbeat of these sources."""
        kinds = {feed.name: feed.kind for feed in self._settings.feeds}
        with self._change():
            for source in sources:
                hearing.note(self.database, source, kinds[source], np.array([time]))

    def begin_at(self, beginning: int) -> None:
        """Says where the decisions begin, and counts the stored events again."""
        with self._change():
            self.marks.beginning = beginning
            uncount(self.database, self.marks)
        self.database.beginning = beginning
        self.count()

    def remember(self, **marks: Any) -> None:
        with self._change():
            self.marks = replace(self.marks, **marks)

    def _note_detectors(self, decisions: pa.Table) -> None:
        latest = decisions.group_by("detector").aggregate([("time", "max")]).to_pylist()
        if moved := {
            r["detector"]: r["time_max"]
            for r in latest
            if r["time_max"] > self.detectors.get(r["detector"], self.marks.cutoff - 1)
        }:
            self.database.rows("DELETE FROM detectors WHERE list_contains(?, name)", [*moved])
            self.database.rows("INSERT INTO detectors SELECT unnest(?), unnest(?)", [*moved], [*moved.values()])
            self.detectors = self.detectors | moved

    def _move(self, source: str, positions: Positions) -> None:
        self.database.rows("DELETE FROM positions WHERE source = ? AND list_contains(?, part)", source, list(positions))
        if kept := {part: json.dumps(position) for part, position in positions.items() if position is not None}:
            self.database.rows(
                "INSERT INTO positions SELECT ?, unnest(?), unnest(?)", source, [*kept], [*kept.values()]
            )

    def count(self, kinds: list[Kind] | None = None) -> None:
        """Brings the counts up to date with the stored events."""
        due = [kind for kind in kinds or FIELDS if self.marks.uncounted[kind]]
        if not due:
            return
        if self._scoped != self.detectors.keys():
            load_scopes(self.database, self._settings, list(self.detectors))
            self._scoped = set(self.detectors)
        with self._change():
            for _ in counting.passes(self.database, self._settings, self.marks, due):
                places.admit_segments(self.database, self._settings, self.marks, _REJECTS_KEPT)

    def advance(self, clock: int, expire_as_of: int | None = None) -> None:
        """Moves the clock, never back. What is past retention at `expire_as_of` is frozen, and its events go."""
        self.count()
        with self._change():
            self.marks.clock = max(self.marks.clock or 0, clock)
            if expire_as_of is not None:
                self._expire(self._settings.edge(min(expire_as_of, self.marks.clock)))

    def _expire(self, edge: int) -> None:
        marks, settings = self.marks, self._settings
        before = marks.cutoff
        marks.cutoff = max(before, floor(edge - settings.kept_for, marks.grain))
        if floor(marks.cutoff, HOUR) > before:
            longest_window = max(settings.window_lengths.values())
            marks.fine_from = max(marks.fine_from, floor(min(marks.cutoff, edge - longest_window), HOUR))
            margin = settings.join.before + 2 * counting.reach(settings, marks) if settings.join.by == "entity" else 0
            self.database.run("expire", keep_from=floor(marks.cutoff - margin, HOUR), fine_from=marks.fine_from)

    def positions(self, source: str) -> dict[str, Any]:
        rows = self.database.rows("SELECT part, position FROM positions WHERE source = ?", source)
        return {part: json.loads(position) for part, position in rows}

    def tallies(self, spans: list[tuple[int, int]]) -> list[dict[Subject, Tally]]:
        return windows.tallies(self.database, self.marks, spans)

    def extent(self) -> windows.Extent:
        return windows.extent(self.database)

    def reject_totals(self) -> dict[tuple[str, str], int]:
        """By source and reason."""
        return {(source, reason): n for source, reason, n in self.database.rows("FROM reject_totals ORDER BY ALL")}

    def rejects(self) -> list[Reject]:
        """The latest of each source and reason, oldest first."""
        return [
            Reject(*row) for row in self.database.rows("SELECT * EXCLUDE (batch) FROM rejects ORDER BY batch, rowid")
        ]
