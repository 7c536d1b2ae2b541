"""Reads sources once, with the daemon's own decoding: for reports, checks and backfills."""

from collections.abc import Callable, Iterator
from contextlib import closing

from monitor import times
from monitor.config.settings import Feed, Settings
from monitor.decode.decoder import Decoded, Decoder, open_workspace
from monitor.decode.reasons import first_reject
from monitor.engine.ahead import ahead
from monitor.errors import UserError
from monitor.sources.files import matching, read_once

# Called with the bytes read so far, and the bytes in all.
OnProgress = Callable[[int, int], None]


def in_reading_order(settings: Settings, feeds: list[Feed]) -> list[Feed]:
    """The order changes no count. But by entity, an incident that comes after its decisions has them joined again."""
    return sorted(feeds, key=lambda feed: settings.join.by == "entity" and feed.kind != "confirmations")


def decode_files(settings: Settings, feeds: list[Feed], on_progress: OnProgress, notes: list[str]) -> Iterator[Decoded]:
    """Adds its doubts to `notes`. Raises UserError if a file cannot be read, or has only unusable records."""
    batches = _batches(settings, in_reading_order(settings, feeds), on_progress, notes)
    # Two ahead, so that a core has work while a pass of counting is planned.
    with closing(ahead(batches)) as coming:
        yield from ahead(coming)


def _batches(settings: Settings, feeds: list[Feed], on_progress: OnProgress, notes: list[str]) -> Iterator[Decoded]:
    files = [(feed, feed.source.file) for feed in feeds if feed.source.file]
    sizes = [sum(path.stat().st_size for path in matching(pattern)) for _, pattern in files]
    with closing(open_workspace()) as workspace:
        for index, (feed, pattern) in enumerate(files):
            decoder, example, records = Decoder(workspace, settings, feed), None, 0
            for batch in read_once(pattern, feed.source, settings.paths(feed)):
                if batch.raw:
                    decoded = decoder.decode(batch.raw, times.now())
                    records += len(batch.raw.records)
                    example = example or first_reject(feed.name, decoded.place, decoded.rejects)
                    on_progress(sum(sizes[: index + 1]) - batch.lag, sum(sizes))
                    yield decoded
            notes += decoder.notes()
            if example and not decoder.usable:
                raise UserError(f"{feed.name}: no record is usable.\n{example}")
            if records and feed.source.where and not decoder.usable:
                filters = f"the preset {feed.source.preset}, or `where`," if feed.source.preset else "`where`"
                raise UserError(f"{feed.name}: no record is usable, because {filters} skips all {records:,}.")
