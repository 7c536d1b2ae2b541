import csv
import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.support.inputs import BY_ID, DAY, HOUR, T0, items, matrix, monitor, report, write_inputs, write_settings

TABLE = """\
Settled: 2026-01-01 00:00 to 2026-01-02 00:00 (as of 2026-01-02 01:00 UTC, horizon 1h)

! Rejected 1 record of decisions, such as FOLDER:101: bad_time (time is 'soon'). Write ISO 8601 or an epoch \
number, from 1980 on, or set `time_format` (`spreadsheet` for 46085.5).

default
  precision            47.1% (8 of 17 alerts; 26-69%)
  recall               80.0% (8 of 10 incidents; 49-96%)
  F1                   59.3% (of the two above; 38-78%)
  prevalence           10.0% (10 of 100 items; 6-17%)
  true positive rate   80.0% (8 of 10 items with an incident; 49-96%)
  false positive rate  10.0% (9 of 90 items without; 5-18%)
  counts               tp 8, fp 9, fn 2, tn 81
  a day                17 alerts, 10 incidents
  time to confirm      median 1m, 90% within 1m (of 10)
"""


def inputs(folder, settings=BY_ID, extra=(), **fields):
    decisions, confirmations = items(tp=8, fp=9, fn=2, tn=81, **fields)
    return write_inputs(folder, settings, decisions=[*decisions, *extra], confirmations=confirmations)


def test_the_table(tmp_path):
    config = inputs(tmp_path, extra=[{"id": "x", "time": "soon", "alert": True}])
    outcome = monitor("report", config, "--as-of", "2026-01-02T01:00Z")
    assert outcome.out.split() == TABLE.replace("FOLDER", str(tmp_path / "decisions")).split()


def test_when_most_is_pending_it_says_what_to_do_and_that_works(tmp_path):
    config = inputs(tmp_path)
    text = " ".join(monitor("report", config).out.split())
    assert "100 of 100 decisions are pending" in text
    suggested = text.split("`--as-of ")[1].split("`")[0]
    assert matrix(report(config, "--as-of", suggested)["detectors"][0]) == (8, 9, 2, 81)


def test_csv_has_the_figures_of_json(tmp_path):
    config = inputs(tmp_path, BY_ID | {"segments": ["region"]}, region="eu")
    detector, segment, fleet = csv.DictReader(
        monitor("report", config, "--as-of", "now", "--format", "csv").out.splitlines()
    )
    assert [row["scope"] for row in (detector, segment, fleet)] == ["detector", "segment", "combined"]
    assert (segment["segment_region"], segment["tp"], segment["time_to_detect_mean"]) == ("eu", "8", "")
    assert float(detector["precision_low"]) == report(config, "--as-of", "now")["detectors"][0]["precision"]["low"]


def test_users_text_stays_text(tmp_path):
    config = inputs(tmp_path, detector="=cmd()\x1b[2J")
    assert "\x1b" not in monitor("report", config, "--as-of", "now").out
    assert ",'=cmd()" in monitor("report", config, "--as-of", "now", "--format", "csv").out


def test_a_pattern_reads_every_file_in_a_folder_with_any_name(tmp_path):
    folder = tmp_path / "exports [2026]"
    folder.mkdir()
    config = inputs(folder)
    (folder / "decisions-2").write_text(json.dumps(items(fp=1, time=T0 + 1)[0][0]))
    config.write_text(config.read_text().replace("file: decisions", "file: decisions*"))
    assert report(config, "--as-of", T0 + DAY)["detectors"][0]["fp"] == 10


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"id": 1, "when": "2026-01-01", "incident": true}', "confirmations: no record is usable"),
        ("id,time,incident\n1,03/04/2026,true\n", "Set `time_format`"),
        ("id,time,is_fraud\n", 'no column "incident" (found: id, time, is_fraud)'),
    ],
)
def test_a_source_with_nothing_usable_fails(tmp_path, content, message):
    config = inputs(tmp_path)
    (tmp_path / "confirmations").write_text(content + "\n2,,\n" * content.endswith("fraud\n"))
    outcome = monitor("report", config)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err


