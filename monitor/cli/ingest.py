import logging
from pathlib import Path

import click

from monitor.cli.logs import start_logging
from monitor.cli.options import config_argument
from monitor.cli.run import daemon_options
from monitor.cli.signals import on_stop_signal
from monitor.errors import UserError

log = logging.getLogger(__name__)


@click.command()
@config_argument
@daemon_options
def ingest(config: Path, log_format: str, log_level: str, from_now_on: bool) -> None:
    """Store a share of the Kafka topics in CONFIG, for Spark to count. Start as many as are needed."""
    from monitor.config.load import load

    settings = load(config)
    if not settings.spark:
        raise UserError(f"{config} has no `spark` section. On one machine, `monitor run` reads the topics itself.")
    from monitor.engine.spark.ingest_daemon import IngestDaemon

    start_logging(log_format, log_level)
    daemon = IngestDaemon(settings, from_now_on)
    on_stop_signal(daemon.stop)
    log.info("Joining the group %s, and storing in %s.", settings.kafka.group, settings.spark.storage)
    daemon.run()
    log.info("Stopped.")
