import json
from pathlib import Path
from typing import Any

import click

from monitor.cli import options
from monitor.cli.explain import text
from monitor.cli.notes import echo_notes
from monitor.cli.report import window

_OUTCOMES = ["tp", "fp", "fn", "tn", "unlabelled", "ignored", "pending", "detected", "missed"]


@click.command()
@options.config_argument
@click.option("--outcome", type=click.Choice(_OUTCOMES), required=True)
@click.option("--detector", type=text, metavar="NAME", help="[default: all, combined]")
@click.option("--group", type=text, metavar="NAME", help="One of the settings' `groups`.")
@click.option("--segment", type=text, metavar="JSON", help="""Such as '{"region": "eu"}'.""")
@click.option("--window", type=window, help="Such as 7d.  [default: all that is settled]")
@click.option("--limit", type=click.IntRange(1), default=100, show_default=True, help="Events a page, up to 10,000.")
@click.option("--after", type=text, metavar="NEXT", help="Go on where the page before ended.")
@click.option("--as-of", type=options.time, help="Read the files, with this clock: a time, or `now`.")
@click.option("--format", "style", type=click.Choice(["table", "json", "csv"]), default="table", show_default=True)
@options.file_options
def events(config: Path, as_of: int | None, style: str, **given: Any) -> None:
    """List the decisions or incidents behind a count, newest first."""
    from monitor.cli.asking import ask
    from monitor.config.load import load
    from monitor.export.listing import events_csv, events_table
    from monitor.queries.outcomes import Outcomes

    question = Outcomes(**{name: given.pop(name) for name in Outcomes.model_fields})
    answer = ask(load(config), question, as_of, **given)
    if style == "json":
        click.echo(json.dumps(answer, indent=2))
        return
    click.echo(events_table(answer) if style == "table" else events_csv(answer), nl=False)
    more = (
        [f"This is one page of {answer['total']:,}. For the next, add --after={answer['next']}"]
        if answer["next"]
        else []
    )
    echo_notes([*answer["notes"], *more], err=style == "csv")
