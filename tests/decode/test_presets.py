"""Each preset, on records in its maker's shape, with the traps of that feed."""

from datetime import UTC, datetime

import pytest

from monitor.times import SECOND
from tests.decode.reading import read
from tests.support.inputs import BY_ENTITY, BY_ID, DAY, HOUR, T0, matrix, report_on

RULE = {"incident": {"when": {"event.data.priority.summary": ["P1", "P2"]}}}


def at(after):
    return datetime.fromtimestamp(T0 + after, UTC).isoformat().replace("+00:00", "Z")


def page(start, end=None, **labels):
    return {
        "status": "resolved" if end else "firing",
        "labels": {"alertname": "Down", "service": "db", **labels},
        "startsAt": at(start),
        "endsAt": at(end) if end else "0001-01-01T00:00:00Z",
        "fingerprint": "-".join(["f", *labels.values()]),
    }


def group(*alerts, truncated=0):
    return {"status": "firing", "truncatedAlerts": truncated, "alerts": list(alerts)}


def outages(*starts):
    return [{"entity": "db", "start": T0 + start, "incident": True} for start in starts]


def test_repeats_are_one_alert_and_separate_firings_are_two(tmp_path):
    other = page(0, service="web")
    sent = [
        group(page(0)),
        group(page(0), other),
        group(page(0, 60), other),
        group(page(0)),
        group(page(HOUR, HOUR + 9)),
    ]
    result = report_on(tmp_path, BY_ENTITY | {"decisions": {"preset": "alertmanager"}}, sent, outages(600, HOUR))
    assert matrix(result["detectors"][0]) == (1, 2, 1, None)


def test_an_alert_that_never_resolves_is_not_open_for_ever(tmp_path):
    settings = BY_ENTITY | {"decisions": {"preset": "alertmanager"}}
    [row] = report_on(tmp_path, settings, [group(page(0))], outages(6 * HOUR, 6 * HOUR + 1))["detectors"]
    assert (row["detected"], row["fn"]) == (1, 1)


def test_alerts_that_alertmanager_left_out_are_made_known(tmp_path):
    sent = [group(page(0), page(0, alertname="Watchdog"), page(0, severity="info"), truncated=3)]
    where = {"labels.severity": {"not": "info"}}
    events, rejects = read(tmp_path, sent, settings=BY_ENTITY, preset="alertmanager", where=where)
    assert (len(events), rejects) == (1, [(1, "truncated")])


def test_grafanas_stand_in_names(tmp_path):
    sent = [group(page(0, alertname="DatasourceNoData", rulename="Slow"), page(0, alertname="TestAlert"), page(0))]
    events, rejects = read(tmp_path, sent, settings=BY_ENTITY, preset="grafana")
    assert (sorted(event["detector"] for event in events), rejects) == (["Down", "Slow"], [])


def change(kind, after, status=None, priority="P1", service="db", **data):
    incident = {
        "id": "Q1",
        "type": "incident",
        "status": status or ("resolved" if kind == "resolved" else "triggered"),
        "created_at": at(0),
        "service": {"summary": service},
        "priority": priority and {"summary": priority},
    }
    return {"event": {"event_type": f"incident.{kind}", "occurred_at": at(after), "data": incident | data}}


OPENED, RESOLVED = change("triggered", 0), change("resolved", HOUR)
NOTE = {
    "event": {"event_type": "incident.annotated", "occurred_at": at(9), "data": {"type": "incident_note", "id": "N"}}
}


