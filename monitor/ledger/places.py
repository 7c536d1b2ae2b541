"""There are only so many places for detectors and for segments, so that an id mapped by mistake cannot fill memory.

The earliest to come take them, and each keeps its place until all its counts are frozen.
"""

from dataclasses import replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from monitor.config.settings import Settings
from monitor.decode.decoder import Decoded
from monitor.decode.reasons import MAX_NAME_LENGTH
from monitor.events import Kind
from monitor.ledger.database import Database
from monitor.ledger.format import Marks
from monitor.times import HOUR, floor

# By measure, the kind of record that it counts.
_KINDS: dict[str, Kind] = {"decision": "decisions", "covered": "confirmations", "volume": "volume"}


def admit_detectors(
    decoded: Decoded, last_seen: dict[str, int], settings: Settings, cutoff: int, until: int
) -> Decoded:
    """The decisions, with those of detectors that find no place among the rejects."""
    events = decoded.events
    if len(last_seen) + len(decoded.last_seen) <= settings.max_detectors:
        return decoded
    placed = [name for name, time in last_seen.items() if time >= cutoff]
    # What is too old, or after the report's time, is left out anyway, and takes no place.
    is_countable = (pc.field("time") >= cutoff) & (pc.field("time") <= until)
    # One that `covers` names has misses with or without decisions. Refused, it would show a recall of 0.
    admitted = pa.array([*placed, *settings.covers], pa.string())
    newcomers = events.filter(is_countable & ~pc.field("detector").isin(admitted))
    queue = newcomers.group_by("detector").aggregate([("time", "min")])
    queue = queue.sort_by([("time_min", "ascending"), ("detector", "ascending")])
    free = max(settings.max_detectors - len(placed), 0)
    is_refused = is_countable & pc.field("detector").isin(queue["detector"][free:].combine_chunks())
    refused = events.filter(is_refused).select(["position", "part", "detector"]).rename_columns({"detector": "value"})
    refused = refused.append_column("problem", pa.repeat("too_many_detectors:detector", len(refused)))
    rejects = pa.concat_tables([decoded.rejects, refused], promote_options="default")
    return replace(decoded, events=events.filter(~is_refused), rejects=rejects)


def prepare(database: Database, settings: Settings, marks: Marks) -> None:
    if settings.segments:
        with database.transaction():
            database.run("places/schema", unfrozen=floor(marks.cutoff, HOUR))


def admit_segments(database: Database, settings: Settings, marks: Marks, rejects_kept: int) -> None:
    """Takes back the latest pass's counts of segments that have no place. Call it within that pass's transaction.

    Only counts by segment go. The events stay whole, so every detector's own figures and the fleet's are untouched.
    """
    if not settings.segments:
        return
    run = partial(database.run, cutoff=marks.cutoff, unfrozen=floor(marks.cutoff, HOUR), longest=MAX_NAME_LENGTH)
    [(refused,)] = run("places/admit", most=settings.max_segments)
    if not refused:
        return
    run("places/take_back")
    for measure, kind in _KINDS.items():
        # Counts do not know their source.
        if source := next((feed.name for feed in settings.feeds if feed.kind == kind), None):
            run("places/reject", {"source": source, "measure": measure, "batch": marks.batch}, kept=rejects_kept)
