"""The options and the output that `tune` and `compare` share."""

import json
from collections.abc import Callable
from typing import Any

import click

from monitor.cli import options
from monitor.cli.notes import echo_notes
from monitor.cli.report import window


def question_options(command: Callable[..., None]) -> Callable[..., None]:
    as_of = "Read the files, with this clock: a time, or `now`.  [default: the latest time in the input]"
    for option in (
        options.file_options,
        click.option("--format", "style", type=click.Choice(["table", "json"]), default="table", show_default=True),
        click.option("--as-of", type=options.time, help=as_of),
        click.option("--window", type=window, help="Such as 30d.  [default: all that is settled]"),
    ):
        command = option(command)
    return command


def echo_answer(answer: dict[str, Any], style: str, as_table: Callable[[dict[str, Any]], str]) -> None:
    if style == "json":
        click.echo(json.dumps(answer, indent=2, allow_nan=False))
    else:
        click.echo(as_table(answer), nl=False)
    echo_notes(answer["notes"], err=style == "json")