@pytest.mark.parametrize(
    ("changes", "true_pages", "incidents"),
    [
        pytest.param([OPENED, NOTE], 3, 1, id="open up to its limit"),
        pytest.param([RESOLVED, OPENED, OPENED], 1, 1, id="resolved"),
        pytest.param([OPENED, RESOLVED, change("priority_updated", DAY, "resolved", "P2")], 1, 1, id="edited later"),
        pytest.param([OPENED, RESOLVED, change("priority_updated", DAY, "resolved", "P4")], 0, 0, id="downgraded"),
        pytest.param([change("triggered", 0, priority=None)], 0, 0, id="no priority"),
        pytest.param([RESOLVED, change("reopened", HOUR + 9), change("resolved", 3 * HOUR)], 2, 1, id="reopened"),
        pytest.param(
            [OPENED, change("resolved", 9, resolve_reason={"type": "merge_resolve_reason"})], 0, 0, id="merged"
        ),
        pytest.param([OPENED, change("service_updated", 9, service="web")], 0, 1, id="moved"),
    ],
)
def test_pagerduty(tmp_path, changes, true_pages, incidents):
    pages = [{"entity": "db", "time": T0 + hours * HOUR, "alert": True} for hours in (0, 2, 20, 30)]
    result = report_on(tmp_path, BY_ENTITY | {"confirmations": {"preset": "pagerduty", "fields": RULE}}, pages, changes)
    assert (result["combined"]["tp"], result["combined"]["incidents"], result["rejected"]) == (
        true_pages,
        incidents,
        {},
    )


def test_suricata(tmp_path):
    record = {"timestamp": "2026-01-01T01:00:00.000001+0100", "flow_id": 2**53 + 1, "dest_ip": "192.0.2.1"}
    alert = {"event_type": "alert", "alert": {"signature_id": 1000001}, "verdict": {"action": "drop"}}
    records = [record | alert, record | {"event_type": "flow"}]
    [event], rejects = read(tmp_path, records, settings=BY_ENTITY, preset="suricata", fields={"entity": "dest_ip"})
    assert (event["id"], event["time"], event["detector"], rejects) == (str(2**53 + 1), T0 * SECOND + 1, "1000001", [])


def test_falco(tmp_path):
    record = {"time": "2026-01-01T00:00:00.000001999Z", "rule": "Shell", "hostname": "node", "source": "syscall"}
    records = [record | {"output_fields": {"k8s.pod.name": "web-1"}}, record | {"source": "internal"}]
    settings, fields = BY_ENTITY | {"segments": ["pod"]}, {"pod": "output_fields.k8s.pod.name"}
    [event], _ = read(tmp_path, records, settings=settings, preset="falco", fields=fields)
    assert (event["time"], event["detector"], event["entity"], event["x_pod"]) == (
        T0 * SECOND + 1,
        "Shell",
        "node",
        "web-1",
    )


def test_stripe(tmp_path):
    def sent(kind, charge, after=60, **fields):
        return {
            "created": T0 + after,
            "data": {"object": {"object": kind, "charge": charge, "created": T0 + 60, **fields}},
        }

    events = [
        sent("radar.early_fraud_warning", "both"),
        sent("dispute", "both", reason="fraudulent"),
        sent("dispute", "both", DAY, reason="fraudulent", status="lost"),
        sent("radar.early_fraud_warning", "warned"),
        sent("dispute", "warned", reason="general"),
        sent("dispute", "undelivered", reason="product_not_received"),
        sent("refund", "refunded", reason="fraudulent"),
    ]
    charges = [{"id": id, "time": T0, "alert": True} for id in ("both", "warned", "undelivered", "refunded")]
    result = report_on(tmp_path, BY_ID | {"confirmations": {"preset": "stripe"}}, charges, events)
    assert (matrix(result["combined"]), result["combined"]["incidents"], result["late"]) == ((2, 2, 0, 0), 2, 0)


@pytest.mark.parametrize("wrap", [lambda change: change, lambda change: {"schema": {}, "payload": change}])
def test_debezium(tmp_path, wrap):
    row = {"id": 1, "updated_at": T0 * SECOND + 1, "incident": True}
    changes = [{"op": "r", "before": None, "after": row}, {"op": "d", "before": row, "after": None}]
    events, rejects = read(
        tmp_path, list(map(wrap, changes)), "confirmations", preset="debezium", fields={"time": "updated_at"}
    )
    assert ([(event["id"], event["time"]) for event in events], rejects) == ([("1", T0 * SECOND + 1)], [])
