from pathlib import Path
from typing import Any

import click

from monitor.cli import options
from monitor.cli.answering import echo_answer, question_options
from monitor.errors import UserError
from monitor.events import FIELDS


@click.command()
@options.config_argument
@click.option("--detector", metavar="NAME", help="[default: the only one]")
@click.option("--max-alerts-per-day", type=float, metavar="N", help="The best recall that N alerts a day allow.")
@click.option("--min-recall", type=float, metavar="R", help="The fewest alerts that promise this recall, such as 0.9.")
@click.option("--min-precision", type=float, metavar="P", help="The best recall at this precision, such as 0.5.")
@click.option("--cost-fp", type=float, metavar="X", help="The cost of a false alert.")
@click.option("--cost-fn", type=float, metavar="Y", help="The cost of a missed incident.")
@click.option("--prevalence", type=float, metavar="P", help="Choose and restate for this base rate, such as 0.01.")
@click.option("--split", type=options.time, help="Choose on what is before it.  [default: 70% into the period]")
@click.option("--final", is_flag=True, help="Judge the choice on what is after the split. Do so once, at the end.")
@question_options
def tune(config: Path, as_of: int | None, style: str, **given: Any) -> None:
    """Choose a detector's threshold for a goal, and judge it on a held-out period."""
    from pydantic import ValidationError

    from monitor.cli.asking import ask
    from monitor.config.load import load
    from monitor.export.tuning import tuning_table
    from monitor.queries.tuning import Tune

    files = {kind: given.pop(kind) for kind in FIELDS}
    try:
        question = Tune(**given)
    except ValidationError as error:
        fault = error.errors()[0]
        option = str(fault["loc"][0]).replace("_", "-")
        hint = " Write a share, such as 0.9." * (option in ("min-recall", "min-precision", "prevalence"))
        raise UserError(f"--{option} {fault['input']}: {fault['msg']}.{hint}") from None
    # Before any file is read.
    question.goal()
    echo_answer(ask(load(config), question, as_of, **files), style, tuning_table)
