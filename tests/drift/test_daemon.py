from monitor.times import SECOND, parse_time
from tests.drift.worlds import World, step
from tests.support.inputs import monitor, report
from tests.support.servers import daemon

LIVE = {"listen": "127.0.0.1:0", "clock": "events"}


def active(scrape):
    return {(s.labels["metric"], s.labels["direction"]) for s in scrape.all("detector_drift") if s.value}


def test_the_daemon_raises_what_the_report_lists_long_after_the_baseline_expired(tmp_path):
    config = World(130, per_day=1000, prevalence=step(124, 0.1, 0.25)).write(tmp_path, LIVE)
    result = report(config, "--window", "1d")
    listed = {(a["metric"], a["cause"], parse_time(a["fired"]) / SECOND) for a in result["drift"] if not a["cleared"]}
    assert len(listed) == 3
    for _ in range(2):
        with daemon(config) as running:
            scrape = running.until_ready()
        alarms = scrape.all("detector_alarm_timestamp_seconds")
        assert {(s.labels["metric"], s.labels["cause"], s.value) for s in alarms} == listed
        [row] = result["detectors"]
        assert scrape.value("detector_baseline_ratio", metric="precision") == row["baseline"]["precision"]
        part = scrape.value("detector_precision_change_ratio", window="1d", part="base_rate")
        assert part == row["attribution"]["base_rate_part"]
        assert scrape.value("detector_cause", window="1d", cause="base_rate") == 1


def test_an_accepted_normal_ends_the_alarms_is_stored_and_is_watched_in_turn(tmp_path):
    change = {"prevalence": step(16, 0.1, 0.25), "tpr": step(20, 0.8, 0.3)}
    world = World(22, **change)
    early = {
        "decisions": world.decisions(world.day < 19),
        "confirmations": world.confirmations(world.incident & (world.day < 19)),
    }
    config = world.write(tmp_path, LIVE, **early)
    with daemon(config) as running:
        assert ("prevalence", "up") in active(running.until_ready())
        assert 'no detector "other"' in monitor("accept", config, "--detector", "other").err
        assert "Ended: default, prevalence up" in monitor("accept", config).out
        running.until(active, set())
        assert "No alarm is active" in monitor("accept", config).err
    world.write(tmp_path, LIVE)
    with daemon(config) as running:
        scrape = running.until_ready()
        assert ("recall", "down") in active(scrape)
        assert ("prevalence", "up") not in active(scrape)
        assert 0.23 < scrape.value("detector_baseline_ratio", metric="prevalence") < 0.27
    assert monitor("accept", config, "--undo").code == 0
    with daemon(config) as running:
        assert ("prevalence", "up") in active(running.until_ready())


def test_backfilled_history_is_a_baseline_on_the_first_day(tmp_path):
    files = {kind: {"file": f"{kind}.csv"} for kind in ("decisions", "confirmations")}
    live = {kind: {"http": f"/{kind}"} for kind in files}
    config = World(30).write(tmp_path, LIVE | live | {"history": files})
    assert monitor("backfill", config).code == 0
    with daemon(config) as running:
        running.until(lambda scrape: round(scrape.value("detector_baseline_ratio", metric="recall"), 1), 0.8)
