"""Puts one decoded batch into a database's tables of events and rejects."""

import pyarrow.compute as pc

from monitor.config.settings import Settings
from monitor.decode.decoder import Decoded
from monitor.decode.reasons import Reject
from monitor.events import Kind
from monitor.ledger.database import Database

REJECTS_KEPT = 100


def is_aged_by_span(kind: Kind, settings: Settings) -> bool:
    """By entity an incident's age is that of its end, which its time does not bound."""
    return (kind, settings.join.by) == ("confirmations", "entity")


def store(
    database: Database, settings: Settings, decoded: Decoded, batch: int, cutoff: int, until: int, backfilled: bool
) -> int:
    """Gives the number of events stored. Those before `cutoff` are rejected, and those after `until` left out."""
    parameters = {
        "source": decoded.source,
        "place": decoded.place,
        "origin": decoded.origin,
        "edition": decoded.edition,
        "batch": batch,
        "until": until,
        "backfilled": backfilled,
    }
    if not is_aged_by_span(decoded.kind, settings) and (pc.min(decoded.events["time"]).as_py() or 0) >= cutoff:
        cutoff = 0
    with database.lent(incoming=decoded.events):
        if cutoff or len(decoded.rejects):
            with database.lent(incoming_rejects=decoded.rejects):
                database.run("reject", parameters, kind=decoded.kind, cutoff=cutoff, kept=REJECTS_KEPT)
        [(stored,)] = database.run("append", parameters, kind=decoded.kind, cutoff=cutoff)
    return int(stored)


def reject_totals(database: Database) -> dict[tuple[str, str], int]:
    """By source and reason."""
    return {(source, reason): n for source, reason, n in database.rows("FROM reject_totals ORDER BY ALL")}


def rejects(database: Database) -> list[Reject]:
    """The latest of each source and reason, oldest first."""
    return [Reject(*row) for row in database.rows("SELECT * EXCLUDE (batch) FROM rejects ORDER BY batch, rowid")]
