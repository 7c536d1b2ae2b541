"""Memory and disk over many retention periods, of one day each."""

import re
import statistics
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import httpx

from monitor import sql
from monitor.simulate.scenario import Scenario
from monitor.simulate.sinks import JsonWriter
from monitor.simulate.stream import Events, Stream
from monitor.simulate.writing import settings_for
from monitor.times import DAY, HOUR, MINUTE, SECOND
from tests.support.inputs import T0, matrix, write_settings
from tests.support.servers import daemon

_MIB = 2**20
_STEP = 3 * HOUR


def flat(work: Path, periods: int, per_day: int) -> None:
    scenario = Scenario(T0 * SECOND, per_day=per_day, horizon=HOUR, delay=5 * MINUTE, seasons=False)
    settings = settings_for(scenario) | {kind: [{"http": f"/{kind}"}] for kind in Events._fields}
    settings |= {"windows": ["1h", "1d"], "segments": ["region"], "clock": "events", "listen": "127.0.0.1:0"}
    stream, json = Stream(scenario), JsonWriter()
    print("| Period | Memory, MiB: median | most | Disk, MiB: median | most |\n|---|---|---|---|---|")
    with daemon(write_settings(work, settings)) as running:
        for period in range(periods):
            memory, disk, start = [], [], scenario.start + period * DAY
            for end in range(start + _STEP, start + DAY + 1, _STEP):
                # Confirmations first, so that the clock's move shows that both have been counted.
                for kind, events in reversed(stream.until(end)._asdict().items()):
                    _post(running.http, kind, json.lines(events))
                running.until(lambda scrape, end=end: _edge(scrape) >= end - HOUR - 2 * MINUTE, True)
                memory.append(running.scrape().value("process_resident_memory_bytes") / _MIB)
                disk.append(_size(work / "state") / _MIB)
            cells = (f"{summary(sizes):.0f}" for sizes in (memory, disk) for summary in (statistics.median, max))
            print(f"| {period + 1} | {' | '.join(cells)} |", flush=True)
        edge = _edge(running.scrape())
        truth = zip(matrix(stream.truth(edge)), matrix(stream.truth(edge - DAY)), strict=True)
        running.until(lambda scrape: scrape.matrix("1d"), tuple(total - earlier for total, earlier in truth))
        running.stop()
    print("The last day's counts equal the truth.")
    _print_tables(work)


def _post(client: httpx.Client, kind: str, lines: bytes) -> None:
    for piece in re.findall(rb"(?:.+\n){1,10000}", lines):
        client.post(f"/{kind}", content=piece).raise_for_status()


def _edge(scrape: Any) -> int:
    return int(scrape.value("detector_monitor_edge_timestamp_seconds")) * SECOND


def _size(folder: Path) -> int:
    size = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):
            size += path.stat().st_size
    return size


def _print_tables(work: Path) -> None:
    """Tables share blocks, so the size of the hourly counts is that of a file with nothing else."""
    with closing(sql.connect(str(work / "state/ledger.duckdb"))) as ledger:
        for (table,) in ledger.sql("SHOW TABLES").fetchall():
            print(f"{table}: {len(ledger.table(table)):,} rows")
        ledger.execute(f"ATTACH '{work / 'hourly.duckdb'}' AS apart (BLOCK_SIZE 16384)")
        ledger.execute("CREATE TABLE apart.counts AS FROM hourly_counts; DETACH apart")
    print(f"The hourly counts, which are kept for ever, take {(work / 'hourly.duckdb').stat().st_size / _MIB:.2f} MiB.")
