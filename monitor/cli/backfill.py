from pathlib import Path

import click

from monitor.cli import options
from monitor.cli.notes import echo_notes
from monitor.cli.progress import progress_bar
from monitor.errors import UserError, printable


@click.command()
@options.config_argument
@options.file_options
@click.option("--force", is_flag=True, help="Load it even if its two sides do not seem to fit each other.")
def backfill(config: Path, force: bool, **files: tuple[str, ...]) -> None:
    """Load history from files into the daemon's ledger.

    It takes the files named here, or else those under `history` in CONFIG. The daemon may be running.
    What overlaps the live feed, or an earlier backfill, counts once.
    """
    from monitor.config.load import load
    from monitor.config.stand_ins import stand_ins
    from monitor.decode.reasons import ADVICE
    from monitor.engine import backfill
    from monitor.onboarding.check import misfits

    settings = load(config)
    feeds = [file for _, file in stand_ins(settings, files)] or settings.history_feeds
    if not feeds:
        raise UserError("Name the files with --decisions and --confirmations, or under `history` in the settings.")
    with progress_bar() as on_progress:
        faults = [] if force else misfits(settings, feeds, on_progress)
    if faults:
        raise UserError(
            "\n".join([*faults, "Nothing was loaded, since that cannot be undone. Mend it, or pass --force."])
        )
    notes: list[str] = []
    with progress_bar() as on_progress:
        found = backfill.backfill(settings, feeds, on_progress, notes)
    for source, counts in found.items():
        click.echo(printable(f"{source}: {counts.pop('loaded', 0):,} records loaded."))
        for reason, count in counts.items():
            click.echo(f"  {count:,} rejected as {reason}. {ADVICE[reason]}")
    for kind, effect in (
        ("confirmations", "its alerts count as false"),
        ("decisions", "its incidents count as missed"),
    ):
        if not any(feed.kind == kind for feed in feeds):
            notes.append(f"This history had no {kind}. Unless the ledger has those of its period, {effect}.")
    echo_notes(notes)
