"""The reader of each kind of source, and the threads that they share."""

import queue
import threading
from collections.abc import Callable, Iterable

import duckdb

from monitor.config.settings import Feed, Settings
from monitor.decode.decoder import open_workspace
from monitor.engine.intake import Arrival, Intake
from monitor.engine.pump import Pump
from monitor.sources.batch import Reader
from monitor.sources.follow import FollowedFiles
from monitor.sources.inbox import Inbox, InboxReader
from monitor.sources.kafka_consumer import uses_confluent


def reader_of(
    feed: Feed, settings: Settings, inbox: Inbox | None, now: Callable[[], int], share: frozenset[int] | None = None
) -> Reader:
    """Of a topic, `share` names the partitions to read. Raises UserError."""
    source, paths = feed.source, settings.paths(feed)
    if source.kafka:
        from monitor.sources.kafka import KafkaTopic

        # Only a member may commit to a group that has members.
        kafka = settings.kafka if share is None else settings.kafka.model_copy(update={"group": None})
        return KafkaTopic(source.kafka, source, kafka, paths, now, share)
    if source.file:
        return FollowedFiles(source.file, source, paths, now)
    assert inbox
    return InboxReader(inbox, feed.name, now)


def workspace_for(settings: Settings) -> duckdb.DuckDBPyConnection:
    """kafka-python is slower than one thread decodes, and further threads would only take its core."""
    workspace = open_workspace()
    if any(feed.source.kafka for feed in settings.feeds) and not uses_confluent(settings.kafka):
        workspace.execute("SET threads = 1")
    return workspace


def pumps_of(
    intakes: Iterable[Intake],
    arrivals: queue.Queue[Arrival | None],
    stop: threading.Event,
    now: Callable[[], int],
    shown_at: Callable[[], float | None] = lambda: 0,
) -> list[Pump]:
    """One for each topic, one for all files, and one for the inbox."""
    shares: dict[object, list[Intake]] = {}
    for intake in intakes:
        source = intake.feed.source
        shares.setdefault(intake.feed.name if source.kafka else bool(source.file), []).append(intake)
    return [Pump(share, arrivals, stop, now, shown_at) for share in shares.values()]
