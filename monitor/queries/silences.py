"""The gaps in a ledger's confirmation feeds, and the hold that an open one puts on the settling."""

from dataclasses import dataclass, field

import numpy as np

from monitor.config.settings import Settings
from monitor.drift.silence import Gap, gaps
from monitor.ledger import hearing
from monitor.ledger.ledger import Ledger
from monitor.times import DAY

# The habits of a feed are those of this long before its latest confirmation.
_HABITS = 90 * DAY


@dataclass(frozen=True)
class Silences:
    # The confirmations are complete up to here: the clock, or where a feed fell silent.
    heard: int
    gaps: list[Gap] = field(default_factory=list)
    # By source, its latest confirmation or heartbeat, to the minute.
    latest: dict[str, int] = field(default_factory=dict)
    # The sources that have been silent for longer than they usually take to deliver.
    stalled: frozenset[str] = frozenset()

    @property
    def is_holding(self) -> bool:
        return any(gap.end is None for gap in self.gaps)


def silences(ledger: Ledger, settings: Settings, clock: int, look_back: int = _HABITS) -> Silences:
    feeds = {feed.name: feed.source for feed in settings.feeds if feed.kind == "confirmations"}
    since = min([clock, *(ledger.marks.newest.get(name, clock) for name in feeds)]) - look_back
    heard = hearing.minutes(ledger.database, "confirmations", since)
    heard = {name: known for name, minutes in heard.items() if len(known := minutes[minutes <= clock])}
    decided = hearing.minutes(ledger.database, "decisions", since).get("", np.zeros(0, np.int64))
    found: list[Gap] = []
    for name, minutes in heard.items():
        limit = feeds[name].max_silence if name in feeds else None
        # One export may follow another, and a live feed a file.
        halfway = (minutes[0] + minutes[-1]) / 2
        is_succeeded = limit is None and any(other[0] > halfway for other in heard.values())
        has_ended = name not in feeds or is_succeeded or minutes[-1] <= ledger.marks.released.get(name, 0)
        found += (gap for gap in gaps(name, minutes, decided, clock, limit) if gap.end or not has_ended)
    open_gaps = [gap for gap in found if gap.end is None]
    stalled = {
        gap.source
        for gap in open_gaps
        if feeds[gap.source].max_silence or clock - gap.start > 1.5 * usual_wait(ledger, settings, gap.source)
    }
    return Silences(
        min([clock, *(gap.start for gap in open_gaps)]),
        found,
        {name: int(minutes[-1]) for name, minutes in heard.items() if name in feeds},
        frozenset(stalled),
    )


def usual_wait(ledger: Ledger, settings: Settings, source: str) -> int:
    """A replay's events are as old as they happen to be."""
    return hearing.usual_wait(ledger.marks, source) if settings.clock == "wall" else 0
