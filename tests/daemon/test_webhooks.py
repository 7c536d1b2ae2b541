"""A real Alertmanager, and the signatures of those that cannot run here."""

import hmac
import json
import os
import time
from datetime import UTC, datetime
from pathlib import Path

import httpx
import pytest
import yaml

from tests.support.inputs import BY_ENTITY, T0, write_settings
from tests.support.servers import Scrape, daemon, eventually, free_port, program, running

EXAMPLE = Path(__file__).parents[2] / "examples/on-call"
SECRET = "whsec_example"


def test_a_real_alertmanagers_repeats_and_resolutions(tmp_path):
    alertmanager, address = program("alertmanager", "prometheus-alertmanager"), f"127.0.0.1:{free_port()}"
    settings = BY_ENTITY | {
        "join": BY_ENTITY["join"] | {"horizon": "0s"},
        "step": "1s",
        "decisions": [{"http": "/alertmanager", "preset": "alertmanager"}],
        "confirmations": [{"http": "/incidents"}],
        "listen": "127.0.0.1:0",
    }
    began = int(time.time()) - 3600

    def fire(service, start, end=None):
        moments = {"startsAt": start, "endsAt": end}
        stamps = {name: datetime.fromtimestamp(began + at, UTC).isoformat() for name, at in moments.items() if at}
        alerts = [{"labels": {"alertname": "Down", "service": service}, **stamps}]
        assert httpx.post(f"http://{address}/api/v2/alerts", json=alerts, trust_env=False).status_code == 200

    with daemon(write_settings(tmp_path, settings)) as monitor:
        routing = yaml.safe_load(
            (EXAMPLE / "alertmanager.yml").read_text().replace("http://127.0.0.1:19731", monitor.url)
        )
        routing["route"] |= {"group_wait": "0s", "group_interval": "1s", "repeat_interval": "1s"}
        (tmp_path / "alertmanager.yml").write_text(yaml.safe_dump(routing))
        options = [f"--config.file={tmp_path}/alertmanager.yml", f"--storage.path={tmp_path}/data"]
        listen = [f"--web.listen-address={address}", "--cluster.listen-address="]
        with running([alertmanager, *options, *listen], tmp_path / "alertmanager.log"):
            eventually(lambda: fire("db", 60))
            fire("web", 60)
            monitor.http.post("/incidents", json={"entity": "db", "start": began + 600, "incident": True})
            # While it fires, the alert lasts, and so meets the incident. Repeats are no new alerts.
            monitor.until(lambda s: s.value("detector_monitor_records_total", source="/alertmanager") >= 6, True)
            monitor.until(Scrape.matrix, (1, 1, 0, None))
            # It turns out to have ended before the incident began.
            fire("db", 60, 120)
            monitor.until(Scrape.matrix, (0, 2, 1, None))
            # A new firing has the same fingerprint, and is another alert.
            fire("db", 590)
            scrape = monitor.until(Scrape.matrix, (1, 2, 0, None))
    assert not any(sample.value for sample in scrape.all("detector_monitor_rejected_total"))


@pytest.fixture(scope="module")
def signed(tmp_path_factory):
    secret = {"secret": {"env": "WEBHOOK_SECRET"}}
    stamped = {"signature": {"timestamp_header": "X-Time"}}
    settings = BY_ENTITY | {
        "decisions": [
            {"http": "/grafana", "preset": "grafana", **secret},
            {"http": "/grafana-stamped", "preset": "grafana", **secret, **stamped},
        ],
        "confirmations": [
            {"http": "/pagerduty", "preset": "pagerduty", "fields": {"incident": {"value": True}}, **secret},
            {"http": "/stripe", "preset": "stripe", **secret},
        ],
        # A signature stands in for it, since these senders have no such token.
        "token": {"env": "WEBHOOK_SECRET"},
        "listen": "127.0.0.1:0",
    }
    config = write_settings(tmp_path_factory.mktemp("signed"), settings)
    with daemon(config, env=os.environ | {"WEBHOOK_SECRET": SECRET}) as started:
        yield started


def sign(text):
    return hmac.new(SECRET.encode(), text.encode(), "sha256").hexdigest()


HEADERS = {
    "/grafana": lambda body, at: {"X-Grafana-Alerting-Signature": sign(body)},
    "/grafana-stamped": lambda body, at: {"X-Grafana-Alerting-Signature": sign(f"{at}:{body}"), "X-Time": str(at)},
    "/pagerduty": lambda body, at: {"X-PagerDuty-Signature": f"v1={'0' * 64},v1={sign(body)}"},
    "/stripe": lambda body, at: {"Stripe-Signature": f"t={at},v1={sign(f'{at}.{body}')},v0=00"},
}


@pytest.mark.parametrize("path", HEADERS)
def test_only_what_is_signed_is_taken(signed, path):
    body, now = json.dumps({"alerts": []}), int(time.time())

    def status(content, headers):
        return signed.http.post(path, content=content, headers=headers).status_code

    assert status(body, HEADERS[path](body, now)) == 200
    assert status(body + " ", HEADERS[path](body, now)) == status(body, {}) == 401
    assert status(body, HEADERS[path](body, now - 400)) == (401 if path in ("/stripe", "/grafana-stamped") else 200)


def test_pagerduty_gets_no_4xx_for_a_record_that_is_rejected(signed):
    body = json.dumps({"event": {"occurred_at": "soon", "data": {"type": "incident", "created_at": T0}}})
    answer = signed.http.post("/pagerduty", content=body, headers=HEADERS["/pagerduty"](body, 0))
    assert (answer.status_code, answer.json()["rejected"]) == (200, 1)
    assert signed.http.get("/api/rejects").status_code == 401
    assert signed.http.get("/api/rejects", headers={"Authorization": f"Bearer {SECRET}"}).status_code == 200
