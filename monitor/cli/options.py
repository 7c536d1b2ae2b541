"""Arguments that several commands share."""

from pathlib import Path

import click

from monitor import times

config_argument = click.argument("config", type=click.Path(dir_okay=False, path_type=Path))


# Click takes a function as a type, shows its name in --help, and reports its ValueError.
def duration(text: str) -> int:
    return times.parse_duration(text)


def time(text: str) -> int:
    return times.parse_time(text)
