"""The daemon on followed files, and its life cycle."""

import json
import re
import signal
import time

import pytest

from tests.support.inputs import BY_ID, DAY, HOUR, T0, items, json_lines, monitor, write_inputs
from tests.support.servers import Scrape, command, daemon, eventually

REPLAY = BY_ID | {"listen": "127.0.0.1:0", "clock": "events"}
LAST = {"id": "last", "time": T0 + 2 * DAY, "alert": False}


def append(path, events):
    with path.open("a") as file:
        file.write(json_lines(events))


@pytest.fixture
def config(tmp_path):
    decisions, confirmations = items(tp=8, fp=2, fn=2, tn=88)
    return write_inputs(tmp_path, REPLAY, decisions=[*decisions, LAST], confirmations=confirmations)


def test_it_follows_corrects_stops_and_goes_on(config, tmp_path):
    with daemon(config) as running:
        scrape = running.until_ready()
        assert scrape.matrix() == (8, 2, 2, 88)
        assert scrape.value("detector_monitor_clock_timestamp_seconds") == T0 + 2 * DAY
        assert scrape.value("detector_monitor_edge_timestamp_seconds") == T0 + 2 * DAY - HOUR
        assert scrape.value("detector_pending_decisions") == 1
        assert scrape.matrix("1h") == (0, 0, 0, 0)
        assert not scrape.all("detector_precision_ratio", window="1h")
        assert "80.0% (8 of 10 alerts" in running.http.get("/?format=text&window=30d").text

        append(tmp_path / "confirmations", [{"id": f"{T0}-0", "time": T0 + 120, "incident": False}])
        running.until(Scrape.matrix, (7, 3, 2, 88))
        running.stop()

    append(tmp_path / "decisions", items(fp=1, time=T0 + 5)[0])
    with daemon(config) as running:
        scrape = running.until_ready()
        assert scrape.matrix() == (7, 4, 2, 88)
        assert scrape.value("detector_monitor_records_total", source="decisions") == 1


def test_the_wall_clock_settles_a_quiet_stream(tmp_path):
    settings = BY_ID | {"join": BY_ID["join"] | {"horizon": "2s"}, "step": "1s", "listen": "127.0.0.1:0"}
    with daemon(write_inputs(tmp_path, settings, decisions=[], confirmations=[])) as running:
        running.until_ready()
        append(tmp_path / "decisions", items(fp=3, time=int(time.time()))[0])
        running.until(Scrape.matrix, (0, 3, 0, 0))


def test_old_files_under_the_wall_clock_say_why_the_page_is_empty(config):
    config.write_text(config.read_text().replace("events", "wall"))
    with daemon(config) as running:
        running.until_ready()
        page = running.http.get("/").text
    assert all(words in page for words in ("before the longest window (30d)", "clock: events", "monitor report"))
    assert "longest window" not in monitor("report", config, "--as-of", "now").out


def test_an_event_in_the_future_does_not_move_the_clock(config, tmp_path):
    soon, far = (LAST | {"id": "ahead", "time": int(time.time()) + ahead} for ahead in (HOUR, 2 * DAY))
    append(tmp_path / "decisions", [soon, far])
    with daemon(config) as running:
        scrape = running.until_ready()
    assert scrape.value("detector_monitor_clock_timestamp_seconds") == T0 + 2 * DAY
    assert scrape.value("detector_pending_decisions") == 2
    assert scrape.value("detector_monitor_rejected_total", source="decisions", reason="future") == 1


def test_the_clock_never_goes_back(config):
    replay = config.read_text()
    config.write_text(replay.replace("events", "wall"))
    with daemon(config) as running:
        clock = running.until_ready().value("detector_monitor_clock_timestamp_seconds")
    config.write_text(replay)
    with daemon(config) as running:
        assert running.until_ready().value("detector_monitor_clock_timestamp_seconds") >= clock > T0 + 9 * DAY


