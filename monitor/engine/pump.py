"""Threads that read and decode sources, so that a slow or hung one stops nothing else."""

import logging
import queue
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from monitor.config.settings import Feed
from monitor.decode.decoder import Decoded, Decoder
from monitor.errors import UserError
from monitor.sources.batch import Batch, Reader

log = logging.getLogger(__name__)

# Seconds from one round to the next. After a round that brought records, waiting longer makes fuller batches.
_IDLE_ROUND = 0.25
_BUSY_ROUND = 0.5
_RETRY = 2


@dataclass(frozen=True)
class Arrival:
    source: str
    batch: Batch
    decoded: Decoded | None = None
    # Why the source cannot be read at present.
    failure: str | None = None


@dataclass
class Intake:
    """One source, with how far it has been handed to the engine."""

    feed: Feed
    reader: Reader
    decoder: Decoder
    positions: dict[str, Any]
    failure: str | None = None
    retry_at: float = 0

    def round(self, now: Callable[[], int]) -> Iterator[Arrival]:
        name = self.feed.name
        if time.monotonic() < self.retry_at:
            return
        try:
            for batch in self.reader.read(dict(self.positions)):
                decoded = self.decoder.decode(batch.raw, now()) if batch.raw and len(batch.raw.records) else None
                moved = {**self.positions, **batch.positions}
                self.positions = {part: position for part, position in moved.items() if position is not None}
                batch = replace(batch, raw=None)  # Frees the bytes while it waits in the queue.
                yield Arrival(name, batch, decoded)
        except Exception as error:
            failure = str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
            if failure != self.failure:
                log.error("%s cannot be read, and holds the clock until it can. %s", name, failure)
                log.debug("The failure in detail", exc_info=True)
            self.failure, self.retry_at = failure, time.monotonic() + _RETRY
            yield Arrival(name, Batch(), failure=failure)
            self.reader.reset()
        else:
            if self.failure:
                log.info("%s can be read again.", name)
            self.failure = None


class Pump(threading.Thread):
    def __init__(
        self,
        intakes: list[Intake],
        arrivals: queue.Queue[Arrival],
        stop: threading.Event,
        now: Callable[[], int],
    ) -> None:
        super().__init__(name=f"read {intakes[0].feed.name}", daemon=True)
        self._intakes = intakes
        self._arrivals = arrivals
        self._stopping = stop
        self._now = now
        # When it last came back from a call that could hang.
        self.moved = time.monotonic()

    def run(self) -> None:
        while not self._stopping.is_set():
            began, pause = time.monotonic(), _IDLE_ROUND
            for intake in self._intakes:
                for arrival in intake.round(self._now):
                    pause = _BUSY_ROUND if arrival.decoded else pause
                    if not self._hand_over(arrival):
                        break
                    del arrival
            self.moved = time.monotonic()
            self._stopping.wait(began + pause - self.moved)
        for intake in self._intakes:
            intake.reader.reset()

    def _hand_over(self, arrival: Arrival) -> bool:
        while not self._stopping.is_set():
            self.moved = time.monotonic()
            try:
                self._arrivals.put(arrival, timeout=0.2)
            except queue.Full:
                continue
            return True
        return False
