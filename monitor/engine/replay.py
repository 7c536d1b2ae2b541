"""Reads files into a ledger once, with the daemon's own decoding and counting."""

import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from monitor import times
from monitor.config.settings import Feed, Settings
from monitor.decode.decoder import Decoded, Decoder, open_workspace
from monitor.engine import snapshot
from monitor.engine.snapshot import Snapshot
from monitor.errors import UserError
from monitor.ledger.ledger import Ledger
from monitor.sources.files import matching, read_once

# The name of the window that holds all that is settled.
ALL = "all"

# Called with the bytes read so far, and the bytes in all.
OnProgress = Callable[[int, int], None]


@dataclass(frozen=True)
class Report:
    as_of: int
    # It has one window.
    snapshot: Snapshot


def _decode_files(settings: Settings, files: list[tuple[Feed, Path]], now: int) -> Iterator[tuple[Decoded, int, int]]:
    sizes = [sum(path.stat().st_size for path in matching(pattern)) for _, pattern in files]
    with closing(open_workspace()) as workspace:
        for index, (feed, pattern) in enumerate(files):
            decoder = Decoder(workspace, settings, feed)
            for batch in read_once(pattern, feed.source, settings.paths(feed)):
                if batch.raw:
                    yield decoder.decode(batch.raw, now), sum(sizes[: index + 1]) - batch.lag, sum(sizes)


def load_files(
    ledger: Ledger, settings: Settings, files: list[tuple[Feed, Path]], until: int, on_progress: OnProgress
) -> dict[str, int]:
    """Gives the usable records by source. Raises UserError if a source has records, and none is usable."""
    now = times.now()
    usable = {feed.name: 0 for feed, _ in files}
    batches = _decode_files(settings, files, now)
    # The next batch is decoded while this one is stored.
    with ThreadPoolExecutor(1) as ahead:
        coming = ahead.submit(next, batches, None)
        while batch := coming.result():
            coming = ahead.submit(next, batches, None)
            decoded, done, total = batch
            ledger.append(decoded.source, decoded, {}, now, until)
            usable[decoded.source] += len(decoded.events)
            on_progress(done, total)
    for reject in ledger.rejects():
        if usable.get(reject.source) == 0:
            raise UserError(f"{reject.source}: no record is usable.\n{reject}")
    return usable


def report(settings: Settings, as_of: int | None, window: str | None, on_progress: OnProgress) -> Report:
    """Raises UserError if the files cannot give one."""
    if live := [feed.name for feed in settings.feeds if not feed.source.file]:
        raise UserError(
            f"`report` reads files, but {live[0]} is a live source. Leaving it out would give wrong counts.\n"
            "Use `monitor run`, or give the source as `file:` with an export of it."
        )
    settings = settings.model_copy(update={"windows": [window]}) if window else settings
    files = [(feed, feed.source.file) for feed in settings.feeds if feed.source.file]
    with (
        tempfile.TemporaryDirectory(prefix="monitor-") as spill,
        closing(Ledger(Path(spill), settings, durable=False)) as ledger,
    ):
        usable = load_files(ledger, settings, files, as_of or times.now(), on_progress)
        # An alerts feed may well be empty, but then there must be incidents to have missed.
        if not ledger.detectors and (settings.population == "decisions" or not any(usable.values())):
            raise UserError(
                f"{settings.feeds[0].name}: it has no decisions up to the report's time, or `where` drops all."
            )
        clock = as_of or ledger.marks.latest or times.now()
        length = settings.window_lengths[window] if window else times.FOREVER
        return Report(clock, snapshot.take(ledger, settings, clock, {window or ALL: length}))
