"""`monitor`, with the faults that faults.json in the working directory names at each moment.

`clock`: the seconds by which the system's clock is off. `uptime`: those that were spent in a suspend. `boot`: the name
of this boot. `hang`: Kafka's client does not return. `stall`: nor does the ledger. `limits`: constants to replace.
"""

import json
import time
from pathlib import Path
from unittest.mock import patch

from kafka import KafkaAdminClient

from monitor import times
from monitor.cli.main import main
from monitor.engine import wall
from monitor.ledger.ledger import Ledger


def _fault(name, default=0):
    return json.loads(Path("faults.json").read_text()).get(name, default)


def _shifted(clock, fault):
    return lambda: clock() + _fault(fault) * times.SECOND


def _hanging(call, fault):
    def hanging(*arguments, **options):
        while _fault(fault):
            time.sleep(0.1)
        return call(*arguments, **options)

    return hanging


if __name__ == "__main__":
    times.now = _shifted(times.now, "clock")
    wall.uptime = _shifted(wall.uptime, "uptime")
    wall.boot_id = lambda: _fault("boot", "first")
    KafkaAdminClient.list_partition_offsets = _hanging(KafkaAdminClient.list_partition_offsets, "hang")
    Ledger.append = _hanging(Ledger.append, "stall")
    for name, value in _fault("limits", {}).items():
        patch(name, value).start()
    main()
