"""The daemon's loop: the only writer of the ledger, and the maker of snapshots."""

import logging
import queue
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NoReturn

import pyarrow.compute as pc

from monitor.config.settings import Feed, Settings
from monitor.decode.decoder import Decoder
from monitor.engine import backfill, views
from monitor.engine.desk import Desk
from monitor.engine.intake import Arrival, Intake
from monitor.engine.publisher import Publisher
from monitor.engine.readers import pumps_of, reader_of, workspace_for
from monitor.engine.reading import in_reading_order
from monitor.engine.state import open_ledger
from monitor.engine.status import SourceStatus, Status
from monitor.engine.timekeeper import Timekeeper, wall_clock
from monitor.errors import UserError
from monitor.ledger import hearing
from monitor.ledger.format import InUse, moved_thresholds
from monitor.sources import disk, losses
from monitor.sources.batch import Positions
from monitor.sources.inbox import Inbox

log = logging.getLogger(__name__)

STUCK_SECONDS = 300
_LOOK_FOR_ROOM_SECONDS = 2


class Daemon:
    def __init__(self, settings: Settings, now: Callable[[], int] | None = None, from_now_on: bool = False) -> None:
        """Opens the state. Raises UserError if it cannot be used. `now` is a simulation's clock, and is believed.

        `from_now_on` lets changed thresholds and mappings apply to new records, beside the stored ones.
        """
        if settings.timeless:
            raise UserError("Decisions without times fall in no window. `monitor report` can count them.")
        self.settings, self._from_now_on = settings, from_now_on
        self._ledger = open_ledger(settings)
        self._wall = wall_clock(self._ledger, settings, now)
        self.now = self._wall.now
        self.inbox = Inbox(settings.state / "inbox.sqlite")
        self.workspace = workspace_for(settings)
        self.desk = Desk(self._wake)
        self._stop = threading.Event()
        self._moved = time.monotonic()
        self._publisher = Publisher(self._ledger, settings)
        self._sources = {feed.name: SourceStatus() for feed in settings.feeds}
        try:
            self._resume()
            self._refuse_mixing()
        except UserError:
            self.close()
            raise
        self._ledger.remember(thresholds=self._ledger.marks.thresholds | settings.thresholds)
        # A counter that read 0 for a moment would make every old reject look new.
        self.status = Status(self.now(), self._sources, reject_totals=self._ledger.reject_totals())

    def _refuse_mixing(self) -> None:
        remapped = [name for name, intake in self._intakes.items() if intake.is_remapped]
        moved = moved_thresholds(self.settings, self._ledger.marks.thresholds, self._ledger.detectors)
        if self._from_now_on or not (remapped or moved):
            return
        what = f"The mapping of {remapped[0]}" if remapped else f'The threshold of "{moved[0]}"'
        mend = "give a new `state`" if remapped else "run `monitor recount`"
        raise UserError(
            f"{what} has changed, and the stored events have the old one. If the old one was wrong, {mend}.\n"
            "If it was right until now, start once with --from-now-on."
        )

    def _resume(self) -> None:
        """Makes the readers and the clock, to go on from what the ledger has stored."""
        self._stop_reading = threading.Event()
        self._arrivals: queue.Queue[Arrival | None] = queue.Queue(1)
        self._threads = self._make_threads()
        self._timekeeper = Timekeeper(self._ledger, self.settings, self._wall)

    def _make_threads(self) -> Sequence[threading.Thread]:
        settings = self.settings
        self._intakes = {feed.name: self._intake(feed) for feed in in_reading_order(settings, settings.feeds)}
        self._sources = {name: _with_losses(self._sources[name], at.positions) for name, at in self._intakes.items()}
        now = self._wall.latest_possible
        self._pumps = pumps_of(self._intakes.values(), self._arrivals, self._stop_reading, now, self._shown_at)
        return self._pumps

    def _shown_at(self) -> float | None:
        """Readiness takes more than one round, and so does each move of a clock of events. Those are not put off."""
        if not self.status.ready:
            return None
        return self._publisher.due if self.settings.clock == "wall" else 0

    def _intake(self, feed: Feed) -> Intake:
        reader = reader_of(feed, self.settings, self.inbox, self.now)
        has_rejects = any(name == feed.name for name, _ in self._ledger.reject_totals())
        decoder = Decoder(self.workspace, self.settings, feed)
        return Intake(feed, reader, decoder, self._ledger.positions(feed.name), has_rejects)

    def stop(self) -> None:
        """Safe in a signal handler."""
        self._stop.set()

    @property
    def healthy(self) -> bool:
        """Whether the loop and every reader advance. A source that fails and is retried is no fault of ours."""
        oldest = self._moved if self._stop_reading.is_set() else min(self._last_moves())
        return time.monotonic() - oldest < STUCK_SECONDS

    def _last_moves(self) -> list[float]:
        return [self._moved, *(pump.moved for pump in self._pumps)]

    def run(self) -> None:
        """Blocks until `stop`. What is stored but not yet counted is counted at the next start."""
        while not self._stop.is_set():
            try:
                self._loop()
            except Exception as error:
                if not (reason := disk.lack_of_room(error)):
                    raise
                log.error("Cannot write to %s: %s. Nothing is read until there is room.", self.settings.state, reason)
                self.inbox.refusal = OSError(reason)
                self.status = replace(self.status, is_disk_full=True)
                self._wait_for_room()

    def _wait_for_room(self) -> None:
        """Only the ledger knows whether its last write held, so it is opened afresh, as after a crash."""
        while not self._stop.wait(_LOOK_FOR_ROOM_SECONDS):
            self._note_progress()
            self.desk.answer(_refuse_for_lack_of_room, lambda: None)
            if disk.has_room(self.settings.state) and self._reopen():
                self.inbox.refusal = None
                self.status = replace(self.status, is_disk_full=False)
                log.info("There is room in %s again.", self.settings.state)
                return

    def _reopen(self) -> bool:
        try:
            self._ledger.close()
            self._ledger = open_ledger(self.settings)
        except Exception as error:
            if not (isinstance(error, InUse) or disk.lack_of_room(error)):
                raise
            return False
        self._publisher.go_on_with(self._ledger)
        self._resume()
        return True

    def _loop(self) -> None:
        for thread in self._threads:
            thread.start()
        try:
            while not self._stop.is_set():
                self._note_progress()
                if self.inbox.refusal:
                    raise self.inbox.refusal
                self._take_in()
                backfill.absorb(self._ledger, self.settings, self._note_progress)
                self._publish()
                self.desk.answer(lambda: views.of_state(self._ledger, self.settings), self._publish_afresh)
        finally:
            self._stop_reading.set()
            deadline = time.monotonic() + 3
            for thread in self._threads:
                thread.join(max(deadline - time.monotonic(), 0))

    def _take_in(self) -> None:
        with suppress(queue.Empty):
            left = self._publisher.due - time.monotonic()
            if arrival := self._arrivals.get(timeout=left if 0 < left < 0.25 else 0.25):
                self._store(arrival)

    def _wake(self) -> None:
        with suppress(queue.Full):
            self._arrivals.put_nowait(None)

    def _note_progress(self) -> None:
        self._moved = time.monotonic()

    def close(self) -> None:
        self._ledger.close()
        self.inbox.close()

    def _store(self, arrival: Arrival) -> None:
        name, batch, decoded = arrival.source, arrival.batch, arrival.decoded
        reached = hearing.reached(decoded.events) if decoded and batch.waiting else {}
        decided = pc.max(decoded.events["time"]).as_py() if decoded and decoded.kind == "decisions" else None
        self._timekeeper.note(name, batch, reached, decided)
        if decoded or batch.positions:
            self._ledger.append(name, decoded, batch.positions, self.now())
        if batch.positions:
            self._intakes[name].reader.stored(batch.positions)
        self._publisher.note(name, batch.has_more)
        if losses.SPANS in batch.positions:
            self._publisher.forget()
        self._note_source(arrival, len(decoded.events) + len(decoded.rejects) if decoded else 0)

    def _note_source(self, arrival: Arrival, records: int) -> None:
        name, batch = arrival.source, arrival.batch
        before = self._sources[name]
        after = replace(
            _with_losses(before, batch.positions),
            records=before.records + records,
            lag=before.lag if arrival.failure else batch.lag,
            complete_at=batch.complete_at or before.complete_at,
            failure=arrival.failure,
        )
        self._sources = self._sources | {name: after}

    def _publish_afresh(self) -> None:
        self._publisher.forget()
        self._publish()

    def _publish(self) -> None:
        proposed = self._timekeeper.propose()
        status = replace(self.status, sources=self._sources, skew=self._wall.skew)
        if published := self._publisher.publish(status, proposed, self._timekeeper.caught_up, self._is_ready()):
            self._log_changes(published)
            self.status = published

    def _is_ready(self) -> bool:
        sources = self._sources.values()
        if not all(source.complete_at or source.failure for source in sources):
            return False
        no_clock_to_wait_for = self._ledger.marks.latest is None or any(source.failure for source in sources)
        return no_clock_to_wait_for or self._timekeeper.caught_up is not None

    def _log_changes(self, status: Status) -> None:
        """Of rejects, only the first of each source and reason is logged."""
        new = status.reject_totals.keys() - self.status.reject_totals.keys()
        for reject in status.rejects if new else ():
            if (reject.source, reject.reason) in new:
                new.remove((reject.source, reject.reason))
                log.warning("Rejected %s", reject)
        silent, before = (each.snapshot.silences.stalled if each.snapshot else set() for each in (status, self.status))
        for name in silent - before:
            log.warning("%s is implausibly silent. Nothing settles until it speaks, or `monitor release`.", name)
        if status.ready and not self.status.ready:
            log.info("Ready: each source has been read to its end, or has failed.")


def _refuse_for_lack_of_room() -> NoReturn:
    raise UserError("The daemon's disk is full. It answers again once there is room.")


def _with_losses(status: SourceStatus, positions: Positions) -> SourceStatus:
    return replace(status, lost=positions.get("lost", status.lost), resets=positions.get("resets", status.resets))
