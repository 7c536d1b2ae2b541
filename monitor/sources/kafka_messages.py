"""One partition's Kafka messages as a table."""

from operator import attrgetter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from monitor.config.kafka import SchemaRegistry
from monitor.sources.json_records import as_text


class Messages:
    def __init__(self, expected: set[str], registry: SchemaRegistry | None) -> None:
        """`expected` are the paths that the mapping reads. With a registry, the messages are Avro."""
        self._headers = sorted(path.removeprefix("$header.") for path in expected if path.startswith("$header."))
        self._wants_key = "$key" in expected
        self._avro = None
        if registry:
            from monitor.sources.avro import AvroMessages

            self._avro = AvroMessages(registry)

    def as_table(self, messages: list[Any]) -> tuple[pa.Table, bool]:
        """The table, and whether some text in it is damaged."""

        def each(name: str) -> list[Any]:
            return list(map(attrgetter(name), messages))

        first = messages[0]
        table = {
            "position": pa.array(each("offset"), pa.int64()),
            "part": pa.repeat(first.partition, len(messages)),
            "received": pc.multiply(pa.array(each("timestamp"), pa.int64()), 1000),
            "mark": pa.repeat(f"{first.topic}[{first.partition}]", len(messages)),
        }
        texts = {"text": each("value")}
        if self._avro:
            texts["text"], faults = self._avro.values(messages)
            table["fault"] = pa.array(faults, pa.string())
        if self._wants_key:
            texts["$key"] = self._avro.keys(messages) if self._avro else each("key")
        for name in self._headers:
            texts[f"$header.{name}"] = [dict(headers).get(name) for headers in each("headers")]
        converted = {name: as_text(pa.array(values, pa.binary())) for name, values in texts.items()}
        table |= {name: column for name, (column, _) in converted.items()}
        return pa.table(table), any(damaged for _, damaged in converted.values())