def test_a_file_that_cannot_be_read_holds_the_clock(config, tmp_path):
    confirmations = (tmp_path / "confirmations").read_text()
    (tmp_path / "confirmations").write_text("id,time,is_fraud\n1,2026-01-01,true\n")
    with daemon(config, "--log-format", "json") as running:
        scrape = running.until_ready()
        assert scrape.value("detector_monitor_source_up", source="confirmations") == 0
        assert not scrape.all("detector_outcomes")
        [error] = [e for e in map(json.loads, running.log.read_text().splitlines()) if e["level"] == "error"]
        assert 'no column "incident"' in error["message"]

        (tmp_path / "confirmations").write_text(confirmations)
        running.until(Scrape.matrix, (8, 2, 2, 88))


def test_a_mended_mapping_or_filter_reads_the_file_again(config):
    right = config.read_text()
    for wrong in ("fields: {incident: typo}", f"where: {{id: {T0}-0}}"):
        config.write_text(right.replace("file: confirmations", f"file: confirmations\n  {wrong}"))
        with daemon(config) as running:
            assert running.until_ready().matrix()[0] == wrong.startswith("where")
    config.write_text(right)
    with daemon(config) as running:
        assert running.until_ready().matrix() == (8, 2, 2, 88)


def test_a_longer_map_takes_in_what_was_rejected_and_another_mapping_needs_a_choice(config, tmp_path):
    append(tmp_path / "confirmations", [{"id": f"{T0}-8", "time": T0, "incident": "fraud"}])
    plain = config.read_text()

    def add_to_source(line):
        config.write_text(plain.replace("file: confirmations", f"file: confirmations\n  {line}"))

    for fields, tp in (("{}", 8), ("{incident: {path: incident, map: {fraud: true}}}", 9)):
        add_to_source(f"fields: {fields}")
        with daemon(config) as running:
            assert running.until_ready().matrix()[0] == tp
    for line in ("where: {incident: true}", "fields: {id: other}"):
        add_to_source(line)
        refusal = monitor("run", config)
        assert (refusal.code, "The mapping of confirmations has changed" in refusal.err) == (2, True)
    for arguments in (["--from-now-on"], []):
        with daemon(config, *arguments) as running:
            assert running.until_ready().matrix()[0] == 9


def test_only_a_late_first_confirmation_is_a_late_incident(config, tmp_path):
    append(tmp_path / "confirmations", [{"id": f"{T0}-{n}", "time": T0 + 7200, "incident": True} for n in (0, 1, 8)])
    with daemon(config) as running:
        scrape = running.until_ready()
    assert [scrape.value(f"detector_monitor_late_{name}") for name in ("confirmations", "incidents")] == [3, 1]


def test_a_second_daemon_on_the_same_state_is_refused(config):
    with daemon(config):
        second = monitor("run", config)
    assert second.code == 2
    assert "in use by another daemon" in second.err


def test_a_hang_up_stops_it_cleanly(config):
    with daemon(config) as running:
        running.until_ready()
        running.process.send_signal(signal.SIGHUP)
        assert running.process.wait(20) == 0


def test_the_demo_tells_both_stories(tmp_path):
    with command(tmp_path, "demo", "--listen", "127.0.0.1:0", "--speed", "24") as running:

        def has_ended():
            assert "That is the story" in running.log.read_text()

        eventually(has_ended, 120)
        scrape = running.scrape()
        found = [scrape.value(f"detector_{name}_ratio", window="6h") for name in ("precision", "prevalence", "recall")]
        assert found == pytest.approx([0.56, 0.5, 0.5], abs=0.05)
        running.process.send_signal(signal.SIGINT)
        assert running.process.wait(20) == 0
    told = [
        r"No change in the base rate",
        r"the world changes",
        r"fell from 89% to 4\d%. The detector is unchanged: incidents fell from 50% to (9\.\d|10|11)%",
        r"the detector gets worse",
        r"fell from 89% to 5\d%. The detector changed, not the base rate: recall fell from 80% to (4|5)\d%",
    ]
    assert re.search(".*".join(told), " ".join(running.log.read_text().split()))
