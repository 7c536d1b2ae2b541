"""The daemon's counts, once, in a ledger that is thrown away."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from monitor import times
from monitor.config.settings import Settings
from monitor.decode.decoder import Decoded
from monitor.engine import snapshot, views
from monitor.engine.reading import OnProgress, decode_files
from monitor.engine.snapshot import Snapshot
from monitor.errors import UserError
from monitor.ledger.ledger import Ledger
from monitor.queries.outlook import outlook
from monitor.queries.question import View
from monitor.queries.silences import silences

# The name of the window that holds all that is settled.
ALL = "all"
# All that is settled holds the baseline too, so a report on it tells of changes from this window.
LATELY = "7d"
# Gaps are looked for this far back.
_HABITS = 730 * times.DAY


@dataclass(frozen=True)
class Report:
    snapshot: Snapshot
    window: str
    # Doubts about the input.
    notes: tuple[str, ...] = ()


@contextmanager
def scratch_ledger(
    settings: Settings, batches: Iterable[Decoded], until: int | None = None, may_count: bool = True
) -> Iterator[Ledger]:
    """A ledger of these events, without those after `until` or the present."""
    now = times.now()
    with (
        tempfile.TemporaryDirectory(prefix="monitor-") as folder,
        closing(Ledger(Path(folder), settings)) as ledger,
    ):
        for decoded in batches:
            ledger.append(decoded.source, decoded, {}, now, until or now, may_count=may_count)
        yield ledger


@contextmanager
def ledger_of_files(
    settings: Settings, as_of: int | None, on_progress: OnProgress, notes: list[str]
) -> Iterator[Ledger]:
    """Raises UserError if a source is no file and nothing stores it, or if there is nothing to count."""
    with _filled_ledger(settings, as_of, decode_files(settings, settings.feeds, on_progress, notes), notes) as ledger:
        # An alerts feed may well be empty, but then there must be incidents to have missed.
        if not ledger.detectors and (settings.population == "decisions" or not ledger.marks.latest):
            name = settings.feeds[0].name
            raise UserError(f"{name}: it has no decisions up to the report's time.")
        yield ledger


def _filled_ledger(
    settings: Settings, as_of: int | None, files: Iterable[Decoded], notes: list[str]
) -> AbstractContextManager[Ledger]:
    live = [feed for feed in settings.feeds if not feed.source.file]
    if settings.spark:
        from monitor.engine.spark import replay

        return replay.stored_ledger(settings, as_of, notes) if live else replay.scratch_ledger(settings, files, as_of)
    if live:
        raise UserError(
            f"This reads files, but {live[0].name} is a live source. Leaving it out would give wrong counts.\n"
            f"Use `monitor run`, or give an export of it with `--{live[0].kind} FILE`."
        )
    return scratch_ledger(settings, files, as_of)


def report_of(ledger: Ledger, settings: Settings, as_of: int | None = None, window: str | None = None) -> Report:
    view = views.of_files(ledger, settings, as_of)
    lengths = {window: settings.window_lengths[window]} if window else {ALL: times.FOREVER, LATELY: 7 * times.DAY}
    quiet = silences(ledger, settings, view.clock, _HABITS)
    found = None if settings.timeless else outlook(view, quiet, lengths, live=False)
    return Report(snapshot.take(view, lengths, quiet, found), window or ALL)


@contextmanager
def report(
    settings: Settings, as_of: int | None, window: str | None, on_progress: OnProgress
) -> Iterator[tuple[Report, View]]:
    """Within the block, more can be asked of the view. Raises UserError if the files cannot give a report."""
    settings = settings.model_copy(update={"windows": [window]}) if window else settings
    notes: list[str] = []
    with ledger_of_files(settings, as_of, on_progress, notes) as ledger:
        result = replace(report_of(ledger, settings, as_of, window), notes=tuple(notes))
        yield result, views.of_files(ledger, settings, result.snapshot.clock)
