"""What a Kafka client does for us once the offsets are known: fetch records. And which client does it."""

from collections.abc import Callable, Mapping
from importlib import metadata
from typing import Any, Literal, Protocol

from monitor.config.kafka import Kafka
from monitor.errors import UserError

# Gives one field of each fetched record, so that no field is taken out unless it is wanted. Records of one partition
# are in order. A `timestamp` is in milliseconds, and `headers` are a list of pairs.
Fetched = Callable[[Literal["partition", "offset", "timestamp", "key", "value", "headers"]], list[Any]]

POLL_RECORDS = 20_000
PARTITION_FETCH_BYTES = 4 * 2**20
FETCH_BYTES = 16 * 2**20
FETCH_WAIT_MS = 100
_OLDEST_CONFLUENT = (2, 16)


class Consumer(Protocol):
    """It reads committed records, joins no group, and creates no topic. For one thread at a time."""

    def __init__(self, kafka: Kafka, topic: str, offsets: Mapping[int, int]) -> None:
        """Reads these partitions, from these offsets."""

    def poll(self) -> Fetched | None:
        """Blocks briefly. An offset that is gone must raise, so that the next round counts what was lost."""

    def positions(self) -> dict[int, int]:
        """By partition, the offset before which `poll` has given every record. It passes gaps at the end."""

    def commit(self, offsets: Mapping[int, int]) -> None:
        """To the group, without waiting."""

    def close(self) -> None: ...


def chosen(kafka: Kafka) -> tuple[str, type[Consumer]]:
    """The client's name, and its consumer. Raises UserError if the settings ask for one that is not installed."""
    if uses_confluent(kafka):
        from monitor.sources.kafka_confluent import ConfluentConsumer

        return "confluent-kafka", ConfluentConsumer
    if kafka.client == "confluent-kafka":
        raise UserError("`client: confluent-kafka` needs an extra. Install with `pip install '.[fast]'`.")
    from monitor.sources.kafka_python import PythonConsumer

    return "kafka-python", PythonConsumer


def uses_confluent(kafka: Kafka) -> bool:
    return kafka.client != "kafka-python" and _has_confluent()


def _has_confluent() -> bool:
    """An older release may be there for another program's sake."""
    try:
        return tuple(map(int, metadata.version("confluent-kafka").split(".")[:2])) >= _OLDEST_CONFLUENT
    except metadata.PackageNotFoundError:
        return False
