from concurrent.futures import ProcessPoolExecutor

import click

from benchmarks.drift.cases import CASES, Row, Trial

COLUMNS = {
    "2,000": ("realistic", 2000),
    "1M": ("realistic", 1_000_000),
    "20": ("realistic", 20),
    "wandering": ("wandering", 2000),
    "office": ("office", 2000),
}


def rows(case: str, trial: Trial) -> list[Row]:
    return list(CASES[case](trial))


@click.command()
@click.argument("cases", nargs=-1, type=click.Choice(list(CASES)))
@click.option("--column", "columns", multiple=True, type=click.Choice(list(COLUMNS)))
@click.option("--runs", default=200, show_default=True, help="Streams for each figure.")
@click.option("--seed", default=2027, show_default=True)
def main(cases: tuple[str, ...], columns: tuple[str, ...], runs: int, seed: int) -> None:
    """Run the given cases, or all."""
    columns = columns or tuple(COLUMNS)
    trials = [Trial(*COLUMNS[column], runs, seed) for column in columns]
    print(f"| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    with ProcessPoolExecutor() as pool:
        work = [[pool.submit(rows, case, trial) for trial in trials] for case in cases or CASES]
        for futures in work:
            for cells in zip(*(future.result() for future in futures), strict=True):
                print(f"| {cells[0][0]} | {' | '.join(value for _, value in cells)} |", flush=True)


if __name__ == "__main__":
    main()
