"""A state directory that a release wrote opens whole. Never write these archives again: add new ones.

Each was left by a kill, and then given one more post in its inbox.
"""

import tarfile
from pathlib import Path

import pytest

from monitor.ledger.format import FORMAT_VERSION
from tests.support.inputs import DAY, HOUR, T0
from tests.support.servers import Scrape, daemon


@pytest.mark.parametrize("by", ["id", "entity"])
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_it_opens_whole(tmp_path, by, version):
    with tarfile.open(Path(__file__).with_name(f"format-{version}-by-{by}.tar.xz")) as archive:
        for member in archive:
            (tmp_path / member.name).parent.mkdir(exist_ok=True)
            (tmp_path / member.name).write_bytes(archive.extractfile(member).read())

    with daemon(tmp_path / "monitor.yaml") as running:
        scrape = running.until_ready()
        # Of the 14 decisions, 4 are frozen and their events are gone.
        assert scrape.matrix() == (5, 4, 2, 3)
        assert scrape.value("detector_segment_outcomes", window="30d", segment_region="eu", outcome="tp") == 5
        assert scrape.value("detector_pending_decisions") == 1
        assert scrape.value("detector_monitor_clock_timestamp_seconds") == T0 + 6 * DAY
        assert scrape.value("detector_monitor_rejected_total", source="/decisions", reason="missing_time") == 1

        item = f"{T0 + 5 * DAY}-0"
        reversal = {"id": item, "entity": item, "time": T0 + 5 * DAY + HOUR, "incident": False}
        assert running.http.post("/confirmations", json=reversal).status_code == 200
        running.until(Scrape.matrix, (4, 5, 2, 3))
