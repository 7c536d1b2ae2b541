"""Daemons for tests that must look inside one, or must not let it listen."""

import threading
from contextlib import closing, contextmanager

from monitor.config.load import load
from monitor.engine.daemon import Daemon
from tests.support.servers import eventually

REPLAY = {"listen": "127.0.0.1:0", "clock": "events"}


@contextmanager
def in_this_process(config):
    """It reads and counts, and is ready. It listens only if the test serves it."""
    with closing(Daemon(load(config))) as daemon:
        loop = threading.Thread(target=daemon.run)
        loop.start()

        def is_ready():
            assert daemon.status.ready

        try:
            eventually(is_ready)
            yield daemon
        finally:
            daemon.stop()
            loop.join()


def rejected(scrape, **labels):
    """By reason, those that are not 0."""
    return {s.labels["reason"]: s.value for s in scrape.all("detector_monitor_rejected_total", **labels) if s.value}
