"""Real servers for tests, on loopback: the daemon, a Kafka broker and Prometheus."""

import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(check, seconds=60):
    """Repeats `check` until it raises no assertion or connection error, and gives its result."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return check()
        except (AssertionError, KeyError, OSError, httpx.TransportError):
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        pytest.skip(f"{names[0]} is not on the PATH; docs/development.md says how to get it")
    return found


@contextmanager
def running(arguments, log, **options):
    with log.open("ab") as output:
        process = subprocess.Popen(list(map(str, arguments)), stdout=output, stderr=output, **options)
    try:
        yield process
    except BaseException:
        print(log.read_text()[-4000:])
        raise
    finally:
        process.kill()
        process.wait()


class Scrape:
    def __init__(self, text):
        self.text = text
        self.samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]

    def all(self, name, **labels):
        return [s for s in self.samples if s.name == name and labels.items() <= s.labels.items()]

    def value(self, name, **labels):
        found = self.all(name, **labels)
        assert len(found) == 1, f"{len(found)} samples of {name} {labels}"
        return found[0].value

    def matrix(self, window="30d", **labels):
        found = {s.labels["outcome"]: s.value for s in self.all("detector_outcomes", window=window, **labels)}
        return tuple(found.get(outcome) for outcome in ("tp", "fp", "fn", "tn"))


class Daemon:
    def __init__(self, process, log, already_logged):
        self.process, self.log = process, log

        def address():
            if process.poll() is not None:
                raise RuntimeError("the daemon has stopped")
            found = re.search(r"http://[\d.]+:\d+", log.read_text()[already_logged:])
            assert found
            return found[0]

        self.url = eventually(address)
        self.http = httpx.Client(base_url=self.url, timeout=30, trust_env=False)

    def scrape(self):
        return Scrape(self.http.get("/metrics").raise_for_status().text)

    def until_ready(self, seconds=60):
        def check():
            assert self.http.get("/-/ready").status_code == 200

        eventually(check, seconds)
        return self.scrape()

    def until(self, read, expected, seconds=60):
        """Waits for a scrape in which `read` gives the expected value."""

        def check():
            scrape = self.scrape()
            assert read(scrape) == expected
            return scrape

        return eventually(check, seconds)

    def stop(self):
        self.process.terminate()
        assert self.process.wait(20) == 0


@contextmanager
def command(folder, *arguments, module="monitor", **options):
    log = folder / "daemon.log"
    already_logged = len(log.read_text()) if log.exists() else 0
    with running([sys.executable, "-m", module, *arguments], log, **options) as process:
        yield Daemon(process, log, already_logged)


def daemon(config, *arguments, **options):
    """The settings must have `listen: 127.0.0.1:0`, or another free port."""
    return command(config.parent, "run", config, *arguments, **options)
