"""Every other command, on a small and a large input."""

import shutil
from functools import partial
from pathlib import Path

import yaml

from benchmarks.answers import best, printed
from benchmarks.table import simulate


def commands(work: Path, runs: int) -> None:
    """Each reads the files, and its start-up is in its time."""
    for name, options in (("small", "--length 2d --per-day 450"), ("formats", "--length 30d --per-day 90000")):
        folder = work / name
        events, _, _ = simulate(folder, options)
        config, files = str(folder / "monitor.yaml"), [str(path) for path in sorted(folder.glob("*.jsonl"))[::-1]]
        for title, arguments, expected in (
            ("init", ["init", *files, "--output", str(folder / "proposed.yaml"), "--force"], "first result"),
            ("check", ["check", config], "decisions too"),
            ("report", ["report", config], "precision"),
            ("report --format html", ["report", config, "--format", "html"], "<html"),
            ("events", ["events", config, "--outcome", "fp"], "item-"),
            ("tune", ["tune", config, "--min-recall", "0.8"], "ecall"),
        ):
            best(f"`{title}`, {events:,} events", runs, partial(printed, *arguments), expected)
        best(f"`backfill`, {events:,} events", runs, partial(_backfill, folder), "oaded")


def _backfill(folder: Path) -> str:
    settings = yaml.safe_load((folder / "monitor.yaml").read_text())
    history = {kind: settings[kind] for kind in ("decisions", "confirmations")}
    settings |= {kind: [{"http": f"/{kind}"}] for kind in history} | {"history": history, "state": "backfilled"}
    (folder / "backfill.yaml").write_text(yaml.safe_dump(settings))
    shutil.rmtree(folder / "backfilled", ignore_errors=True)
    return printed("backfill", str(folder / "backfill.yaml"))
