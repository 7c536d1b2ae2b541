"""Threads that read and decode sources, so that a slow or hung one stops nothing else."""

import queue
import threading
import time
from collections.abc import Callable

from monitor.engine.intake import Arrival, Intake

# Seconds from one round to the next. After a round that brought records, waiting longer makes fuller batches.
_IDLE_ROUND = 0.25
_BUSY_ROUND = 1.0
# Sources that have brought nothing for this many seconds are looked at as often as busy ones, and then half as often.
_QUIET_AFTER, _ASLEEP_AFTER = 5, 15
# Storing fewer records costs as much as storing this many. So a trickle is read only just before it can be shown.
_TRICKLE_RECORDS = 5000
_SPARE_SECONDS = 0.15


class Pump(threading.Thread):
    def __init__(
        self,
        intakes: list[Intake],
        arrivals: queue.Queue[Arrival | None],
        stop: threading.Event,
        now: Callable[[], int],
        shown_at: Callable[[], float | None],
    ) -> None:
        """`shown_at` gives the monotonic time before which nothing would be shown, or None while all is awaited."""
        super().__init__(name=f"read {intakes[0].feed.name}", daemon=True)
        self._intakes = intakes
        self._arrivals = arrivals
        self._stopping = stop
        self._now = now
        self._shown_at = shown_at
        # When it last came back from a call that could hang.
        self.moved = time.monotonic()

    def run(self) -> None:
        heard, lead = time.monotonic(), _SPARE_SECONDS
        while not self._stopping.is_set():
            began, records = time.monotonic(), 0
            quiet = began - heard
            pause = _IDLE_ROUND if quiet < _QUIET_AFTER else _BUSY_ROUND * (1 if quiet < _ASLEEP_AFTER else 2)
            for intake in self._intakes:
                for arrival in intake.round(self._now):
                    if arrival.decoded:
                        heard, pause = time.monotonic(), _BUSY_ROUND
                        records += len(arrival.decoded.events)
                    if not self._hand_over(arrival):
                        break
                    del arrival
            self.moved = time.monotonic()
            if self._shown_at() is None:
                heard, pause = self.moved, _IDLE_ROUND
            lead = self.moved - began + _SPARE_SECONDS if records else lead
            self._stopping.wait(began + pause - self.moved)
            if records < _TRICKLE_RECORDS:
                self._wait_for_showing(lead)
        for intake in self._intakes:
            intake.reader.reset()

    def _wait_for_showing(self, lead: float) -> None:
        # That time may be brought forward meanwhile.
        while (left := (self._shown_at() or 0) - lead - time.monotonic()) > 0:
            if self._stopping.wait(min(left, _BUSY_ROUND)):
                return

    def _hand_over(self, arrival: Arrival) -> bool:
        while not self._stopping.is_set():
            self.moved = time.monotonic()
            try:
                self._arrivals.put(arrival, timeout=0.2)
            except queue.Full:
                continue
            return True
        return False
