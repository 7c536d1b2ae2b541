"""Each example gives the counts that its data was written to give, from files and live."""

import hmac
import os
import shutil
import time
from pathlib import Path

import pytest
import yaml

from tests.support.inputs import matrix, monitor, report, write_settings
from tests.support.servers import daemon
from tests.support.topics import new_topic, produce

EXAMPLES = Path(__file__).parents[1] / "examples"
EXPECTED = {
    "on-call": {"DiskFull": (1, 0, 0, None), "HighErrorRate": (1, 1, 1, None), "HighLatency": (1, 3, None, None)},
    "security": {"SSH brute force": (1, 2, None, None), "Web shell upload": (2, 1, None, None)},
    "fraud": {"fraud-v3": (6, 4, 2, 28)},
}
REPLAY = {"listen": "127.0.0.1:0", "clock": "events", "windows": ["365d"]}


@pytest.mark.parametrize("name", EXPECTED)
def test_report_and_check(name):
    result = report(EXAMPLES / name / "monitor.yaml")
    assert {row["detector"]: matrix(row) for row in result["detectors"]} == EXPECTED[name]
    assert result["rejected"] == {}
    checked = monitor("check", EXAMPLES / name / "monitor.yaml")
    assert checked.code == 0, checked.out


def copy_of(name, file, folder, **changes):
    shutil.copytree(EXAMPLES / name, folder, dirs_exist_ok=True)
    return write_settings(folder, yaml.safe_load((folder / file).read_text()) | REPLAY | changes)


def until_expected(running, name):
    running.until(lambda scrape: {d: scrape.matrix("365d", detector=d) for d in EXPECTED[name]}, EXPECTED[name])


def lines(path):
    return path.read_bytes().splitlines()


def test_security_live(tmp_path):
    with daemon(copy_of("security", "monitor.yaml", tmp_path)) as running:
        until_expected(running, "security")


def test_on_call_live(tmp_path):
    config = copy_of("on-call", "live.yaml", tmp_path)
    with daemon(config, env=os.environ | {"PAGERDUTY_WEBHOOK_SECRET": "key"}) as running:
        for body in lines(tmp_path / "alertmanager.jsonl"):
            running.http.post("/alertmanager", content=body).raise_for_status()
        for body in lines(tmp_path / "pagerduty.jsonl"):
            signature = {"X-PagerDuty-Signature": f"v1={hmac.digest(b'key', body, 'sha256').hex()}"}
            running.http.post("/pagerduty", content=body, headers=signature).raise_for_status()
        until_expected(running, "on-call")


def test_fraud_live_after_a_backfill(tmp_path, broker):
    config = copy_of("fraud", "live.yaml", tmp_path, kafka={"brokers": [broker]})
    produce(broker, new_topic(broker, 2, "scored-payments"), lines(tmp_path / "scores.jsonl")[30:])
    assert monitor("backfill", config).code == 0
    with daemon(config, env=os.environ | {"STRIPE_WEBHOOK_SECRET": "key"}) as running:
        body, now = lines(tmp_path / "stripe.jsonl")[-1], int(time.time())
        signature = hmac.digest(b"key", b"%d.%s" % (now, body), "sha256").hex()
        running.http.post(
            "/stripe", content=body, headers={"Stripe-Signature": f"t={now},v1={signature}"}
        ).raise_for_status()
        running.until(lambda scrape: [s.value for s in scrape.all("detector_monitor_records_total")], [11, 1])
        until_expected(running, "fraud")