def test_an_empty_file_of_confirmations_is_pointed_out(tmp_path):
    config = inputs(tmp_path)
    (tmp_path / "confirmations").write_text("")
    assert "No confirmation says that there was an incident" in monitor("report", config).out


def test_a_filter_that_skips_everything_fails(tmp_path):
    outcome = monitor("report", inputs(tmp_path, BY_ID | {"confirmations": {"where": {"type": "dispute"}}}))
    assert (outcome.code, "`where` skips all 10" in outcome.err) == (2, True)


def test_a_missing_file_or_a_live_source_fails(tmp_path):
    sources = {"decisions": [{"file": "absent.csv"}], "confirmations": [{"file": "absent.csv"}]}
    assert "absent.csv: no such file" in monitor("report", write_settings(tmp_path, BY_ID | sources)).err
    sources["confirmations"].append({"kafka": "chargebacks"})
    assert "chargebacks is a live source" in monitor("report", write_settings(tmp_path, BY_ID | sources)).err


def test_a_long_input_shows_progress_on_a_terminal(tmp_path):
    assert monitor("simulate", tmp_path, "--per-day", 100_000, "--length", "2d").code == 0
    screen, terminal = pty.openpty()
    arguments = [sys.executable, "-m", "monitor", "report", tmp_path / "monitor.yaml", "--format", "json"]
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    ) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while piece := os.read(screen, 4096):
                shown += piece
        assert json.load(process.stdout)["detectors"]
    os.close(screen)
    assert b"Counting" in shown


def test_a_mapped_path_that_no_record_has_is_pointed_out(tmp_path):
    config = inputs(tmp_path, BY_ID | {"decisions": {"fields": {"end": "resolved_at"}}})
    assert "No record of decisions has `resolved_at`" in monitor("report", config).out


INTERRUPTED = """
import os, signal, sys, threading
from monitor.cli.main import main
from monitor.ledger.ledger import Ledger

def endless(ledger):
    threading.Timer(1, os.kill, [os.getpid(), number]).start()
    # DuckDB would wait for another thread's task to end.
    ledger.database.rows("SET threads = 1")
    try:
        ledger.database.rows("SELECT sum(hash(range)) FROM range(10000000000000)")
    finally:
        os.kill(os.getpid(), number)
        print("went on cleaning up")

number = signal.Signals[sys.argv.pop()]
# Whatever the test's own parent has ignored.
signal.signal(number, signal.SIG_DFL)
Ledger.count = endless
main()
"""


@pytest.mark.parametrize("signal", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_within_a_query_leaves_no_traceback_and_no_files(tmp_path, signal):
    config = inputs(tmp_path)
    (scratch := tmp_path / "scratch").mkdir()
    arguments = [sys.executable, "-c", INTERRUPTED, "report", config, signal]
    ended = subprocess.run(arguments, env=os.environ | {"TMPDIR": str(scratch)}, capture_output=True, timeout=120)
    assert (ended.returncode, ended.stderr.strip(), list(scratch.iterdir())) == (1, b"Aborted!", [])
    assert ended.stdout == b"went on cleaning up\n"


def test_silences_that_are_not_listed_are_still_counted(tmp_path):
    decisions = [{"id": n, "time": T0 + n * HOUR, "alert": True} for n in range(24 * 16)]
    confirmations = [each | {"incident": True} for each in decisions if each["id"] // 24 % 2]
    settings = BY_ID | {"confirmations": {"max_silence": "12h"}}
    shown = monitor("report", write_inputs(tmp_path, settings, decisions=decisions, confirmations=confirmations)).out
    assert ("There are 7 implausible silences" in shown, shown.count("was implausibly silent")) == (True, 5)


def test_an_alarm_from_a_baseline_of_nothing_names_no_new_level(tmp_path):
    decisions = [{"id": n, "time": T0 + n * 600, "alert": n % 2} for n in range(144 * 10)]
    confirmations = [each | {"incident": True} for each in decisions[144 * 6 :: 3]]
    settings = BY_ID | {"baseline": {"learn": "4d"}}
    shown = monitor("report", write_inputs(tmp_path, settings, decisions=decisions, confirmations=confirmations)).out
    assert "precision up from 0%;" in shown
