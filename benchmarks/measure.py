"""Runs a command or a daemon, and gives its counts, its time and its memory."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.request import urlopen

import yaml

MONITOR = [sys.executable, "-m", "monitor"]
OUTCOMES = ("tp", "fp", "fn", "tn")


class Result(NamedTuple):
    # Start-up included.
    seconds: float
    peak_mib: float
    counts: dict[str, int]


def _peak_mib(process: subprocess.Popen[bytes]) -> float:
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{process.args!r} failed")
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def command(arguments: list[str]) -> Result:
    """For a command that prints JSON."""
    started = time.perf_counter()
    process = subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    assert process.stdout
    output = json.load(process.stdout)
    peak = _peak_mib(process)
    counts = output["detectors"][0] if "detectors" in output else output
    return Result(time.perf_counter() - started, peak, {name: counts[name] for name in OUTCOMES})


def report(folder: Path) -> Result:
    return command([*MONITOR, "report", str(folder / "monitor.yaml"), "--format", "json"])


def daemon(folder: Path, fresh: bool = True) -> Result:
    """From the start of `monitor run` until /metrics shows all of the files, stored durably."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    settings = yaml.safe_load((folder / "monitor.yaml").read_text())
    settings |= {"listen": address, "clock": "events", "windows": ["1h", "1d", "7d", "365d"]}
    (folder / "daemon.yaml").write_text(yaml.safe_dump(settings))
    if fresh:
        shutil.rmtree(folder / "state", ignore_errors=True)
    started = time.perf_counter()
    process = subprocess.Popen([*MONITOR, "run", str(folder / "daemon.yaml"), "--log-level", "warning"])
    try:
        while not _is_ready(address):
            if process.poll() is not None:
                raise SystemExit("the daemon stopped")
            time.sleep(0.05)
        metrics = urlopen(f"http://{address}/metrics").read().decode()
        seconds = time.perf_counter() - started
    finally:
        process.terminate()
    found = re.findall(r'^detector_outcomes\{.*outcome="(\w+)",window="365d"\} (\S+)', metrics, re.M)
    [pending] = re.findall(r"^detector_combined_pending_decisions (\S+)", metrics, re.M)
    counts = {name: int(float(count)) for name, count in [*found, ("pending", pending)]}
    return Result(seconds, _peak_mib(process), counts)


def _is_ready(address: str) -> bool:
    with suppress(OSError), urlopen(f"http://{address}/-/ready"):
        return True
    return False
