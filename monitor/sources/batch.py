"""What a source hands over, and what every source can do."""

import secrets
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

# By part (a partition, a file): how far it has been read, as JSON. None forgets the part.
Positions = Mapping[str, Any]

MAX_RECORD_BYTES = 2**20


def new_origin() -> int:
    return secrets.randbits(63)


def bytes_of(texts: pa.StringArray) -> tuple[memoryview, NDArray[np.int32]]:
    """The texts end to end, without a copy, and the bounds between them."""
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    return memoryview(data)[bounds[0] : bounds[-1]], bounds - bounds[0]


@dataclass(frozen=True)
class Raw:
    """Records as they came.

    Every table has `position` (a line, an offset) and either JSON in `text`, or `c0`, `c1`... under `header`.
    It may have `part` (a partition, a request), `received` (a time), `mark` (what identifies a record
    apart from its content), `fault` (why it cannot be read), and `$key` and `$header.NAME` from Kafka.
    """

    records: pa.Table
    place: str
    # Names this reading of the input. Equal records are separate events only within one reading.
    origin: int
    header: tuple[str, ...] | None = None
    delimiter: str | None = None
    # Some bytes were not valid text, and stand as U+FFFD.
    damaged: bool = False
    # When the file was seen to be replaced, or 0. Among confirmations without a time, the latest edition stands.
    edition: int = 0


@dataclass(frozen=True)
class Batch:
    raw: Raw | None = None
    positions: Positions = field(default_factory=dict)
    # Set on the batch that ends a round: everything that was there at this wall time has been handed over.
    complete_at: int | None = None
    # The partitions that are not yet read to their end. Where this is empty, an unfinished round holds the clock.
    waiting: frozenset[int] = frozenset()
    # Records for Kafka, bytes for files.
    lag: int = 0
    # Whether more is waiting, and follows in this round.
    has_more: bool = False
    # The partitions in which records before this batch are gone unread, or may be.
    lost: frozenset[int] = frozenset()


class Reader(Protocol):
    def read(self, positions: Positions) -> Iterator[Batch]:
        """One round: all that is there now, after `positions`. May block, and may raise anything."""

    def stored(self, positions: Positions) -> None:
        """Called from another thread once these positions are durable. Must not block for long."""

    def reset(self) -> None:
        """Let go of connections. The next round starts afresh from its positions."""
