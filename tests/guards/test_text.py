"""Text from events stays text in SQL, labels, logs, the terminal and CSV. tests/page has HTML."""

import csv
import io
import json
import logging
import subprocess
import sys

import pytest

from monitor.cli.logs import _Formatter
from tests.guards.daemons import REPLAY
from tests.support.inputs import BY_ENTITY, DAY, T0, monitor, write_inputs
from tests.support.servers import daemon, program

SQL = "'); DROP TABLE counts; -- $batch ? {{ 7 * 7 }} %s"
LABEL = '"} 1\nforged{a="\\n'
# A window title, a colour, a C1 escape, a return to the line's start, and a change of direction.
TERMINAL = "\x1b]0;x\x07\x1b[31m\x9b2J\rforged\u202e"
TEXT = f"=1+1,{SQL}{LABEL}{TERMINAL}!"


def is_harmless(output):
    return all(line.isprintable() and not line.startswith("forged") for line in output.split("\n"))


def inputs(folder):
    alert = {"id": TEXT, "detector": TEXT, "entity": TEXT, "team": TEXT, "time": T0, "alert": True, "score": 1}
    more = [{"time": T0 + DAY}, {"detector": "b"}, {"time": TEXT}, {"team": f"{TEXT}?", "time": T0 + 60}]
    settings = BY_ENTITY | REPLAY | {"segments": ["team"], "max_segments": 1}
    incident = {"id": TEXT, "entity": TEXT, "team": TEXT, "time": T0, "incident": True}
    return write_inputs(folder, settings, decisions=[alert, *(alert | each for each in more)], confirmations=[incident])


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    config = inputs(tmp_path_factory.mktemp("text"))
    with daemon(config) as started:
        started.until_ready()
        started.config = config
        yield started


def test_sql_and_labels(running):
    scrape = running.scrape()
    assert scrape.matrix(detector=TEXT)[:2] == (1, 1)
    assert scrape.value("detector_segment_outcomes", detector=TEXT, segment_team=TEXT, window="30d", outcome="tp") == 1
    assert not scrape.all("forged")
    asked = {"outcome": "tp", "detector": TEXT, "segment": json.dumps({"team": TEXT})}
    assert [event["entity"] for event in running.http.get("/api/events", params=asked).json()["events"]] == [TEXT]
    checked = subprocess.run([program("promtool"), "check", "metrics"], input=scrape.text.encode(), capture_output=True)
    assert (checked.returncode, checked.stderr) == (0, b"")


def test_the_log(running):
    log = running.log.read_bytes().decode()
    assert log.count("DROP TABLE") == 2
    assert is_harmless(log)


@pytest.mark.parametrize("as_json", [False, True])
def test_a_message_and_a_traceback_in_either_form_of_log(as_json):
    try:
        raise ValueError(TEXT)
    except ValueError:
        entry = _Formatter(as_json).format(logging.LogRecord("monitor", 40, "", 0, "%s", (TEXT,), sys.exc_info()))
    assert entry.count("DROP TABLE") == 2
    assert is_harmless(entry)
    assert not as_json or json.loads(entry)["message"] == TEXT


@pytest.mark.parametrize(
    "command",
    [
        ["report"],
        ["report", "--format", "json"],
        ["check"],
        ["events", "--outcome", "tp"],
        ["events", "--outcome", "tp", "--format", "json"],
        ["explain", "--id", TEXT],
        ["compare"],
        ["tune", "--detector", TEXT, "--min-recall", "0.5"],
        ["tune", "--detector", "unknown", "--min-recall", "0.5"],
        ["accept", "--detector", "unknown"],
        ["events", "--detector", "unknown", "--outcome", "tp"],
    ],
    ids=lambda command: " ".join(command).replace(TEXT, "TEXT"),
)
def test_the_terminal(running, command):
    outcome = monitor(command[0], running.config, *command[1:])
    assert "DROP" in outcome.out + outcome.err
    assert is_harmless(outcome.out + outcome.err)


def test_an_error_that_quotes_a_header(tmp_path):
    header = TEXT.replace('"', '""')
    outcome = monitor("report", write_inputs(tmp_path, BY_ENTITY, decisions=f'a,"{header}"\n1,2\n', confirmations=[]))
    assert "DROP" in outcome.err
    assert is_harmless(outcome.err)


@pytest.mark.parametrize("command", [["report"], ["events", "--outcome", "tp"]], ids=["report", "events"])
def test_csv(running, command):
    outcome = monitor(command[0], running.config, *command[1:], "--format", "csv")
    rows = list(csv.reader(io.StringIO(outcome.out, newline="")))
    quoting = [cell for row in rows for cell in row if "forged" in cell]
    assert len({len(row) for row in rows}) == 1
    assert quoting
    assert all(cell.startswith("'=1+1,") and cell.endswith("!") for cell in quoting)
