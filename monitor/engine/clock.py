"""The clock: the event time up to which every source has been read."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal


@dataclass
class Progress:
    """What the ledger has of one source."""

    # Everything that the source had at this wall time is in the ledger.
    complete_at: int | None = None
    behind: bool = True
    waiting: frozenset[int] = frozenset()
    # By partition, the earliest event time of its latest batch.
    reached: dict[int, int] = field(default_factory=dict)


class Clock:
    def __init__(self, mode: Literal["wall", "events"], sources: Iterable[str]) -> None:
        self._mode = mode
        self._sources = {name: Progress() for name in sources}
        # The latest event time as it stood at a wall time, until every source has been read past that wall time.
        self._proposal: tuple[int, int] | None = None
        # The clock time at which every source was last read to its end. Only this lets anything expire,
        # because a source that is still being read may not be in time order.
        self.caught_up: int | None = None

    def read(self, source: str, complete_at: int | None, waiting: frozenset[int], reached: dict[int, int]) -> None:
        progress = self._sources[source]
        progress.behind, progress.waiting = complete_at is None, waiting
        progress.complete_at = progress.complete_at if complete_at is None else complete_at
        progress.reached |= reached

    def time(self, latest: int | None, now: int) -> int | None:
        """None while it is held before its first value. It may be below an earlier result."""
        completions = [progress.complete_at for progress in self._sources.values()]
        complete = None if None in completions else min(at for at in completions if at is not None)
        if self._mode == "wall":
            self.caught_up = complete
        elif complete is not None:
            if self._proposal and complete >= self._proposal[0]:
                self.caught_up, self._proposal = self._proposal[1], None
            if latest is not None and (not self._proposal or self._proposal[0] > now):
                self._proposal = (now, latest)
        behind = [progress for progress in self._sources.values() if progress.behind]
        if not behind or latest is None:
            return self.caught_up
        bounds = [latest, *(p.complete_at for p in self._sources.values() if p.complete_at and not p.behind)]
        for progress in behind:
            if not progress.waiting or not progress.waiting <= progress.reached.keys():
                return self.caught_up
            bounds += [progress.reached[partition] for partition in progress.waiting]
        return max(min(bounds), self.caught_up or 0)
