"""Reads subjects' counts over time."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from monitor.drift.history import NO_DELAY, Cell, Floats, Rows, Times
from monitor.ledger.database import Database
from monitor.stats.tally import Subject

_WANTED = pa.schema(
    {"number": pa.int32(), **dict.fromkeys(Subject._fields, pa.string()), "start": pa.int64(), "end": pa.int64()}
)


class Days(NamedTuple):
    """The days on which a subject has decisions."""

    first_hours: Times
    decisions: Floats
    rows: Times


def days(database: Database) -> dict[Subject, Days]:
    return {Subject(*row[:3]): Days(*map(np.array, row[3:])) for row in database.run("days")}


def counts(
    database: Database, spans: Mapping[Subject, set[tuple[int, int]]], fine_from: int = 0, unit: int | None = None
) -> dict[Subject, dict[Cell, Rows]]:
    """By hour; or with a `unit`, in periods of that length from `fine_from` on."""
    subjects = list(spans)
    wanted = [(number, *subject, *span) for number, subject in enumerate(subjects) for span in spans[subject]]
    table = pa.Table.from_pylist([dict(zip(_WANTED.names, row, strict=True)) for row in wanted], _WANTED)
    with database.lent(wanted=table):
        rows = database.table("history", NO_DELAY=NO_DELAY, fine_from=fine_from, unit=unit)
    cells = rows.group_by(["number", *Cell._fields], use_threads=False).aggregate([(n, "list") for n in Rows._fields])
    found: dict[Subject, dict[Cell, Rows]] = {subject: {} for subject in subjects}
    for at, key in enumerate(cells.select(["number", *Cell._fields]).to_pylist()):
        columns = (cells[f"{name}_list"][at].values.to_numpy() for name in Rows._fields)
        found[subjects[key.pop("number")]][Cell(**key)] = Rows(*columns)
    return found
