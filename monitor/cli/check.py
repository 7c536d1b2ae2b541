from pathlib import Path

import click

from monitor.cli import options
from monitor.cli.notes import echo_notes
from monitor.errors import printable


@click.command()
@options.config_argument
@click.option("--sample", type=click.IntRange(1), default=1_000_000, show_default=True, help="Records of each source.")
@options.file_options
def check(config: Path, sample: int, **files: tuple[str, ...]) -> None:
    """Sample the sources in CONFIG, and name likely mistakes.

    It ends with status 1 if it finds any.
    """
    from monitor.config.load import load
    from monitor.config.stand_ins import with_stand_ins
    from monitor.onboarding import check

    checked = check.check(with_stand_ins(load(config), files), sample)
    click.echo("\n".join(map(printable, checked.lines)))
    echo_notes(checked.problems)
    if checked.problems:
        raise SystemExit(1)
    click.echo(f"\nFound no mistake{'' if checked.complete else ' in what could be sampled'}.")
