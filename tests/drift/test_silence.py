"""A feed of confirmations that has stopped is not a bad detector."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from pyarrow import csv

from monitor.queries.silences import silences
from monitor.times import SECOND
from tests.drift.worlds import World, hours_after
from tests.support.feeding import Feeder
from tests.support.inputs import BY_ID, DAY, HOUR, T0, items, matrix, monitor, report, report_on
from tests.support.servers import Scrape, daemon

LIVE = {"listen": "127.0.0.1:0", "clock": "events"}
STOP = T0 + 9 * DAY


def until(table, end, start=0):
    return table.filter(pc.and_(pc.greater_equal(table["time"], start), pc.less(table["time"], end)))


def state(scrape):
    return scrape.value("detector_monitor_confirmations_stalled"), round(
        scrape.value("detector_monitor_held_seconds") / HOUR
    )


@pytest.mark.parametrize("resumes", [False, True])
def test_a_report_points_out_a_gap_and_blames_no_detector(tmp_path, resumes):
    world = World(12 if resumes else 10)
    heard = world.confirmations(world.incident & ((world.known < STOP) | (world.known > STOP + DAY)))
    result = world.report(tmp_path, {"objectives": {"*": {"min_precision": 0.45}}}, confirmations=heard)
    [gap], [row] = result["gaps"], result["detectors"]
    assert (gap["source"], round(hours_after(9, gap["start"])), bool(gap["end"])) == ("confirmations.csv", 0, resumes)
    assert (result["drift"], row["objectives"]["min_precision"]["breached"]) == ([], False)
    assert hours_after(world.days, result["window"]["end"]) == -1
    assert "They raise no alarm" in " ".join(monitor("report", tmp_path / "monitor.yaml").out.split())


def test_nights_and_weekends_off_are_no_gap_but_a_working_day_is(tmp_path):
    world = World(26.7, horizon=7 * DAY)
    world.in_office_hours()
    assert world.report(tmp_path)["gaps"] == []
    [gap] = world.report(tmp_path, confirmations=until(world.confirmations(), world.end - DAY // 2))["gaps"]
    assert gap["end"] is None


def test_when_the_decisions_stop_too_there_is_nothing_to_wait_for(tmp_path):
    world = World(5)
    assert report(world.write(tmp_path), "--as-of", world.end + 3 * DAY)["gaps"] == []


def test_a_stall_holds_the_settling_and_its_backlog_gives_the_same_counts(tmp_path):
    world = World(10)
    whole = matrix(report(world.write(tmp_path))["detectors"][0])
    config = world.write(tmp_path, LIVE, confirmations=until(world.confirmations(), STOP))
    with daemon(config) as running:
        scrape = running.until_ready()
        assert state(scrape) == (1, 24)
        assert scrape.value("detector_monitor_edge_timestamp_seconds") <= STOP - HOUR + 60
        assert scrape.value("detector_precision_ratio", window="1d") > 0.4
        assert {sample.value for sample in scrape.all("detector_drift")} == {0}
        world.write(tmp_path, LIVE)
        scrape = running.until(Scrape.matrix, whole)
        assert (state(scrape), scrape.all("detector_alarm_timestamp_seconds")) == ((0, 0), [])


@pytest.mark.parametrize("way", ["record", "api", "command"])
def test_a_heartbeat_or_the_operator_releases_it(tmp_path, way):
    world = World(3)
    config = world.write(tmp_path, LIVE | {"confirmations": {"http": "/verdicts"}})
    with daemon(config) as running:
        running.http.post("/verdicts", json=until(world.confirmations(), T0 + 2 * DAY).to_pylist())
        running.until(state, (1, 24))
        if way == "record":
            assert running.http.post("/verdicts", json={"heartbeat": True, "time": world.end}).json()["accepted"] == 1
        elif way == "api":
            assert running.http.post("/api/heartbeat", headers={"Origin": "http://localhost"}).status_code == 403
            assert running.http.post("/api/heartbeat").json()["source"] == "/verdicts"
        else:
            assert "/verdicts no longer holds" in monitor("release", config).out
            assert "No silent source" in monitor("release", config).err
        running.until(state, (0, 0))
        running.until(lambda scrape: scrape.value("detector_monitor_window_incomplete_ratio", window="1d") > 0.9, True)
        assert running.scrape().all("detector_alarm_timestamp_seconds") == []


def test_a_nightly_export_holds_the_edge_and_is_stalled_only_when_overdue(tmp_path):
    world, feeder = World(8, per_day=1200), Feeder(tmp_path, BY_ID)
    feeder.add("decisions", world.decisions().to_pylist())
    for night in range(T0 + DAY, T0 + 6 * DAY, DAY):
        feeder.add("confirmations", until(world.confirmations(), night, night - DAY).to_pylist(), now=night * SECOND)
    for hours, stalled in ((20, set()), (40, {"/confirmations"})):
        quiet = silences(feeder.ledger, feeder.settings, (night + hours * HOUR) * SECOND)
        assert (quiet.heard / SECOND == pytest.approx(night, abs=HOUR), quiet.stalled) == (True, stalled)


def test_max_silence_replaces_the_habits(tmp_path):
    world = World(5)
    source = {"confirmations": {"file": "confirmations.csv", "max_silence": "2d"}}
    for days, gaps in ((1, 0), (3, 1)):
        heard = until(world.confirmations(), world.end - days * DAY)
        assert len(world.report(tmp_path, source, confirmations=heard)["gaps"]) == gaps


def with_side_file(tmp_path, world, side, **tables):
    sources = {"confirmations": [{"file": "confirmations.csv"}, {"file": "side.csv"}]}
    csv.write_csv(side, tmp_path / "side.csv")
    return world.report(tmp_path, sources, **tables)


def test_a_stray_record_of_another_source_does_not_excuse_a_stall(tmp_path):
    world = World(10)
    side = until(world.confirmations(), STOP, STOP - DAY)[:1]
    result = with_side_file(tmp_path, world, side, confirmations=until(world.confirmations(), STOP))
    assert ([gap["source"] for gap in result["gaps"]], result["drift"]) == (["confirmations.csv"], [])


@pytest.mark.parametrize("main_from", [0, 3])
def test_a_source_that_has_ended_beside_one_that_goes_on_is_not_awaited(tmp_path, main_from):
    world = World(5 if main_from else 9)
    side, main = (
        until(world.confirmations(), T0 + 3 * DAY),
        until(world.confirmations(), world.end, T0 + main_from * DAY),
    )
    assert with_side_file(tmp_path, world, side, confirmations=main)["gaps"] == []


def test_a_daily_batch_that_stops_is_a_gap(tmp_path):
    world = World(22, horizon=3 * DAY)
    world.known = world.known // DAY * DAY + DAY
    assert world.report(tmp_path)["gaps"] == []
    result = world.report(tmp_path, confirmations=until(world.confirmations(), T0 + 15 * DAY))
    assert (len(result["gaps"]), result["drift"]) == (1, [])


def test_a_source_that_never_spoke_is_overdue_after_its_max_silence(tmp_path):
    world = World(1)
    source = {"confirmations": {"file": "confirmations.csv", "max_silence": "2h"}}
    result = world.report(
        tmp_path, source | {"objectives": {"*": {"min_precision": 0.3}}}, confirmations=world.confirmations()[:0]
    )
    assert (len(result["gaps"]), result["detectors"][0]["objectives"]["min_precision"]["breached"]) == (1, False)


def test_a_volume_that_stops_blames_no_detector(tmp_path):
    world = World(14)
    volume = pa.table({"time": np.arange(T0, STOP, HOUR), "count": [100] * 9 * 24})
    result = world.report(tmp_path, {"population": "alerts"}, "--window", "7d", volume=volume)
    assert [(gap["source"], hours_after(9, gap["start"])) for gap in result["gaps"]] == [("volume.csv", 0)]
    assert (result["drift"], result["detectors"][0]["attribution"]["cause"]) == ([], None)


def test_heartbeats_in_a_file_are_no_confirmations(tmp_path):
    decisions, confirmations = items(tp=8, fp=2, fn=2, tn=88)
    beats = [{"heartbeat": value, "time": T0 + hour * HOUR} for hour, value in enumerate([True, "yes", 1])]
    result = report_on(tmp_path, BY_ID, decisions, beats + confirmations)
    assert (matrix(result["detectors"][0]), result["combined"]["incidents"], result["rejected"]) == (
        (8, 2, 2, 88),
        10,
        {},
    )
    assert "heartbeat=true" in monitor("check", tmp_path / "monitor.yaml").out
