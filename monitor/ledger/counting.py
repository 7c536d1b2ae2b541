"""Keeps the counts equal to the join of all events, while joining only the new ones and their context.

The join is additive, so a pass adds `join(context + new) - join(context)`.
"""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pyarrow as pa

from monitor.config.settings import Settings
from monitor.events import Kind
from monitor.ledger.database import Database, Queryable
from monitor.ledger.format import Marks
from monitor.times import HOUR, MINUTE, floor

# Rows of counts.
_COMPACT_AFTER = 50_000
_MOST_CELLS = 500_000
_MOST_IN_A_PASS = 3_000_000


def reach(settings: Settings, marks: Marks) -> int:
    """How far in time one decision's effect can spread, by entity."""
    return MINUTE + marks.longest + settings.join.collapse + (settings.slots.every if settings.slots else 0)


def keep_from(settings: Settings, marks: Marks) -> int:
    """Where the events begin that the unfrozen counts rest on, apart from those that a later confirmation names."""
    margin = settings.join.before + 2 * reach(settings, marks) if settings.join.by == "entity" else 0
    return floor(marks.cutoff - margin, HOUR)


def passes(database: Database, settings: Settings, marks: Marks, kinds: list[Kind]) -> Iterator[None]:
    """Counts the uncounted events of these kinds, and pauses after each pass. Call it within a transaction."""
    # A pass holds its events in memory. Only a recount leaves more of them than that allows.
    is_large = sum(marks.uncounted[kind] for kind in kinds) > _MOST_IN_A_PASS
    stops = (
        database.run("passes", kinds=kinds, done=marks.counted_through, size=_MOST_IN_A_PASS // 3) if is_large else []
    )
    for through in (*(batch for (batch,) in stops[:-1]), marks.batch):
        _count_through(database, settings, marks, kinds, through)
        yield
    marks.uncounted |= dict.fromkeys(kinds, 0)


def _count_through(database: Database, settings: Settings, marks: Marks, kinds: list[Kind], through: int) -> None:
    batches = {
        kind: (done, max(through, done) if kind in kinds else done) for kind, done in marks.counted_through.items()
    }
    find_changes(database, settings, marks, batches)
    apply_changes(database, marks)
    marks.counted_through = {kind: reached for kind, (_, reached) in batches.items()}


def find_changes(events: Queryable, settings: Settings, marks: Marks, batches: Mapping[str, tuple[int, int]]) -> None:
    """Fills `changes`. By kind, `batches` has the last batch that is counted, and the last one to count now."""
    events.run("split", batches=batches)
    [(earliest, latest, longest)] = events.rows('SELECT min(time), max(time), max("end" - time) FROM new_decisions')
    marks.longest = max(marks.longest, longest or 0)
    if settings.join.by == "id":
        events.run("context_by_id", earliest=earliest, latest=latest)
    else:
        spread = reach(settings, marks)
        [(earliest, latest, length)] = events.run("touched", reach=spread)
        cell = max(int(length or 0) // _MOST_CELLS, MINUTE)
        events.run("context_by_entity", earliest=earliest or 0, latest=latest or 0, cell=cell, reach=spread)

    if events.is_embedded:
        _list_repeated(events)
    history = marks.backfilled and (not events.is_embedded or _has_history_and_live(events))
    change = partial(events.run, "change", grain=marks.grain, history=history, repeated=events.is_embedded)
    change(sign=1)
    if any(events.rows(f"SELECT 1 FROM old_{kind} LIMIT 1") for kind in batches):
        change(sign=-1)


def _has_history_and_live(events: Queryable) -> bool:
    """Only where a pass has decisions of both can one overrule the other, which is costly to find out."""
    return len(events.rows("SELECT backfilled FROM old_decisions UNION SELECT backfilled FROM new_decisions")) > 1


def _list_repeated(events: Queryable) -> None:
    """Finds the decisions that may have copies. A sort here takes a tenth of the time of the join's own grouping."""
    found = np.sort(events.columns(events.rendered("fingerprints"))["fingerprint"])
    events.load("repeated", pa.table({"fingerprint": found[1:][found[1:] == found[:-1]]}))


def apply_changes(database: Database, marks: Marks) -> None:
    [(added,)] = database.run("apply", cutoff=marks.cutoff)
    marks.appended += added


def is_untidy(marks: Marks) -> bool:
    return marks.appended > max(_COMPACT_AFTER, marks.compacted)


def compact(database: Database, marks: Marks) -> None:
    database.run("compact", since=floor(marks.fine_from, HOUR))
    [(marks.compacted,)] = database.rows("SELECT count(*) FROM counts")
    marks.appended = 0
