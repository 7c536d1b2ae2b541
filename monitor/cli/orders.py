from pathlib import Path

import click

from monitor.cli import options
from monitor.errors import printable


@click.command()
@options.config_argument
@click.option("--detector", help="Only this one, with its segments.  [default: everything]")
@click.option("--since", type=options.time, help="Where the new normal begins.  [default: after the latest change]")
@click.option("--undo", is_flag=True, help="Go back to the baseline that was learned or stated.")
def accept(config: Path, detector: str | None, since: int | None, undo: bool) -> None:
    """Accept a change as the new normal, which ends its alarms."""
    from monitor.cli.asking import ask
    from monitor.config.load import load
    from monitor.queries.orders import Accept

    answer = ask(load(config), Accept(detector=detector, since=since, undo=undo))
    click.echo("The first baseline holds again." if undo else f"The baseline is learned afresh from {answer['since']}.")
    for alarm in answer["alarms"]:
        click.echo(printable("  Ended: {detector}, {metric} {direction}".format_map(alarm)))


@click.command()
@options.config_argument
@click.option("--source", help="Only this one.  [default: all that are silent]")
def release(config: Path, source: str | None) -> None:
    """Let decisions settle, though a feed of confirmations is silent."""
    from monitor.cli.asking import ask
    from monitor.config.load import load
    from monitor.queries.orders import Release

    for name in ask(load(config), Release(source=source))["released"]:
        click.echo(printable(f"{name} no longer holds the settling. Confirmations that come later still count."))
