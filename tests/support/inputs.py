"""Writes inputs, and runs `monitor` on them."""

import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from io import StringIO
from unittest.mock import patch

import yaml

from monitor.cli.main import main

# 2026-01-01T00:00:00Z
T0 = 1_767_225_600
HOUR, DAY = 3600, 86_400
BY_ID = {"join": {"by": "id", "horizon": "1h", "unconfirmed": "negative"}, "population": "decisions"}
BY_ENTITY = {"join": {"by": "entity", "horizon": "1h", "unconfirmed": "negative"}, "population": "alerts"}


def json_lines(events):
    return "".join(json.dumps(event) + "\n" for event in events)


def write_settings(folder, settings):
    (folder / "monitor.yaml").write_text(yaml.safe_dump(settings, sort_keys=False))
    return folder / "monitor.yaml"


def write_inputs(folder, settings, **contents):
    """Each kind's content is events, text or bytes. Settings for a kind, if a dict, add to its source."""
    sources = {}
    for kind, content in contents.items():
        text = json_lines(content) if isinstance(content, list) else content
        (folder / kind).write_bytes(text.encode() if isinstance(text, str) else text)
        sources[kind] = [{"file": kind, **settings.get(kind, {})}]
    return write_settings(folder, settings | sources)


@dataclass
class Outcome:
    code: int
    out: str
    err: str


def monitor(*arguments):
    out, err = StringIO(), StringIO()
    with (
        patch.object(sys, "argv", ["monitor", *map(str, arguments)]),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as stop:
            return Outcome(stop.code, out.getvalue(), err.getvalue())
    raise AssertionError("the command did not exit")


def report(config, *options):
    outcome = monitor("report", config, "--format", "json", *options)
    assert outcome.code == 0, outcome.err
    return json.loads(outcome.out)


def report_on(folder, settings, decisions, confirmations, *options, **more):
    """By default as of a time at which all of the first day is settled."""
    config = write_inputs(folder, settings, decisions=decisions, confirmations=confirmations, **more)
    return report(config, *(options or ("--as-of", T0 + 2 * DAY)))


def matrix(row):
    return tuple(row[outcome] for outcome in ("tp", "fp", "fn", "tn"))


def items(tp=0, fp=0, fn=0, tn=0, time=T0, **fields):
    """Decisions and confirmations, by id, that give this confusion matrix."""
    kinds = [(True, True)] * tp + [(True, False)] * fp + [(False, True)] * fn + [(False, False)] * tn
    ids = [f"{time}-{index}" for index in range(len(kinds))]
    decisions = [{"id": id, "time": time, "alert": alert, **fields} for id, (alert, _) in zip(ids, kinds, strict=True)]
    incidents = [id for id, (_, incident) in zip(ids, kinds, strict=True) if incident]
    return decisions, [{"id": id, "time": time + 60, "incident": True} for id in incidents]
