"""Writes a scenario out, with the settings that read it and the counts that they must give."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow.compute as pc
import yaml

from monitor import times
from monitor.simulate.bookmark import Bookmark
from monitor.simulate.scenario import Scenario
from monitor.simulate.sinks import Sink
from monitor.simulate.stream import Stream
from monitor.times import DAY, HOUR, MINUTE, floor, format_time

_EVENTS_AT_ONCE = 200_000


def settings_for(scenario: Scenario) -> dict[str, Any]:
    """All but the sources."""
    horizon = scenario.horizon
    unit = next(name for name, length in times.UNITS.items() if horizon % length == 0 and name != "w")
    return {
        "join": {
            "by": scenario.by,
            "horizon": f"{horizon // times.UNITS[unit]}{unit}",
            "unconfirmed": "negative",
        },
        "population": scenario.population,
    }


def write_settings(scenario: Scenario, sink: Sink, folder: Path) -> None:
    (folder / "monitor.yaml").write_text(yaml.safe_dump(settings_for(scenario) | sink.settings, sort_keys=False))


def write(scenario: Scenario, end: int, sink: Sink, folder: Path) -> tuple[Stream, dict[str, Any]]:
    """Writes the events before `end`, and monitor.yaml and truth.json into the folder. Gives the truth."""
    write_settings(scenario, sink, folder)
    stream, latest = Stream(scenario), scenario.start
    for until in _strides(scenario, scenario.start, end):
        events = stream.until(until)
        sink.write(events)
        latest = max(latest, *(pc.max(table["time"]).as_py() or 0 for table in events))
    truth = {"as_of": format_time(latest), **stream.truth(floor(latest - scenario.horizon, MINUTE))}
    (folder / "truth.json").write_text(json.dumps(truth, indent=2) + "\n")
    return stream, truth


def keep_writing(stream: Stream, sink: Sink) -> None:
    """Goes on in real time, until interrupted."""
    while True:
        sink.write(stream.until(times.now()))
        time.sleep(1)


def resume(bookmark: Bookmark, sink: Sink, folder: Path) -> None:
    """Writes from the bookmark on, until interrupted. The file `live` is touched whenever it has caught up.

    After a crash the last stride is sent again, and the daemon knows the copies by their ids.
    """
    scenario, stream = bookmark.scenario, Stream(bookmark.scenario)
    # The start must be on record before any event that depends on it.
    bookmark.move(bookmark.written)
    write_settings(scenario, sink, folder)
    for until in _strides(scenario, scenario.start, bookmark.written):
        stream.until(until)
    while True:
        for until in _strides(scenario, bookmark.written, times.now()):
            sink.write(stream.until(until))
            bookmark.move(until)
        (folder / "live").touch()
        time.sleep(1)


def _strides(scenario: Scenario, start: int, end: int) -> Iterator[int]:
    """The ends of spans whose events fit into memory."""
    stride = max(floor(int(_EVENTS_AT_ONCE / scenario.per_day * DAY), HOUR), HOUR)
    return (min(begin + stride, end) for begin in range(start, end, stride))
