"""`monitor`, with faults that a test switches through files in the working directory.

`clock` holds the seconds by which the system's clock is off, `uptime` those that were spent in a suspend, and `boot`
the name of this boot. While `hang` exists, Kafka's client does not return. `limits` has constants to replace, as JSON.
"""

import json
import time
from pathlib import Path
from unittest.mock import patch

from kafka import KafkaAdminClient

from monitor import times
from monitor.cli.main import main
from monitor.engine import wall


def _read(name, default):
    return json.loads(Path(name).read_text()) if Path(name).exists() else default


def _shifted(clock, *names):
    return lambda: clock() + sum(_read(name, 0) for name in names) * times.SECOND


def _hanging(call):
    def hanging(*arguments, **options):
        while Path("hang").exists():
            time.sleep(0.1)
        return call(*arguments, **options)

    return hanging


if __name__ == "__main__":
    times.now = _shifted(times.now, "clock")
    wall.uptime = _shifted(wall.uptime, "uptime")
    wall.boot_id = lambda: _read("boot", "first")
    KafkaAdminClient.list_partition_offsets = _hanging(KafkaAdminClient.list_partition_offsets)
    for name, value in _read("limits", {}).items():
        patch(name, value).start()
    main()
