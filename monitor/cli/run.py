import logging
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import click

from monitor.cli.logs import start_logging
from monitor.cli.options import config_argument
from monitor.cli.signals import on_stop_signal
from monitor.errors import UserError

log = logging.getLogger(__name__)


def daemon_options(command: Callable[..., None]) -> Callable[..., None]:
    levels = click.Choice(["debug", "info", "warning", "error"])
    for option in (
        click.option("--from-now-on", is_flag=True, help="Apply changed thresholds or mappings to new records only."),
        click.option("--log-level", type=levels, default="info", show_default=True),
        click.option("--log-format", type=click.Choice(["text", "json"]), default="text", show_default=True),
    ):
        command = option(command)
    return command


@click.command()
@config_argument
@daemon_options
def run(config: Path, log_format: str, log_level: str, from_now_on: bool) -> None:
    """Follow the sources in CONFIG, and serve /metrics."""
    from monitor.config.load import load
    from monitor.engine.daemon import Daemon
    from monitor.server.serving import serving

    settings = load(config)
    start_logging(log_format, log_level)
    kind = Daemon
    if settings.spark:
        from monitor.engine.spark.daemon import SparkDaemon

        kind = SparkDaemon
    with closing(kind(settings, from_now_on=from_now_on)) as daemon:
        on_stop_signal(daemon.stop)
        with serving(daemon) as address:
            log.info("Serving %s/metrics, with the state in %s.", address, settings.state)
            try:
                daemon.run()
            except UserError:
                raise
            except Exception:
                log.critical("Stopping on an error. A restart continues from what was stored.", exc_info=True)
                raise SystemExit(1) from None
    log.info("Stopped.")
