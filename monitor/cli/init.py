import shlex
from pathlib import Path

import click

from monitor.cli.notes import echo_notes
from monitor.errors import UserError


@click.command()
@click.argument("decisions")
@click.argument("confirmations")
@click.option(
    "--output", "-o", type=click.Path(dir_okay=False, path_type=Path), default="monitor.yaml", show_default=True
)
@click.option("--force", is_flag=True, help="Replace that file if it exists.")
@click.option("--threshold", type=float, help="The score from which a decision is an alert, if no column says.")
@click.option("--kafka", metavar="BROKERS|YAML", help="For topics: the brokers, or the settings' `kafka` section.")
@click.option(
    "--source",
    "sources",
    metavar="YAML",
    multiple=True,
    help="More settings, such as '{sheet: Alerts}': once for both sources, or once for each.",
)
def init(
    decisions: str,
    confirmations: str,
    output: Path,
    force: bool,
    threshold: float | None,
    kafka: str | None,
    sources: tuple[str, ...],
) -> None:
    """Propose settings for two files or topics, and show a first result."""
    from monitor.export.table import as_table
    from monitor.onboarding.check import SAMPLE
    from monitor.onboarding.proposal import propose

    if output.exists() and not force:
        raise UserError(f"{output} exists. Choose another --output, or pass --force.")
    proposal = propose([decisions, confirmations], list(sources), kafka, threshold, output)
    try:
        output.write_text(proposal.text, "utf-8")
    except OSError as error:
        raise UserError(f"Cannot write {output}: {error.strerror}.") from None
    click.echo(f"Wrote {output}:\n\n{proposal.text}")
    checked, report = proposal.checked, proposal.report
    if report:
        click.echo(f"A first result:\n\n{as_table(report.snapshot, report.window)}", nl=False)
    elif proposal.obstacles:
        click.echo("There is no first result, because it would rest on a guess.")
    elif not checked.complete:
        click.echo(f"There is no first result, because it takes every record. This read {SAMPLE:,} a source at most.")
    echo_notes([*proposal.obstacles, *checked.problems])
    command = f"monitor {proposal.command} {shlex.quote(str(output))}{proposal.options}"
    click.echo(
        f"\nThe figures depend on the {proposal.guesses} choices marked CHECK. Settle those, then run: {command}"
    )
