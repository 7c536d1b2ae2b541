"""One Kafka topic: every partition, from the positions that the ledger holds."""

import logging
import time
from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition

from monitor.config.kafka import Kafka
from monitor.errors import UserError
from monitor.sources.batch import Batch, Positions, Raw, new_origin
from monitor.sources.json_records import as_text

log = logging.getLogger(__name__)

_TIMEOUT_MS = 10_000
_BATCH_RECORDS = 200_000
_BATCH_BYTES = 32 * 2**20
_BATCH_SECONDS = 2
_STALLED_SECONDS = 30


def client_settings(kafka: Kafka) -> dict[str, Any]:
    return {
        "bootstrap_servers": kafka.brokers,
        "client_id": "detector-monitor",
        "bootstrap_timeout_ms": _TIMEOUT_MS,
    }


class KafkaTopic:
    def __init__(self, topic: str, kafka: Kafka, expected: set[str], now: Callable[[], int]) -> None:
        self._topic = topic
        self._kafka = kafka
        self._headers = [path.removeprefix("$header.") for path in expected if path.startswith("$header.")]
        self._wants_key = "$key" in expected
        self._now = now
        self._consumer: Any = None
        self._stored: dict[str, int] = {}
        self._committed: dict[str, int] = {}

    def read(self, positions: Positions) -> Iterator[Batch]:
        began = self._now()
        partitions = self._assign(positions)
        # Under read_committed this is the last stable offset, which `highwater` is not.
        ends = self._consumer.end_offsets(partitions, _TIMEOUT_MS)
        reached = dict(positions)
        while True:
            self._commit_for_lag_tools()
            tables, damaged = self._poll(ends)
            # Transactions and compaction leave gaps, so the consumer's position counts, not the last offset.
            offsets = {partition: self._position(partition) for partition in partitions}
            moved = {str(p.partition): at for p, at in offsets.items() if reached.get(str(p.partition)) != at}
            reached |= moved
            waiting = frozenset(p.partition for p in partitions if offsets[p] < ends[p])
            yield Batch(
                Raw(pa.concat_tables(tables), self._topic, new_origin(), damaged=damaged) if tables else None,
                moved,
                complete_at=None if waiting else began,
                waiting=waiting,
                lag=sum(max(ends[p] - offsets[p], 0) for p in partitions),
            )
            if not waiting:
                return

    def _assign(self, positions: Positions) -> list[Any]:
        if self._consumer is None:
            self._consumer = KafkaConsumer(
                **client_settings(self._kafka),
                group_id=self._kafka.group,
                enable_auto_commit=False,
                auto_offset_reset="earliest",
                isolation_level="read_committed",
                allow_auto_create_topics=False,
                metadata_max_age_ms=10_000,
                max_partition_fetch_bytes=4 * 2**20,
                fetch_max_bytes=16 * 2**20,
                fetch_max_wait_ms=100,
                metrics_enabled=False,
            )
        numbers = sorted(self._consumer.partitions_for_topic(self._topic))
        if not numbers:
            raise UserError(f'Kafka has no topic "{self._topic}", or does not let us see it.')
        partitions = [TopicPartition(self._topic, number) for number in numbers]
        if set(partitions) != self._consumer.assignment():
            self._consumer.assign(partitions)
            firsts = self._consumer.beginning_offsets(partitions, _TIMEOUT_MS)
            ends = self._consumer.end_offsets(partitions, _TIMEOUT_MS)
            for partition in partitions:
                offset = positions.get(str(partition.partition), firsts[partition])
                if not firsts[partition] <= offset <= ends[partition]:
                    log.warning(
                        "%s[%d] no longer has offset %d: records expired, or the topic was made anew. "
                        "Reading on from %d.",
                        *(self._topic, partition.partition, offset, firsts[partition]),
                    )
                    offset = firsts[partition]
                self._consumer.seek(partition, offset)
        return partitions

    def _position(self, partition: Any) -> int:
        offset = self._consumer.position(partition, _TIMEOUT_MS)
        if offset is None:
            raise UserError(f"{self._topic}[{partition.partition}]: the broker does not say where we are.")
        return int(offset)

    def _poll(self, ends: dict[Any, int]) -> tuple[list[pa.Table], bool]:
        """Records until the ends are reached, or there are enough for a batch."""
        tables: list[pa.Table] = []
        count, size, damaged, started = 0, 0, False, time.monotonic()
        while count < _BATCH_RECORDS and size < _BATCH_BYTES:
            if all(self._position(partition) >= end for partition, end in ends.items()):
                break
            waited = time.monotonic() - started
            if waited > _BATCH_SECONDS and tables:
                break
            if waited > _STALLED_SECONDS:
                raise UserError(f"{self._topic} has unread records, but the brokers do not deliver them.")
            for records in self._consumer.poll(200, max_records=20_000).values():
                table, bad_text = self._as_table(records)
                tables.append(table)
                count, size, damaged = count + len(table), size + table.nbytes, damaged or bad_text
        return tables, damaged

    def _as_table(self, records: list[Any]) -> tuple[pa.Table, bool]:
        def column(name: str, kind: pa.DataType) -> pa.Array:
            return pa.array(list(map(attrgetter(name), records)), kind)

        texts = {"text": column("value", pa.binary())}
        if self._wants_key:
            texts["$key"] = column("key", pa.binary())
        for name in self._headers:
            texts[f"$header.{name}"] = pa.array([dict(record.headers).get(name) for record in records], pa.binary())
        converted = {name: as_text(values) for name, values in texts.items()}
        partition = records[0].partition
        table = {
            "position": column("offset", pa.int64()),
            "part": pa.repeat(partition, len(records)),
            "received": pc.multiply(column("timestamp", pa.int64()), 1000),
            "mark": pa.repeat(f"{self._topic}[{partition}]", len(records)),
            **{name: values for name, (values, _) in converted.items()},
        }
        return pa.table(table), any(damaged for _, damaged in converted.values())

    def _commit_for_lag_tools(self) -> None:
        stored = self._stored
        if self._kafka.group and stored != self._committed:
            self._committed = stored
            self._consumer.commit_async(
                {TopicPartition(self._topic, int(part)): OffsetAndMetadata(at, "", -1) for part, at in stored.items()}
            )

    def stored(self, positions: Positions) -> None:
        self._stored = {**self._stored, **positions}

    def reset(self) -> None:
        consumer, self._consumer = self._consumer, None
        if consumer:
            consumer.close(autocommit=False, timeout_ms=1000)
