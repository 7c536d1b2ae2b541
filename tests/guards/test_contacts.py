"""With files and HTTP, the daemon contacts nothing. strace sees its native libraries too."""

import os
import re
import signal
import sys

from tests.decode.test_formats import SAVED
from tests.guards.daemons import REPLAY
from tests.support.inputs import BY_ID, DAY, T0, write_settings
from tests.support.servers import Daemon, program, running


def test_no_connection_and_no_name_lookup(tmp_path):
    forms = ("csv", "gzip", "xlsx", "parquet", "json array")
    for form in forms:
        (tmp_path / f"{form}.in").write_bytes(SAVED[form] if isinstance(SAVED[form], bytes) else SAVED[form].encode())
    sources = {
        "decisions": [{"file": "*.in", "timezone": "Europe/London"}, {"http": "/decisions"}],
        "confirmations": {"http": "/confirmations"},
    }
    config, log, calls = write_settings(tmp_path, BY_ID | REPLAY | sources), tmp_path / "log", tmp_path / "calls"
    traced = "trace=bind,connect,sendto,sendmsg,sendmmsg,execve"
    strace = [program("strace"), "--follow-forks", "--seccomp-bpf", "-e", traced, "-s", "0", "-o", calls]
    with running([*strace, sys.executable, "-m", "monitor", "run", config], log, start_new_session=True) as tracer:
        try:
            daemon = Daemon(tracer, log, 0)
            link = f"{daemon.url}/named-by-an-event"
            daemon.http.post("/decisions", json={"id": link, "time": T0 + DAY, "alert": True}).raise_for_status()
            daemon.http.post("/confirmations", json={"id": 1, "time": T0, "incident": True}).raise_for_status()
            daemon.until(lambda scrape: scrape.matrix()[0], 1)
            for path in ("/", "/?outcome=tp", f"/?id={link}", "/?curve=1", "/-/page.js", "/api/rejects"):
                daemon.http.get(path).raise_for_status()
            os.kill(int(calls.read_text().split()[0]), signal.SIGTERM)
            assert tracer.wait(20) == 0
        finally:
            # Killing only strace would leave the daemon behind.
            if tracer.poll() is None:
                os.killpg(tracer.pid, signal.SIGKILL)
    lines = calls.read_text().splitlines()
    # Answers go out on accepted sockets, and name no address.
    addressed = [line for line in lines if "sa_family" in line or "connect(" in line]
    assert [re.search(r'(\w+)\(.*"(.*)"', line).groups() for line in addressed] == [("bind", "127.0.0.1")]
    assert sum("execve(" in line for line in lines) == 1
