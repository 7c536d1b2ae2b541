import shutil
import subprocess
from contextlib import suppress

import pytest

from tests.faults.load import Load
from tests.support.servers import daemon, program


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mounted = subprocess.run([program("mount"), "-t", "tmpfs", "-o", "size=96m", "tmpfs", disk], capture_output=True)
    if mounted.returncode:
        pytest.skip(f"it takes root to mount a small disk to fill: {mounted.stderr.decode()}")
    yield disk
    subprocess.run(["umount", disk], check=True)


def is_full(scrape):
    return scrape.value("detector_monitor_disk_full")


def test_a_full_disk_stops_the_counting_until_there_is_room(tmp_path, broker, small_disk):
    load, ballast = Load(tmp_path, broker, state=str(small_disk / "state")), small_disk / "ballast"
    with daemon(load.config) as running:
        load.until_counted(running)
        with load.flowing():
            for room in (0, 300_000):
                with suppress(OSError):
                    ballast.write_bytes(bytes(shutil.disk_usage(small_disk).free - room))
                figures, refused = running.until(is_full, 1).matrix(), load.refused
                assert running.http.post("/decisions", json={}).status_code == 503
                assert running.until(lambda _, refused=refused: load.refused > refused + 5, True).matrix() == figures
                assert all(figures)
                assert running.http.get("/-/healthy").status_code == 200
                ballast.unlink()
                running.until(lambda scrape, figures=figures: (is_full(scrape), scrape.matrix() > figures), (0, True))
        load.until_counted(running)
        assert running.log.read_text().count("Nothing is read until there is room") == 2
    with daemon(load.config) as running:
        load.until_counted(running)
