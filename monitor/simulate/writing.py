"""Writes a scenario out, with the settings that read it and the counts that they must give."""

import json
import time
from pathlib import Path
from typing import Any

import pyarrow.compute as pc
import yaml

from monitor import times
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


def write(scenario: Scenario, end: int, sink: Sink, folder: Path) -> tuple[Stream, dict[str, Any]]:
    """Writes the events before `end`, and monitor.yaml and truth.json into the folder. Gives the truth."""
    (folder / "monitor.yaml").write_text(yaml.safe_dump(settings_for(scenario) | sink.settings, sort_keys=False))
    stream, latest = Stream(scenario), scenario.start
    stride = max(floor(int(_EVENTS_AT_ONCE / scenario.per_day * DAY), HOUR), HOUR)
    for start in range(scenario.start, end, stride):
        events = stream.until(min(start + stride, end))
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
