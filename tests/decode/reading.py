"""Reads a file through a source's mapping, as `monitor report` does."""

import pyarrow as pa

from monitor import times
from monitor.config.settings import Settings
from monitor.decode.decoder import Decoder
from monitor.sources.files import read_once
from tests.support.feeding import workspace
from tests.support.inputs import BY_ID, json_lines


def read(folder, content, kind="decisions", settings=BY_ID, **source):
    """The events in the file's order, and each reject's line and problem."""
    text = json_lines(content) if isinstance(content, list) else content
    (folder / "input").write_bytes(text.encode() if isinstance(text, str) else text)
    sources = {
        "decisions": {"http": "/a"},
        "confirmations": {"http": "/b"},
        kind: {"file": folder / "input", **source},
    }
    loaded = Settings.model_validate(settings | sources)
    [feed] = [feed for feed in loaded.feeds if feed.source.file]
    decoder = Decoder(workspace(), loaded, feed)
    batches = [decoder.decode(b.raw, times.now()) for b in read_once(feed.source.file, feed.source, loaded.paths(feed))]
    events, rejects = (
        pa.concat_tables([getattr(batch, name) for batch in batches], promote_options="default")
        .sort_by("position")
        .to_pylist()
        for name in ("events", "rejects")
    )
    return events, [(reject["position"], reject["problem"]) for reject in rejects]


def values_of(folder, field, spellings, kind="decisions", column=None, **source):
    """What each spelling of one field is read as, or the reason why its record is rejected."""
    record = {"id": "a", "time": "2026-01-01T00:00:00Z", "alert": True, "incident": True}
    events, rejects = read(folder, [record | {field: spelling} for spelling in spellings], kind, **source)
    found = {event["position"]: event[column or field] for event in events}
    found |= {line: problem.partition(":")[0] for line, problem in rejects}
    return [found[line] for line in sorted(found)]
