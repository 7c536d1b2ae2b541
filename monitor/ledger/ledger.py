"""The ledger: events, counts and source positions, which change together or not at all."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from monitor.config.settings import Settings
from monitor.decode.decoder import Decoded
from monitor.decode.reasons import Reject
from monitor.drift.history import Times
from monitor.events import FIELDS, Kind
from monitor.ledger import counting, hearing, overturns, places, storing, windows
from monitor.ledger.database import Queryable
from monitor.ledger.format import connect, prepare
from monitor.ledger.recounting import uncount
from monitor.ledger.scopes import load_scopes
from monitor.sources.batch import Positions
from monitor.stats.tally import Subject, Tally
from monitor.times import FOREVER, HOUR, MINUTE, floor

# A pass holds its events in memory, and by id each pass over confirmations scans every stored key.
_PASS_EVENTS = 900_000
# How many runs of a table's row groups one checkpoint may rewrite, to win back the room of deleted rows.
_VACUUM_TASKS = 2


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
        # It lasts until a change, unless that only moves the clock.
        self._extent: windows.Extent | None = None

    def close(self) -> None:
        self.database.connection.close()

    @contextmanager
    def _change(self) -> Iterator[None]:
        before, self._extent = (deepcopy(self.marks), self.detectors), None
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
        may_count: bool = True,
    ) -> None:
        """Stores a batch with the positions that it reached. Events dated after `until` are left out."""
        if decoded and decoded.kind == "decisions":
            decoded = places.admit_detectors(decoded, self.detectors, self._settings, self.marks.cutoff, until)
        with self._change():
            if decoded:
                self._store(decoded, now, until, backfilled)
            if positions:
                self._move(source, positions)
        if may_count and decoded and self.marks.uncounted[decoded.kind] >= _PASS_EVENTS:
            self.count([decoded.kind] if self._settings.join.by == "id" else None)

    def _store(self, decoded: Decoded, now: int, until: int, backfilled: bool) -> None:
        marks, settings, kind, events = self.marks, self._settings, decoded.kind, decoded.events
        marks.batch += 1
        marks.backfilled |= backfilled
        marks.uncounted[kind] += storing.store(
            self.database, settings, decoded, marks.batch, marks.cutoff, until, backfilled
        )
        if latest := hearing.latest(events, min(now, until)):
            marks.latest = max(marks.latest or 0, latest)
        if kind == "decisions":
            self._see(hearing.last_seen(decoded, until))
        if len(times := hearing.times_of(events, settings.join.horizon)):
            self._note_times(decoded.source, kind, times, now, backfilled)

    def _note_times(self, source: str, kind: Kind, times: Times, now: int, backfilled: bool) -> None:
        live = [feed.name for feed in self._settings.feeds if feed.kind == kind]
        # History shows the habits of the feed that it is the history of.
        hearing.note(self.database, live[0] if backfilled and len(live) == 1 else source, kind, times)
        if not backfilled:
            hearing.note_delivery(self.marks, source, times, now)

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

    def _see(self, last_seen: dict[str, int]) -> None:
        if moved := {
            name: time for name, time in last_seen.items() if time > self.detectors.get(name, self.marks.cutoff - 1)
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
        with self.events(), self._change():
            for _ in counting.passes(self.database, self._settings, self.marks, due):
                places.admit_segments(self.database, self._settings, self.marks, storing.REJECTS_KEPT)

    def tidy(self) -> None:
        """Folds corrections into the counts, if there are many. It changes no figure."""
        if counting.is_untidy(self.marks):
            with self._change():
                counting.compact(self.database, self.marks)

    @property
    def is_counted(self) -> bool:
        """Whether `count` leaves the counts whole. Where others do the counting, it may not."""
        return True

    @contextmanager
    def events(self) -> Iterator[Queryable]:
        """Where the stored events can be queried, with the scopes that the join needs."""
        if self._scoped != self.detectors.keys():
            load_scopes(self.database, self._settings, list(self.detectors))
            self._scoped = set(self.detectors)
        yield self.database

    def overturned(self, edge: int, about: int) -> tuple[int, int]:
        return overturns.count(self.database, edge, about)

    def confirmations_in(self, minute: int) -> int:
        query = "SELECT count(*) FROM confirmations WHERE time >= ? AND time < ?"
        return int(self.database.rows(query, minute, minute + MINUTE)[0][0])

    def advance(self, clock: int, expire_as_of: int | None = None) -> None:
        """Moves the clock, never back. What is past retention at `expire_as_of` is frozen, and its events go."""
        self.count()
        if expire_as_of is not None:
            self.database.rows(f"SET max_vacuum_tasks = {_VACUUM_TASKS}")
        extent, fine_from = self._extent, self.marks.fine_from
        with self._change():
            self.marks.clock = max(self.marks.clock or 0, clock)
            if expire_as_of is not None:
                self._expire(self._settings.edge(min(expire_as_of, self.marks.clock)))
        if self.marks.fine_from == fine_from:
            self._extent = extent

    def _expire(self, edge: int) -> None:
        self._freeze(floor(edge - self._settings.kept_for, self.marks.grain), edge)

    def _freeze(self, cutoff: int, edge: int) -> None:
        marks, settings = self.marks, self._settings
        before, marks.cutoff = marks.cutoff, max(marks.cutoff, cutoff)
        if floor(marks.cutoff, HOUR) > before:
            longest_window = max(settings.window_lengths.values())
            marks.fine_from = max(marks.fine_from, floor(min(marks.cutoff, edge - longest_window), HOUR))
            self.database.run("expire", keep_from=counting.keep_from(settings, marks), fine_from=marks.fine_from)

    def positions(self, source: str) -> dict[str, Any]:
        rows = self.database.rows("SELECT part, position FROM positions WHERE source = ?", source)
        return {part: json.loads(position) for part, position in rows}

    def tallies(self, spans: list[tuple[int, int]]) -> list[dict[Subject, Tally]]:
        return windows.tallies(self.database, self.marks, spans)

    def extent(self) -> windows.Extent:
        self._extent = self._extent or windows.extent(self.database)
        return self._extent

    def reject_totals(self) -> dict[tuple[str, str], int]:
        return storing.reject_totals(self.database)

    def rejects(self) -> list[Reject]:
        return storing.rejects(self.database)
