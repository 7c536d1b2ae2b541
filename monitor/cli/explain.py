import json
from pathlib import Path
from typing import Any

import click

from monitor.cli import options
from monitor.cli.notes import echo_notes
from monitor.cli.report import window


def text(given: str) -> str:
    """Raises ValueError for bytes that are not UTF-8, which no event can hold."""
    return given.encode().decode()


@click.command()
@options.config_argument
@click.option("--id", type=text, metavar="ID", help="An item, or an incident's own id.")
@click.option("--entity", type=text, metavar="NAME", help="A service, host or account. Needs --at.")
@click.option("--at", type=options.time, help="When to look at the entity: a time, or `now`.")
@click.option("--within", type=window, default="1h", show_default=True, help="How far from --at to look.")
@click.option("--detector", type=text, metavar="NAME", help="Only its decisions, and what each incident is to it.")
@click.option("--limit", type=click.IntRange(1), default=10, show_default=True, help="Of each kind, up to 200.")
@click.option("--as-of", type=options.time, help="Read the files, with this clock: a time, or `now`.")
@click.option("--format", "style", type=click.Choice(["table", "json"]), default="table", show_default=True)
@options.file_options
def explain(config: Path, as_of: int | None, style: str, **given: Any) -> None:
    """Say why an alert or an incident was counted as it was."""
    from monitor.cli.asking import ask
    from monitor.config.load import load
    from monitor.export.listing import explanation_text
    from monitor.queries.explain import Explain

    question = Explain(**{name: given.pop(name) for name in Explain.model_fields})
    # Before any file is read.
    question.check()
    answer = ask(load(config), question, as_of, **given)
    if style == "json":
        click.echo(json.dumps(answer, indent=2))
        return
    click.echo(explanation_text(answer), nl=False)
    echo_notes(answer["notes"])
