"""When each source had something to say, and how long that took to reach us."""

import statistics
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monitor.decode.decoder import Decoded
from monitor.drift.history import Times
from monitor.events import FIELDS, TIMELESS, Kind
from monitor.ledger.database import Database
from monitor.ledger.format import Marks
from monitor.times import DAY, HOUR, MINUTE

_DAYS_KEPT = 28


def times_of(events: pa.Table, horizon: int) -> Times:
    times = events["time"].to_numpy()
    # A confirmation that does not say when it came was due a horizon after its start.
    due = times + horizon * ~events["timed"].to_numpy() if "timed" in events.column_names else times
    is_dated = times != TIMELESS
    return due if is_dated.all() else np.compress(is_dated, due)


def latest(events: pa.Table, now: int) -> int | None:
    """The latest time that is not in the future."""
    times = events["time"]
    found: int | None = pc.max(times).as_py()
    return pc.max(times.filter(pc.less_equal(times, now))).as_py() if found and found > now else found


def last_seen(decisions: Decoded, until: int) -> dict[str, int]:
    """By detector, its latest time up to `until`."""
    if max(decisions.last_seen.values(), default=0) > until:
        decisions = replace(decisions, events=decisions.events.filter(pc.field("time") <= until))
    return decisions.last_seen


def reached(events: pa.Table) -> dict[int, int]:
    """By partition, the earliest time."""
    earliest = events.group_by("part").aggregate([("time", "min")])
    return {
        part or 0: time for part, time in zip(*earliest.select(["part", "time_min"]).to_pydict().values(), strict=True)
    }


def note(database: Database, source: str, kind: Kind, times: Times) -> None:
    hours, minutes = np.divmod(pa.array(times // MINUTE).unique().to_numpy(), 60)
    distinct, places = np.unique(hours, return_inverse=True)
    masks = np.zeros(len(distinct), np.int64)
    np.bitwise_or.at(masks, places, 1 << minutes)
    database.rows(
        "INSERT INTO heard SELECT ?, ?, unnest(?), unnest(?)", source, kind, (distinct * HOUR).tolist(), masks.tolist()
    )


def note_delivery(marks: Marks, source: str, times: Times, now: int) -> None:
    """Keeps, for each recent day, the longest wait for one of the source's new events."""
    before = marks.newest.get(source)
    new = times[(times > (before or 0)) & (times <= now)]
    if len(new):
        marks.newest[source] = int(new.max())
    if len(new) and before:
        waits, today = marks.waits.get(source, {}), str(now // DAY)
        waits[today] = max(waits.get(today, 0), now - int(new.min()))
        marks.waits[source] = dict(list(waits.items())[-_DAYS_KEPT:])


def usual_wait(marks: Marks, source: str) -> int:
    """Such as a day, for a nightly export. One outage makes no habit."""
    waits = list(marks.waits.get(source, {}).values())
    return statistics.median_low(waits) if len(waits) > 1 else 0


def minutes(database: Database, since: int, until: int) -> dict[Kind, dict[str, Times]]:
    """By kind and source, in order. Decisions come as one source, named by the empty text."""
    found: dict[Kind, dict[str, Times]] = {kind: {} for kind in FIELDS}
    for kind, source, hours, masks in database.run("minutes", {"since": since}):
        hour, minute = np.nonzero(np.array(masks)[:, np.newaxis] >> np.arange(60) & 1)
        heard = np.array(hours)[hour] + minute * MINUTE
        if len(known := heard[heard <= until]):
            found[kind][source] = known
    return found
