import tempfile
import threading
from contextlib import closing
from pathlib import Path

import click

from monitor.cli.logs import start_logging
from monitor.cli.signals import on_stop_signal


def address(text: str) -> str:
    from monitor.config.settings import checked_address

    return checked_address(text)


@click.command()
@click.option("--listen", type=address, default="127.0.0.1:19731", show_default=True)
@click.option(
    "--speed", type=click.FloatRange(0.01, 24), default=1, show_default=True, help="Simulated hours a second, at most."
)
def demo(listen: str, speed: float) -> None:
    """Run the daemon on a simulated stream. It needs nothing else."""
    from monitor.server.serving import serving
    from monitor.simulate.demo import Demo

    start_logging("text", "warning")
    with tempfile.TemporaryDirectory(prefix="monitor-demo-") as state:
        show, stop = Demo(Path(state), listen, speed), threading.Event()
        on_stop_signal(show.daemon.stop)
        with closing(show.daemon), serving(show.daemon) as url:
            click.echo(f"The daemon is at {url}/ and {url}/metrics. Its clock runs at {speed:g}h a second.")
            player = threading.Thread(target=show.play, args=(click.echo, stop))
            player.start()
            try:
                show.daemon.run()
            finally:
                stop.set()
                player.join()
