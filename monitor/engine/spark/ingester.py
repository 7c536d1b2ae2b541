"""Reads and decodes sources, and appends them to the table. It keeps nothing: the table says where to go on."""

import logging
import queue
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

from monitor import times
from monitor.cluster.progress import Progress
from monitor.cluster.staging import Staging
from monitor.cluster.table import Misfit, Table
from monitor.config.settings import Settings
from monitor.decode.decoder import Decoder
from monitor.engine.intake import Arrival, Intake
from monitor.engine.pump import Pump
from monitor.engine.readers import pumps_of, reader_of, workspace_for
from monitor.engine.spark.fit import check_fit, remapped
from monitor.engine.spark.lease import check_lease, renewed_lease
from monitor.engine.spark.moves import Moves, Superseded
from monitor.sources.inbox import Inbox

log = logging.getLogger(__name__)

# By source, the partitions to read. None is the whole of a source that has none.
Shares = Mapping[str, frozenset[int] | None]

_RETRY_SECONDS = 2


class Ingester:
    def __init__(
        self,
        settings: Settings,
        from_now_on: bool,
        stop: threading.Event,
        inbox: Inbox | None = None,
        now: Callable[[], int] = times.now,
    ) -> None:
        """Only one that reads files or posts has an `inbox`. Raises UserError if the storage cannot be used."""
        assert settings.spark
        self._settings, self._stop, self._inbox, self._now = settings, stop, inbox, now
        self._spark = settings.spark
        self._table, self._workspace, self._staging = Table(settings), workspace_for(settings), Staging(settings)
        # The sources whose stored settings it may overrule, until it finds its own in their place.
        self._overruling = {feed.name for feed in settings.feeds if from_now_on}
        self._pumps: list[Pump] = []
        self._moved = time.monotonic()
        # By source, its latest arrival without the events.
        self.latest: dict[str, Arrival] = {}
        self.failure: str | None = None

    @property
    def moved(self) -> float:
        return min([self._moved, *(pump.moved for pump in self._pumps)])

    def check(self) -> None:
        """Raises Misfit if nothing may be added to what the table shows."""
        check_fit(self._settings, self._table, self._overruling)
        if self._inbox:
            check_lease(self._table.progress, self._inbox.name, times.now())

    def run(self, shares: Callable[[], Shares], on_stored: Callable[[Progress], None] = lambda _: None) -> None:
        """Blocks until stopped. Raises Misfit."""
        while not self._stop.is_set():
            try:
                self._read(shares, on_stored)
            except Superseded:
                log.info("Another daemon came first. Going on from what it stored.")
            except Misfit:
                raise
            except Exception as error:
                if str(error) != self.failure:
                    log.error("Nothing can be stored at present. %s", error)
                    log.debug("The failure in detail", exc_info=True)
                self.failure, self._moved = str(error), time.monotonic()
                self._stop.wait(_RETRY_SECONDS)

    def _intakes(self, shares: Shares) -> dict[str, Intake]:
        settings, progress = self._settings, self._table.refresh()
        self.check()
        return {
            feed.name: Intake(
                feed,
                reader_of(feed, settings, self._inbox, self._now, shares[feed.name]),
                Decoder(self._workspace, settings, feed),
                progress.positions.get(feed.name, {}),
            )
            for feed in settings.feeds
            if feed.name in shares
        }

    def _read(self, shares: Callable[[], Shares], on_stored: Callable[[Progress], None]) -> None:
        """Until the shares change."""
        ours, ended = shares(), threading.Event()
        intakes, arrivals = self._intakes(ours), queue.Queue[Arrival | None](1)
        moves = {name: Moves(self._table.progress.positions.get(name, {}), ours[name]) for name in intakes}
        complete_at: dict[str, int] = {}
        self._staging.clear()
        self._pumps, due = pumps_of(intakes.values(), arrivals, ended, self._now), 0.0
        on_stored(self._table.progress)
        for pump in self._pumps:
            pump.start()
        try:
            while not ended.is_set():
                self._moved = time.monotonic()
                with suppress(queue.Empty):
                    if arrival := arrivals.get(timeout=0.25):
                        self._stage(arrival, moves[arrival.source], complete_at, ours[arrival.source] is None)
                if self._stop.is_set() or shares() != ours:
                    ended.set()
                is_due = ended.is_set() or self._staging.is_full or time.monotonic() >= due
                if is_due and (complete_at or any(each.changes for each in moves.values())):
                    due = time.monotonic() + self._spark.append_every / times.SECOND
                    self._append(intakes, moves, complete_at)
                    on_stored(self._table.progress)
        finally:
            ended.set()
            for pump in self._pumps:
                pump.join(3)
            self._pumps = []

    def _stage(self, arrival: Arrival, moves: Moves, complete_at: dict[str, int], is_whole: bool) -> None:
        if arrival.decoded:
            self._staging.add(arrival.decoded, self._table.progress, self._now())
        moves.changes |= arrival.batch.positions
        if is_whole and arrival.batch.complete_at:
            complete_at[arrival.source] = arrival.batch.complete_at
        self.latest = self.latest | {arrival.source: replace(arrival, decoded=None)}

    def _append(self, intakes: dict[str, Intake], moves: dict[str, Moves], complete_at: dict[str, int]) -> None:
        def moved(progress: Progress) -> Progress:
            self.check()
            if self._staging.is_stale(progress):
                raise Superseded
            positions = {name: each.onto(progress.positions.get(name, {})) for name, each in moves.items()}
            if self._inbox:
                positions |= renewed_lease(self._spark, self._inbox.name, times.now())
            return progress.changed(
                positions=progress.positions | positions,
                complete_at=progress.complete_at | complete_at,
                thresholds=progress.thresholds | self._settings.thresholds,
            )

        self._table.amend(moved, self._staging)
        for reject in self._staging.first_rejects(self._table.progress):
            log.warning("Rejected %s", reject)
        self._staging.clear()
        complete_at.clear()
        self._overruling &= remapped(self._settings, self._table)
        for name, each in moves.items():
            intakes[name].reader.stored(each.changes)
            each.stored()
        if self.failure:
            log.info("Events can be stored again.")
        self.failure = None
