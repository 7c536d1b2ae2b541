from tests.faults.load import Load
from tests.faults.rigging import rigged_daemon

IMPATIENT = {f"monitor.sources.{module}.TIMEOUT_MS": 2000 for module in ("kafka", "kafka_client")}


def sources_down(scrape):
    return sum(not sample.value for sample in scrape.all("detector_monitor_source_up"))


def test_a_broker_that_freezes_and_then_restarts_only_delays_the_counts(tmp_path, cluster, broker):
    load = Load(tmp_path, broker)
    with rigged_daemon(load.config, IMPATIENT) as running:
        with load.flowing():
            running.until(lambda scrape: all(each.value for each in scrape.all("detector_monitor_records_total")), True)
        with load.flowing(to_kafka=False):
            with cluster.frozen():
                running.until(sources_down, 2)
                assert running.http.get("/-/healthy").status_code == 200
            with cluster.stopped():
                assert sources_down(running.scrape()) == 2
        with load.flowing():
            running.until(sources_down, 0)
        scrape = load.until_counted(running)
    assert not any(each.value for each in scrape.all("detector_monitor_topic_resets_total"))
