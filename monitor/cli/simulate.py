from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from monitor import times
from monitor.cli import options
from monitor.errors import UserError

_SHARE = click.FloatRange(0, 1)
_OUTPUTS = ("monitor.yaml", "truth.json", "decisions.jsonl", "confirmations.jsonl")


@click.command(context_settings={"show_default": True})
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--kafka", metavar="BROKERS", help="Write the events to topics, not files.")
@click.option("--topic-prefix", default="simulated-", help="Before `decisions` and `confirmations`.")
@click.option("--live", is_flag=True, help="After the history, go on in real time until interrupted.")
@click.option("--resume", is_flag=True, help="With --kafka: as --live, and a restart goes on with the same stream.")
@click.option("--seed", type=click.IntRange(0), default=1)
@click.option("--length", type=options.duration, default="14d")
@click.option("--start", type=options.time, help="Rounded down to the hour.  [default: --length ago]")
@click.option("--per-day", type=click.FloatRange(1, 2e8), default=10_000, help="Decisions a day.")
@click.option("--by", type=click.Choice(["id", "entity"]), default="id")
@click.option("--population", type=click.Choice(["decisions", "alerts"]), default="decisions")
@click.option("--entities", type=click.IntRange(1, 10**6), default=20)
@click.option("--prevalence", type=_SHARE, default=0.1)
@click.option("--tpr", type=_SHARE, default=0.8, help="The share of incidents that get an alert.")
@click.option("--fpr", type=_SHARE, default=0.1, help="The share of the rest that get one.")
@click.option("--horizon", type=options.duration, default="1d")
@click.option("--delay", type=options.duration, default="1h", help="The median delay of a confirmation.")
@click.option("--duplicates", type=_SHARE, default=0.0, help="The share of records that come twice.")
@click.option("--seasons/--no-seasons", default=True, help="Daily and weekly cycles.")
@click.option("--bursts/--no-bursts", default=True, help="Now and then, some hours with more incidents.")
@click.option(
    "--shift",
    type=(options.duration, _SHARE),
    multiple=True,
    metavar="AFTER PREVALENCE",
    help="A base-rate shift, such as `7d 0.02`.",
)
@click.option(
    "--degrade",
    type=(options.duration, _SHARE, _SHARE),
    multiple=True,
    metavar="AFTER TPR FPR",
    help="A change in the detector, such as `10d 0.6 0.2`.",
)
@click.option("--force", is_flag=True, help="Replace the files of an earlier run.")
def simulate(
    folder: Path,
    kafka: str | None,
    topic_prefix: str,
    live: bool,
    resume: bool,
    length: int,
    start: int | None,
    prevalence: float,
    tpr: float,
    fpr: float,
    shift: list[tuple[int, float]],
    degrade: list[tuple[int, float, float]],
    force: bool,
    **traits: Any,
) -> None:
    """Write a seeded stream into FOLDER, with its settings and its true counts."""
    from monitor.simulate import sinks, writing
    from monitor.simulate.bookmark import Bookmark
    from monitor.simulate.scenario import Phase, Scenario

    changes = [(after, {"prevalence": value}) for after, value in shift]
    changes += [(after, {"true_positive_rate": t, "false_positive_rate": f}) for after, t, f in degrade]
    phases = [Phase(0, prevalence, tpr, fpr)]
    for after, change in sorted(changes, key=lambda pair: pair[0]):
        phases.append(replace(phases[-1], after=after, **change))
    start = times.floor(times.now() - length if start is None else start, times.HOUR)
    if not length or start + length > times.now():
        raise UserError("The stream must have a length, and end in the past. Check --start and --length.")
    if resume and not kafka:
        raise UserError("--resume needs --kafka. For files, use --live.")
    scenario = Scenario(start, tuple(phases), **traits)
    bookmark = Bookmark(folder, scenario) if resume else None
    is_resumed = bookmark and bookmark.is_resumed
    if not (force or is_resumed) and (taken := [name for name in _OUTPUTS if (folder / name).exists()]):
        raise UserError(f"{folder / taken[0]} exists. Choose another folder, or pass --force.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"Cannot make {folder}: {error.strerror}.") from None

    with closing(sinks.Topics(kafka.split(","), topic_prefix) if kafka else sinks.Files(folder)) as sink:
        if bookmark:
            click.echo(f"Writing from {times.format_time(bookmark.written)} on.")
            with suppress(KeyboardInterrupt):
                writing.resume(bookmark, sink, folder)
            return
        stream, truth = writing.write(scenario, start + length, sink, folder)
        click.echo(f"The truth: {', '.join(f'{name} {value}' for name, value in truth.items())}")
        click.echo(f"Now run: monitor {'run' if kafka or live else 'report'} {folder / 'monitor.yaml'}")
        if live:
            with suppress(KeyboardInterrupt):
                writing.keep_writing(stream, sink)
