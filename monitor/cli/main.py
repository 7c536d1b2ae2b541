"""The entry point."""

import sys
from typing import NoReturn

import click

from monitor.cli import process, signals
from monitor.cli.backfill import backfill
from monitor.cli.check import check
from monitor.cli.compare import compare
from monitor.cli.demo import demo
from monitor.cli.events import events
from monitor.cli.explain import explain
from monitor.cli.ingest import ingest
from monitor.cli.init import init
from monitor.cli.orders import accept, release
from monitor.cli.report import report
from monitor.cli.run import run
from monitor.cli.simulate import simulate
from monitor.cli.state import backup, recount, restore
from monitor.cli.tune import tune
from monitor.errors import UserError, printable, with_causes

_COUNTING = (demo, init, check, run, ingest, report, backfill, simulate)
_ASKING = (events, explain, tune, compare)
_OPERATING = (accept, release, backup, restore, recount)


@click.group(
    commands=[*_COUNTING, *_ASKING, *_OPERATING],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="detector-monitor")
def monitor() -> None:
    """Precision, recall and prevalence of a detector, from its alerts and their later confirmations."""


def main() -> None:
    process.prepare()
    signals.unwind_on_signal()
    try:
        monitor(prog_name="monitor")
    except UserError as error:
        _refuse(str(error))
    except Exception as error:
        from monitor.sources.disk import lack_of_room

        # This is what DuckDB makes of Ctrl-C. The words and the code are click's.
        if any(str(each) == "Query interrupted" for each in with_causes(error)):
            sys.exit("Aborted!")
        if not (reason := lack_of_room(error)):
            raise
        _refuse(f"Cannot write: {reason}.\nFiles are counted in the temporary directory, which TMPDIR can move.")


def _refuse(message: str) -> NoReturn:
    click.echo("\n".join(map(printable, message.split("\n"))), err=True)
    sys.exit(2)
