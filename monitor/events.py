"""The canonical records that every source maps its own fields onto."""

from enum import IntEnum
from typing import Literal

from monitor.times import DAY

Kind = Literal["decisions", "confirmations", "volume"]

# A record without `end` may give `duration` instead, or say that it is still `open`.
_SPAN = ("end", "duration", "open")
FIELDS: dict[Kind, tuple[str, ...]] = {
    "decisions": ("time", "id", "entity", "detector", "alert", "score", "weight", "amount", "observable", *_SPAN),
    "confirmations": ("time", "id", "entity", "incident", "withdrawn", "start", "amount", "heartbeat", *_SPAN),
    "volume": ("time", "count", "entity"),
}  # fmt: skip

# Producers use these names for other things, such as a call's duration, so they are read only when mapped.
MAPPED_ONLY = ("duration", "open", "withdrawn")
# The time of a record from a file that has none.
TIMELESS = 0

DEFAULT_DETECTOR = "default"
LONGEST_SPAN = 366 * DAY
# Joins a segment's values into one text. Decoding keeps it out of the values.
SEGMENT_SEPARATOR = "\x1f"


class Verdict(IntEnum):
    """The values of `incident`. The greater one wins a tie."""

    UNKNOWN = 0
    FALSE = 1
    IGNORE = 2
    TRUE = 3


def column_of(field: str) -> str:
    """The column that holds a segment or covered field. The prefix keeps users' names apart from ours."""
    return field if field == "entity" else f"x_{field}"
