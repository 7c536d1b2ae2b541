"""The tests' faults, many times over or for minutes. Each run fails unless the counts equal the simulator's truth."""

import time
from pathlib import Path
from random import Random

from tests.faults.killing import kill_repeatedly
from tests.faults.load import Load
from tests.support.broker import kafka_broker
from tests.support.servers import daemon


def kills(work: Path, count: int) -> None:
    with kafka_broker(work) as cluster:
        load = Load(work, cluster.addresses["PLAINTEXT"], per_day=1_500_000)
        with load.flowing():
            kill_repeatedly(load.config, count, Random())
        acknowledged = load.acknowledged
        with daemon(load.config) as running:
            scrape = load.until_counted(running, 300)
    print(f"{count} kills, {load.decisions:,} decisions, {acknowledged:,} posts acknowledged between the kills.")
    print(f"tp, fp, fn and tn equal the truth: {scrape.matrix()}")


def outage(work: Path, minutes: float) -> None:
    with kafka_broker(work) as cluster:
        load = Load(work, cluster.addresses["PLAINTEXT"], per_day=30_000)
        with daemon(load.config) as running:
            for fault in (cluster.frozen, cluster.stopped):
                with load.flowing():
                    time.sleep(10)
                with load.flowing(to_kafka=False), fault():
                    end = time.monotonic() + 60 * minutes
                    while time.monotonic() < end:
                        running.http.get("/-/healthy").raise_for_status()
                        time.sleep(1)
                back = time.monotonic()
                load.until_counted(running, 300)
                seconds = time.monotonic() - back
                print(f"Broker {fault.__name__} for {minutes:g} min: healthy throughout, right {seconds:.0f} s later.")
            with load.flowing():
                time.sleep(10)
            scrape = load.until_counted(running)
    print(f"{load.decisions:,} decisions. tp, fp, fn and tn equal the truth: {scrape.matrix()}")
