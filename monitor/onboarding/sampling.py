"""The first records of a source."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, replace

from monitor import times
from monitor.config.kafka import Kafka
from monitor.config.source import Source
from monitor.sources.batch import Batch, Raw
from monitor.sources.files import read_once


@dataclass(frozen=True)
class Sample:
    batches: list[Raw]
    # Whether this is all that the source has.
    complete: bool

    @property
    def size(self) -> int:
        return sum(len(raw.records) for raw in self.batches)


def take(source: Source, kafka: Kafka, expected: set[str], limit: int) -> Sample:
    """It leaves no trace in Kafka. Raises UserError if the source cannot be read."""
    batches, room = [], limit
    with closing(_read(source, kafka, expected)) as reading:
        for batch in reading:
            if batch.raw and len(batch.raw.records):
                batches.append(replace(batch.raw, records=batch.raw.records[:room]))
                room -= len(batch.raw.records)
            if room <= 0:
                return Sample(batches, complete=False)
    return Sample(batches, complete=True)


def _read(source: Source, kafka: Kafka, expected: set[str]) -> Generator[Batch, None, None]:
    if source.file:
        yield from read_once(source.file, source, expected)
    elif source.kafka:
        from monitor.sources.kafka import KafkaTopic

        topic = KafkaTopic(source.kafka, source, kafka.model_copy(update={"group": None}), expected, times.now)
        try:
            yield from topic.read({})
        finally:
            topic.reset()
