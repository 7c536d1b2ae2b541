"""Starts the daemon and kills it, again and again."""

import sys
import time

from tests.support.servers import daemon, running


def kill_repeatedly(config, kills, random):
    """One kill in five comes while it starts, and recovers from the one before."""
    startup = 1.0
    for number in range(kills):
        began = time.monotonic()
        if number % 5 == 2:
            with running([sys.executable, "-m", "monitor", "run", config], config.parent / "daemon.log") as process:
                time.sleep(random.uniform(0.6, 1.1) * startup)
                assert process.poll() is None
        else:
            with daemon(config) as started:
                startup = time.monotonic() - began
                time.sleep(random.uniform(0.2, 3))
                assert started.process.poll() is None
