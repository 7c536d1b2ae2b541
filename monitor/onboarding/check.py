"""Samples each source, shows what the mapping makes of it, and names the likely mistakes."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pyarrow.compute as pc

from monitor import times
from monitor.config.settings import Feed, Settings
from monitor.decode.decoder import Decoded, Decoder, open_workspace
from monitor.decode.reasons import first_reject
from monitor.engine.reading import OnProgress, decode_files
from monitor.engine.replay import scratch_ledger
from monitor.errors import UserError
from monitor.events import TIMELESS, Kind, Verdict
from monitor.ledger.ledger import Ledger
from monitor.onboarding import sampling
from monitor.queries import diagnosis
from monitor.times import format_time

SAMPLE = 1_000_000
_SHOWN = 3
_INTERNAL = {"position", "part", "content", "timed"}


@dataclass
class Checked:
    lines: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    # The kinds of record of which a source was not read to its end.
    partial: set[Kind] = field(default_factory=set)

    @property
    def complete(self) -> bool:
        return not self.partial


@dataclass(frozen=True)
class DecodedSample:
    batches: list[Decoded]
    records: int
    complete: bool
    notes: list[str]


def check(settings: Settings, limit: int) -> Checked:
    """Of all feeds in the settings, history included."""
    with sampled(settings, partial(decoded_sample, settings, limit=limit)) as (ledger, checked):
        diagnose(ledger, settings, checked)
    return checked


def misfits(settings: Settings, files: list[Feed], on_progress: OnProgress) -> list[str]:
    """How the two sides do not fit each other, judged on every record. Raises UserError if a file is unusable."""
    if not {"decisions", "confirmations"} <= {feed.kind for feed in files}:
        return []
    with scratch_ledger(settings, decode_files(settings, files, on_progress, []), may_count=False) as ledger:
        is_comparable = has_both_sides(ledger, settings)
        return diagnosis.findings(ledger.database, settings.join, complete=True).faults if is_comparable else []


def decoded_sample(settings: Settings, feed: Feed, limit: int) -> DecodedSample:
    """Raises UserError if the source cannot be read, or its mapping does not fit."""
    sample = sampling.take(feed.source, settings.kafka, settings.paths(feed), limit)
    with closing(open_workspace()) as workspace:
        decoder = Decoder(workspace, settings, feed)
        batches = [decoder.decode(raw, times.now()) for raw in sample.batches]
    return DecodedSample(batches, sample.size, sample.complete, decoder.notes())


@contextmanager
def sampled(settings: Settings, sample_of: Callable[[Feed], DecodedSample]) -> Iterator[tuple[Ledger, Checked]]:
    """A ledger of the samples, and what reading them has shown."""
    checked = Checked()
    batches = _batches([*settings.feeds, *settings.history_feeds], sample_of, checked)
    with scratch_ledger(settings, batches, may_count=False) as ledger:
        yield ledger, checked


def has_both_sides(ledger: Ledger, settings: Settings) -> bool:
    key = "id" if settings.join.by == "id" else "entities"
    return bool(ledger.detectors and ledger.database.rows(f"FROM confirmations WHERE {key} IS NOT NULL LIMIT 1"))


def diagnose(ledger: Ledger, settings: Settings, checked: Checked) -> None:
    """Adds how well the two sides fit each other."""
    if not has_both_sides(ledger, settings):
        checked.lines.append("Without records on both sides, nothing can be matched.")
        return
    names, unmatched, faults, doubts = diagnosis.findings(ledger.database, settings.join, checked.complete)
    caveat = "" if checked.complete else " This rests on a sample; `monitor check --sample` can take more."
    checked.problems += [problem + caveat for problem in (*faults, *doubts)]
    noun = "ids" if settings.join.by == "id" else "entities"
    shared = f"{names.matched:,} of the {names.total:,} {noun} in the confirmations"
    if "decisions" in checked.partial and unmatched:
        checked.lines.append(f"{shared} are in the sampled decisions too. The others may be in the rest.")
        return
    checked.lines.append(f"{shared} ({names.matched / names.total:.0%}) are in the decisions too.")
    if others := [each.name for each in unmatched[:5]]:
        checked.lines.append(f"Not in the decisions: {', '.join(others)}{', ...' * (names.total - names.matched > 5)}")


def _batches(feeds: list[Feed], sample_of: Callable[[Feed], DecodedSample], checked: Checked) -> Iterator[Decoded]:
    for feed in feeds:
        if feed.source.http:
            checked.lines += [f"{feed.name} is posted to. Check saved posts with `--{feed.kind} FILE`.", ""]
            checked.partial.add(feed.kind)
            continue
        try:
            sample = sample_of(feed)
        except UserError as error:
            checked.problems.append(str(error))
            checked.partial.add(feed.kind)
            continue
        if not sample.complete:
            checked.partial.add(feed.kind)
        _describe(feed, sample, checked)
        scope = "" if sample.complete else f" That is among its first {sample.records:,}."
        checked.problems += [note + scope for note in sample.notes]
        yield from sample.batches


def _describe(feed: Feed, sample: DecodedSample, checked: Checked) -> None:
    batches = sample.batches
    usable, rejected = (sum(len(getattr(batch, name)) for batch in batches) for name in ("events", "rejects"))
    read = f"{'all' if sample.complete else 'the first'} {sample.records:,} records"
    checked.lines.append(f"{feed.name}: {read} give {usable:,} {feed.kind} and {rejected:,} rejects.")
    first = next((batch.events.sort_by("position") for batch in batches if len(batch.events)), None)
    checked.lines += [f"  {_as_text(event)}" for event in (first[:_SHOWN].to_pylist() if first else [])] + [""]

    counts = Counter(problem for batch in batches for problem in batch.rejects["problem"].to_pylist())
    for problem, count in counts.most_common():
        alike = ((batch.place, batch.rejects.filter(pc.equal(batch.rejects["problem"], problem))) for batch in batches)
        example = next(filter(None, (first_reject(feed.name, *pair) for pair in alike)))
        checked.problems.append(f"{count:,} rejected in {feed.name}, such as {example}")
    if not usable and not rejected:
        why = f"`where` drops {read}" if sample.records else "it is empty"
        checked.problems.append(f"{feed.name} gives nothing: {why}.")


def _as_text(event: dict[str, Any]) -> str:
    shown = {name.removeprefix("x_"): v for name, v in event.items() if v is not None and name not in _INTERNAL}
    for name in shown.keys() & {"time", "start", "end"}:
        shown[name] = "none" if shown[name] == TIMELESS else format_time(shown[name])
    if "verdict" in event and event["verdict"] is None:
        shown["heartbeat"] = True
    elif "verdict" in event:
        shown["incident"] = Verdict(shown.pop("verdict")).name.lower()
    if "entities" in shown:
        shown["entity"] = ",".join(shown.pop("entities"))
    return "  ".join(f"{name}={str(v).lower() if isinstance(v, bool) else v}" for name, v in shown.items())
