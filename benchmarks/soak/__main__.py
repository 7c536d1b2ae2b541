import tempfile
from pathlib import Path

import click

from benchmarks.soak import faults, flat


@click.group()
@click.pass_context
def soak(context: click.Context) -> None:
    """Long runs of the real daemon. Each fails unless its counts equal the simulator's truth."""
    context.obj = Path(context.with_resource(tempfile.TemporaryDirectory(prefix="monitor-soak-")))


@soak.command()
@click.option("--count", default=100, show_default=True)
@click.pass_obj
def kills(work: Path, count: int) -> None:
    """Kill the daemon at random moments, while Kafka, files and HTTP feed it."""
    faults.kills(work, count)


@soak.command()
@click.option("--minutes", default=6.0, show_default=True, help="Over 5, a call that hangs fails /-/healthy.")
@click.pass_obj
def outage(work: Path, minutes: float) -> None:
    """Freeze the broker, and then stop it, for so long each."""
    faults.outage(work, minutes)


@soak.command("flat")
@click.option("--periods", default=10, show_default=True)
@click.option("--per-day", default=500_000, show_default=True, help="Decisions in each period.")
@click.pass_obj
def flat_command(work: Path, periods: int, per_day: int) -> None:
    """Show memory and disk over many retention periods."""
    flat.flat(work, periods, per_day)


soak()
