"""The daemon on the wall clock, with the default retention, while the system's clock is set."""

import time

from tests.faults.rigging import rigged_daemon, switch
from tests.support.inputs import BY_ID, DAY, HOUR, items, write_settings
from tests.support.servers import Scrape

YEAR = 365 * DAY
POSTED = {kind: [{"http": f"/{kind}"}] for kind in ("decisions", "confirmations")} | {"listen": "127.0.0.1:0"}


def post(running, decisions, confirmations):
    for kind, events in (("decisions", decisions), ("confirmations", confirmations)):
        if events:
            assert running.http.post(f"/{kind}", json=events).json()["accepted"] == len(events)


def days_ahead(scrape):
    return round((scrape.value("detector_monitor_clock_timestamp_seconds") - time.time()) / DAY)


def days_of_skew(scrape):
    return round(scrape.value("detector_monitor_wall_clock_skew_seconds") / DAY)


def with_pending(scrape):
    return (*scrape.matrix(), scrape.value("detector_pending_decisions"))


def test_a_jump_changes_no_figure_and_a_suspend_is_caught_up(tmp_path):
    config, now = write_settings(tmp_path, BY_ID | POSTED), int(time.time())
    with rigged_daemon(config) as running:
        for count, days in enumerate((365, -365), 1):
            running.until_ready()
            switch(config, clock=days * DAY)
            running.until(days_of_skew, days)
            decisions, confirmations = items(tp=1, time=now - count)
            # This one is dated by its receipt, and would be past the horizon after a jump ahead.
            post(running, decisions, [{"id": confirmations[0]["id"], "incident": True}])
            post(running, *items(fp=1, time=now - count * DAY))
            assert days_ahead(running.until(with_pending, (0, count, 0, 0, count))) == 0

    with rigged_daemon(config, clock=YEAR) as running:
        scrape = running.until_ready()
        assert (with_pending(scrape), days_ahead(scrape), days_of_skew(scrape)) == ((0, 2, 0, 0, 2), 0, 365)
        switch(config, clock=0)
        running.until(days_of_skew, 0)
        switch(config, clock=3 * DAY, uptime=3 * DAY)
        assert days_ahead(running.until(with_pending, (2, 2, 0, 0, 0))) == 3


def test_a_wrong_clock_after_a_reboot_is_taken_back_and_a_real_downtime_is_caught_up(tmp_path):
    config, now = write_settings(tmp_path, BY_ID | POSTED), int(time.time())
    decisions, confirmations = items(tp=2, fp=1, time=now - 2 * HOUR)
    with rigged_daemon(config) as running:
        post(running, decisions, confirmations[:1])
        running.until(Scrape.matrix, (1, 2, 0, 0))

    with rigged_daemon(config, boot="second", clock=YEAR) as running:
        running.until(days_ahead, 365)
        post(running, *items(tn=1, time=now - HOUR - 600))
        switch(config, clock=0)
        # It can only match if its decision has not expired.
        post(running, [], confirmations[1:])
        assert days_ahead(running.until(Scrape.matrix, (2, 1, 0, 1))) == 0

    with rigged_daemon(config, boot="third", clock=90 * DAY) as running:
        post(running, *items(fn=1, time=now + 89 * DAY))
        assert days_ahead(running.until(Scrape.matrix, (0, 0, 1, 0))) == 90
        # A day later the leap is proven, and what it left behind expires.
        switch(config, clock=92 * DAY, uptime=2 * DAY)
        post(running, *items(tn=1, time=now + 91 * DAY))
        running.until(lambda _: running.http.post("/decisions", json=decisions).json()["rejected"], 3)
