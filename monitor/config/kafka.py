"""How to reach the brokers."""

from monitor.config.base import Section, Several


class Kafka(Section):
    brokers: Several[str] = ["localhost:9092"]
    # Offsets are committed to this group for lag tools only. The ledger's positions decide what is read.
    group: str | None = "detector-monitor"
