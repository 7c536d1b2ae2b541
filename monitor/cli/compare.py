from pathlib import Path

import click

from monitor.cli import options
from monitor.cli.answering import echo_answer, question_options
from monitor.errors import UserError


@click.command()
@options.config_argument
@click.argument("champion", required=False)
@click.argument("challenger", required=False)
@question_options
def compare(
    config: Path,
    champion: str | None,
    challenger: str | None,
    window: str | None,
    as_of: int | None,
    style: str,
    **files: tuple[str, ...],
) -> None:
    """Compare two detectors on the same items. With none named, list those that catch nothing of their own."""
    from monitor.cli.asking import ask
    from monitor.config.load import load
    from monitor.export.comparison import comparison_table, redundancy_table
    from monitor.queries.comparison import Compare
    from monitor.queries.redundancy import Redundancy

    if champion is None:
        echo_answer(ask(load(config), Redundancy(window=window), as_of, **files), style, redundancy_table)
    elif challenger is None:
        raise UserError(f"Name a second detector to compare {champion} with, or none to look at the whole fleet.")
    else:
        question = Compare(champion=champion, challenger=challenger, window=window)
        echo_answer(ask(load(config), question, as_of, **files), style, comparison_table)
