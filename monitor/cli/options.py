"""Arguments that several commands share."""

from collections.abc import Callable
from pathlib import Path

import click

from monitor import times

config_argument = click.argument("config", type=click.Path(dir_okay=False, path_type=Path))


# Click takes a function as a type, shows its name in --help, and reports its ValueError.
def duration(text: str) -> int:
    return times.parse_duration(text)


def time(text: str) -> int:
    return times.parse_time(text)


def file_options(command: Callable[..., None]) -> Callable[..., None]:
    """Files to be read with the mapping of a source. The command gets them by the kind of their records."""
    for kind in ("volume", "confirmations", "decisions"):
        text = f"A file or pattern with the fields of the source of {kind}. Among several, name the SOURCE."
        command = click.option(f"--{kind}", metavar="[SOURCE=]FILE", multiple=True, help=text)(command)
    return command
