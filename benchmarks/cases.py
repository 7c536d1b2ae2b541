"""The cases. Each makes its input, checks the counts against the truth, and prints a table."""

import json
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks import measure
from benchmarks.measure import MONITOR, OUTCOMES, Result
from monitor.simulate.sinks import Files
from monitor.simulate.stream import Events
from monitor.times import DAY, SECOND, parse_time


def _simulate(folder: Path, options: str) -> tuple[int, dict[str, int], str]:
    """Gives the number of events, the true counts and their time. An earlier run's files are used again."""
    if not (folder / "truth.json").exists():
        arguments = [*MONITOR, "simulate", str(folder), "--force", "--start", "2026-01-01", *options.split()]
        subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL)
    truth = json.loads((folder / "truth.json").read_text())
    return _lines(*folder.glob("*.jsonl")), {name: truth[name] for name in OUTCOMES}, truth["as_of"]


def _lines(*paths: Path) -> int:
    count = 0
    for path in paths:
        with path.open("rb") as file:
            while piece := file.read(2**24):
                count += piece.count(b"\n")
    return count


def _compare(events: int, truth: dict[str, int], runs: int, contenders: dict[str, Callable[[], Result]]) -> None:
    results: dict[str, list[Result]] = {name: [] for name in contenders}
    for _ in range(runs):
        for name, run in contenders.items():
            results[name].append(result := run())
            if any(result.counts[key] != count for key, count in truth.items()):
                raise SystemExit(f"{name} counted {result.counts}, but the truth is {truth}")
    for name, tries in results.items():
        best, peak = min(result.seconds for result in tries), max(result.peak_mib for result in tries)
        print(f"| {name} | {events:,} | {best:.1f} s | {events / best / 1000:,.0f}k | {peak:,.0f} |", flush=True)


def _both(title: str, folder: Path) -> dict[str, Callable[[], Result]]:
    return {
        f"{title}: `run`": lambda: measure.daemon(folder),
        f"{title}: `report`": lambda: measure.report(folder),
    }


def files(work: Path, runs: int) -> None:
    """10M events from JSON Lines, beside the hand-tuned loop."""
    stream = "--length 30h --per-day 7600000 --horizon 1h --delay 5m --prevalence 0.05 --no-seasons --no-bursts"
    events, truth, as_of = _simulate(work / "by-id", stream)
    loop = [sys.executable, str(Path(__file__).with_name("loop.py")), str(work / "by-id"), "3600", as_of]
    peer = {"By id: hand-tuned loop, in memory": lambda: measure.command(loop)}
    _compare(events, truth, runs, peer | _both("By id", work / "by-id"))
    for title, name, options in (
        ("By id, 5% duplicates", "duplicates", "--duplicates 0.05"),
        ("By entity", "by-entity", "--by entity --entities 2000"),
    ):
        events, truth, _ = _simulate(work / name, f"{stream} {options}")
        _compare(events, truth, runs, _both(title, work / name))


def pending(work: Path, runs: int) -> None:
    """10M and 100M decisions that are all younger than the horizon. The input takes 15 GB."""
    for millions in (10, 100):
        folder = work / f"pending-{millions}"
        options = f"--length {millions}d --per-day 1000000 --horizon 120d --delay 3d --prevalence 0.02"
        events, _, _ = _simulate(folder, options)
        truth = {"pending": _lines(folder / "decisions.jsonl")}
        _compare(
            events,
            truth,
            1 if millions == 100 else runs,
            {f"{millions}M pending: `run`": partial(measure.daemon, folder)},
        )
    restart = min(measure.daemon(folder, fresh=False) for _ in range(runs))
    size = sum(path.stat().st_size for path in (folder / "state").glob("ledger*"))
    print(f"| Restart with 100M stored ({size / 1e9:.1f} GB) | | {restart.seconds:.1f} s | | {restart.peak_mib:,.0f} |")


def busy_entity(work: Path, runs: int) -> None:
    """One entity with 1M alerts and 10k incidents that overlap each other."""
    folder, random, start = work / "busy-entity", np.random.default_rng(7), parse_time("2026-01-01")
    folder.mkdir(exist_ok=True)
    times = start + np.sort(random.choice(30 * 86_400, 1_000_000, replace=False)) * SECOND
    starts = start + np.sort(random.integers(0, 20 * 86_400, 10_000)) * SECOND
    ends = starts + random.integers(1, 5 * 86_400, 10_000) * SECOND
    alerts = pa.table({"time": times, "entity": pa.repeat("db", len(times)), "alert": pa.repeat(True, len(times))})
    incidents = pa.table(
        {"start": starts, "end": ends, "entity": pa.repeat("db", 10_000), "incident": pa.repeat(True, 10_000)}
    )
    sink = Files(folder)
    sink.write(Events(alerts, incidents))
    sink.close()
    join = {"by": "entity", "horizon": "1d", "unconfirmed": "negative"}
    (folder / "monitor.yaml").write_text(json.dumps({"join": join, "population": "alerts", **sink.settings}))

    settled = times[times < (times[-1] - DAY) // (60 * SECOND) * (60 * SECOND)]
    within = np.searchsorted(starts, settled, "right") > np.searchsorted(np.sort(ends), settled, "left")
    _compare(
        1_010_000,
        {"tp": int(within.sum()), "fp": int((~within).sum())},
        runs,
        _both("One busy entity", folder),
    )


CASES = {"files": files, "busy-entity": busy_entity, "pending": pending}
