"""Where simulated events go: JSON Lines files, or Kafka topics."""

from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

import pyarrow as pa

from monitor import sql
from monitor.config.kafka import Kafka
from monitor.errors import UserError
from monitor.simulate.stream import Events


class JsonWriter:
    def __init__(self) -> None:
        self._db = sql.connect(preserve_insertion_order="true")

    def lines(self, events: pa.Table) -> bytes:
        times = [f'"{name}"' for name in ("time", "start", "end") if name in events.column_names]
        as_text = ", ".join(f"strftime(make_timestamp({name}), '%Y-%m-%dT%H:%M:%S.%gZ') AS {name}" for name in times)
        self._db.register("events", events)
        rows = f"SELECT * REPLACE ({as_text}) FROM events"
        query = f"SELECT CAST(to_json(row) AS VARCHAR) || chr(10) FROM ({rows}) AS row"
        return "".join(self._db.sql(query).to_arrow_table().column(0).to_pylist()).encode()


class Sink(Protocol):
    # The settings that make the daemon read from it.
    settings: dict[str, Any]

    def write(self, events: Events) -> None: ...

    def close(self) -> None: ...


class Files:
    def __init__(self, folder: Path) -> None:
        self.settings: dict[str, Any] = {kind: [{"file": f"{kind}.jsonl"}] for kind in Events._fields}
        self._files = [(folder / f"{kind}.jsonl").open("wb") for kind in Events._fields]
        self._json = JsonWriter()

    def write(self, events: Events) -> None:
        for file, table in zip(self._files, events, strict=True):
            file.write(self._json.lines(table))
            file.flush()

    def close(self) -> None:
        for file in self._files:
            file.close()


class Topics:
    def __init__(self, brokers: list[str], prefix: str) -> None:
        """Raises UserError if no broker answers."""
        from kafka import KafkaAdminClient, KafkaProducer, errors

        from monitor.sources.kafka_client import client_settings, explained

        self._topics = [prefix + kind for kind in Events._fields]
        self.settings: dict[str, Any] = {kind: [{"kafka": prefix + kind}] for kind in Events._fields}
        self.settings["kafka"] = {"brokers": brokers}
        kafka = Kafka(brokers=brokers)
        client = client_settings(kafka)
        with explained(kafka):
            admin = KafkaAdminClient(**client)
            for topic in self._topics:
                with suppress(errors.TopicAlreadyExistsError):
                    admin.create_topics({topic: {"num_partitions": 3}}, wait_for_metadata=True)
            admin.close()
            self._producer = KafkaProducer(**client, linger_ms=50, batch_size=2**18)
        self._json = JsonWriter()

    def write(self, events: Events) -> None:
        sent = [
            self._producer.send(topic, line, key.encode())
            for topic, table in zip(self._topics, events, strict=True)
            for line, key in zip(self._json.lines(table).splitlines(), table["id"].to_pylist(), strict=True)
        ]
        self._producer.flush()
        if failed := next((future for future in sent if future.failed()), None):
            raise UserError(f"Kafka did not take the events: {failed.exception}")

    def close(self) -> None:
        self._producer.close()
