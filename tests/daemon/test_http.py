import gzip
import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.inputs import BY_ENTITY, DAY, T0, json_lines, monitor, write_settings
from tests.support.servers import daemon

SETTINGS = BY_ENTITY | {
    "decisions": [{"http": "/alerts", "fields": {"alert": {"value": True}}}],
    "confirmations": [{"http": "/incidents"}],
    "listen": "127.0.0.1:0",
    "clock": "events",
}


def page(detector, **fields):
    return {"detector": detector, "entity": "db", "time": T0, **fields}


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with daemon(write_settings(tmp_path_factory.mktemp("http"), SETTINGS)) as started:
        started.http.post("/alerts", json=page("clock", time=T0 + DAY)).raise_for_status()
        yield started


def until_alerts(running, detector, count):
    running.until(lambda scrape: scrape.matrix(detector=detector)[1], count)


def test_an_object_an_array_lines_and_gzip(running):
    event = page("shapes")
    bodies = [
        json.dumps(event, indent=2),
        json.dumps([event] * 2, indent=2),
        json_lines([event] * 3).rstrip(),
        "[]",
        "",
    ]
    answers = [running.http.post("/alerts", content=body) for body in bodies]
    answers.append(
        running.http.post("/alerts", content=gzip.compress(bodies[1].encode()), headers={"Content-Encoding": "gzip"})
    )
    assert [(answer.status_code, answer.json()["accepted"]) for answer in answers] == [
        (200, count) for count in (1, 2, 3, 0, 0, 2)
    ]
    until_alerts(running, "shapes", 8)


def test_the_sender_learns_which_records_were_bad(running):
    answer = running.http.post("/alerts", json=[page("mixed"), page("mixed", time="soon"), 7, page("mixed")])
    assert (answer.status_code, answer.json()["accepted"], answer.json()["rejected"]) == (200, 2, 2)
    assert [(r["record"], r["reason"], r["value"]) for r in answer.json()["rejects"]] == [
        (2, "bad_time", "soon"),
        (3, "bad_json", None),
    ]
    assert running.http.post("/alerts", json=page("mixed", time="soon")).status_code == 400
    running.until(lambda s: s.value("detector_monitor_rejected_total", source="/alerts", reason="bad_time"), 2)
    until_alerts(running, "mixed", 2)
    assert "soon" not in running.http.get("/").text
    kept = [reject for reject in running.http.get("/api/rejects").json() if reject["value"] == "soon"]
    assert [(reject["place"][-2:], json.loads(reject["record"])["detector"]) for reject in kept] == [
        (":2", "mixed"),
        (":1", "mixed"),
    ]
    assert running.http.get("/api/rejects", headers={"Host": "example.org"}).status_code == 403


def test_the_sender_learns_that_a_record_is_too_old(running):
    until_alerts(running, "clock", 0)
    answer = running.http.post("/alerts", json=page("ancient", time=T0 - 40 * DAY))
    assert (answer.status_code, answer.json()["rejects"][0]["reason"]) == (400, "too_old")
    scrape = running.until(lambda s: s.value("detector_monitor_rejected_total", source="/alerts", reason="too_old"), 1)
    assert not scrape.all("detector_outcomes", detector="ancient")


def test_a_retry_with_the_same_key_counts_once(running):
    def post(key, count):
        return running.http.post("/alerts", json=[page("retried")] * count, headers={"Idempotency-Key": key})

    assert [post(*request).status_code for request in (("a", 2), ("a", 2), ("a", 3), ("b", 2))] == [
        200,
        200,
        409,
        200,
    ]
    running.http.post("/alerts", json=page("after-retries"))
    until_alerts(running, "after-retries", 1)
    until_alerts(running, "retried", 4)


@pytest.mark.parametrize(
    ("status", "options"),
    [
        (400, {"content": '[{"entity": "db"},'}),
        (400, {"content": "[" * 100_000}),
        (400, {"content": "plain", "headers": {"Content-Encoding": "gzip"}}),
        (403, {"json": page("browser"), "headers": {"Origin": "https://example.org"}}),
        (413, {"content": gzip.compress(b" " * 2**26), "headers": {"Content-Encoding": "gzip"}}),
        (415, {"content": "{}", "headers": {"Content-Encoding": "br"}}),
    ],
)
def test_refusals_say_why(running, status, options):
    answer = running.http.post("/alerts", **options)
    assert answer.status_code == status
    assert answer.json()["error"]


def test_what_was_acknowledged_survives_a_kill(tmp_path):
    config = write_settings(tmp_path, SETTINGS)
    with daemon(config) as first, ThreadPoolExecutor(10) as senders:
        events = [page("durable")] * 200 + [page("clock", time=T0 + DAY)]
        list(senders.map(lambda event: first.http.post("/alerts", json=event).raise_for_status(), events))
    with daemon(config) as second:
        assert second.until_ready().matrix(detector="durable")[1] == 200
        second.stop()

    # As when only the ledger is restored from a backup.
    for file in tmp_path.glob("state/inbox.*"):
        file.unlink()
    with daemon(config) as third:
        third.http.post("/alerts", json=page("durable"))
        until_alerts(third, "durable", 201)


def test_a_token_guards_ingest_and_stays_out_of_the_log(tmp_path):
    config = write_settings(tmp_path, SETTINGS | {"token": {"env": "INGEST_TOKEN"}})
    with daemon(config, "--log-level", "debug", env=os.environ | {"INGEST_TOKEN": "s3cret"}) as running:
        codes = [
            running.http.post("/alerts", json=page("a"), headers=headers).status_code
            for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer s3cret"})
        ]
    assert codes == [401, 401, 200]
    assert "s3cret" not in running.log.read_text()


def test_ingest_beyond_loopback_is_refused_without_a_token(tmp_path):
    outcome = monitor("run", write_settings(tmp_path, SETTINGS | {"listen": "0.0.0.0:0"}))
    assert outcome.code == 2
    assert "Set `token" in outcome.err
