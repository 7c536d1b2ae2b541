"""The wall clock, as far as it can be believed.

A jump shows against the time since the machine started, which nobody sets, and which goes on in a suspend.
"""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from monitor.times import DAY, HOUR, MINUTE, format_duration

log = logging.getLogger(__name__)

# A smaller step is an ordinary correction.
TOLERANCE = MINUTE
_BELIEVED_AFTER = HOUR
_PROVEN_AFTER = DAY


def uptime() -> int:
    return time.clock_gettime_ns(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)) // 1_000


def boot_id() -> str | None:
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return None


class WallClock:
    """Goes on at its own pace through a jump, until the jump is undone or borne out. Safe in any thread."""

    def __init__(
        self, system: Callable[[], int], uptime: Callable[[], int], boot: str | None, saved: Mapping[str, Any]
    ) -> None:
        self._system, self._uptime, self._boot = system, uptime, boot
        self._lock = threading.Lock()
        # How far the system's clock is ahead of this one.
        self.skew = 0
        # The machine booted into the past, so we went on from the stored time.
        self._is_guessing = False
        elapsed = uptime()
        # Two times, each less the uptime: the one that we go by, and the one that has surely come.
        self._believed = self._proven = system() - elapsed
        # A container may share the machine's boot, and count its own uptime.
        if boot and saved.get("boot") == boot and elapsed + saved["proven"] >= saved["time"]:
            self._believed, self._proven = saved["believed"], saved["proven"]
        elif saved:
            # Nothing says how long the machine was off.
            self._proven = saved["time"] - elapsed
            self._is_guessing = self._believed < self._proven - TOLERANCE
            self._believed = self._proven if self._is_guessing else self._believed
        self._highest_proven = self._proven
        # The uptimes at which a jump was seen or last shown false, and at which we last leapt.
        self._judged_at = self._leapt_at = elapsed

    def now(self) -> int:
        with self._lock:
            elapsed, system = self._uptime(), self._system()
            skew = system - elapsed - self._believed
            is_possible = system - elapsed >= self._proven - TOLERANCE
            # A clock that comes back, or that was wrong from the boot on and is set, needs no proof.
            is_mended = skew < 0 or self._is_guessing
            has_lasted = self.skew and elapsed - self._judged_at > _BELIEVED_AFTER
            if abs(skew) <= TOLERANCE or (is_possible and (is_mended or has_lasted)):
                self._believe(skew, elapsed)
            else:
                if not self.skew:
                    log.error("The system's clock is %s. The daemon keeps its own time.", _described(skew))
                    self._judged_at = elapsed
                self.skew = skew
            return elapsed + self._believed

    def proven(self) -> int:
        """What cannot be undone, such as expiry, goes by this time. It lacks the leaps that may yet prove false."""
        return self._uptime() + self._proven

    def latest_possible(self) -> int:
        """Only what is in the future by every clock may be rejected for that, and a step back may be false as well."""
        return max(self.now() + max(self.skew, 0), self._uptime() + self._highest_proven)

    def witness(self, decided: int) -> None:
        """Takes the time of a decision that has just come. It tells what the detector's own clock says."""
        self.now()
        with self._lock:
            elapsed = self._uptime()
            ahead, near = decided - elapsed - self._believed, abs(self.skew) / 4
            if abs(ahead - self.skew) < near:
                self._believe(self.skew, elapsed)
            elif abs(ahead) < near:
                self._judged_at = elapsed
            elif elapsed - self._leapt_at > _PROVEN_AFTER and ahead > (self._proven - self._believed) / 2:
                self._proven = self._believed

    def saved(self) -> dict[str, Any]:
        with self._lock:
            return {"boot": self._boot, "believed": self._believed, "proven": self._proven, "time": self.proven()}

    def _believe(self, skew: int, elapsed: int) -> None:
        self._believed += skew
        self._highest_proven = max(self._highest_proven, self._proven)
        if abs(skew) > TOLERANCE:
            log.warning("The system's clock is %s, and seems right. The daemon follows it.", _described(skew))
            self._leapt_at = elapsed
        elif self.skew:
            log.info("The system's clock is right again.")
        if self._believed <= self._proven + TOLERANCE:
            self._proven = self._believed
        self.skew, self._is_guessing = 0, False


def _described(skew: int) -> str:
    return f"{format_duration(abs(skew))} {'ahead' if skew > 0 else 'behind'} after a jump"
