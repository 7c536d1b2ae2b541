"""Runs the rigged monitor, and switches its faults."""

import json
import os
from pathlib import Path

from tests.support.servers import command


def rigged_daemon(config, **faults):
    switch(config, **faults)
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    module = "tests.faults.rigged_monitor"
    return command(config.parent, "run", config, module=module, cwd=config.parent, env=environment)


def switch(config, **faults):
    """The daemon sees them all at once."""
    path = config.with_name("faults.json")
    earlier = json.loads(path.read_text()) if path.exists() else {}
    path.with_suffix(".tmp").write_text(json.dumps(earlier | faults))
    path.with_suffix(".tmp").rename(path)
