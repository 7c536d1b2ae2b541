"""Simulator, Kafka, daemons, Prometheus and Alertmanager, as docker-compose.yml runs them."""

import re
import time
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.deploy import grafana
from tests.deploy.stack import ODD_NAME, started
from tests.support.servers import Scrape, eventually

BASE_RATE = ("shifted", "tickets", "BaseRateShifted", "detector", "model-v1")
DEGRADED = ("degraded", "pager", "DetectorDegraded", "detector", ODD_NAME)


def test_the_stack(tmp_path, broker):
    """One test, so that parallel workers do not each start a stack. Later steps break things."""
    with started(tmp_path, broker) as stack:
        each_change_raises_its_own_alert(stack)
        alerts_lead_to_the_cause(stack)
        every_dashboard_query_has_data(stack)
        two_daemons_double_nothing(stack)
        one_of_two_daemons_may_die(stack)
        a_pipeline_fault_mutes_its_own_deployment(stack)


def notified(stack, *names):
    """A notification repeats its group's other alerts, so these are the distinct ones, each with its start."""
    alerts = {(alert["fingerprint"], alert["startsAt"]): (receiver, alert) for receiver, alert in stack.received}
    found = ((receiver, alert["labels"]) for receiver, alert in alerts.values())
    return sorted(
        (labels["job"], receiver, labels["alertname"], labels.get("scope"), labels.get("detector"))
        for receiver, labels in found
        if labels["alertname"] in names
    )


def each_change_raises_its_own_alert(stack):
    def check():
        assert len(stack.query("detector_monitor:current")) == 4
        assert stack.query('detector_drift{job="steady", metric="prevalence"}')
        assert not stack.query('ALERTS{alertstate="pending"}')
        assert notified(stack, "BaseRateShifted", "DetectorDegraded") == [DEGRADED, BASE_RATE]

    eventually(check, 180)
    assert stack.query('ALERTS{job="steady", concern!="pipeline"}') == []
    assert {rule["health"] for group in stack.ask("rules")["groups"] for rule in group["rules"]} == {"ok"}


def alerts_lead_to_the_cause(stack):
    notes = {alert["labels"]["alertname"]: alert["annotations"] for _, alert in stack.received}
    assert re.search(r"prevalence is down since .*? \(cause: base_rate\)", notes["BaseRateShifted"]["description"])
    degraded = notes["DetectorDegraded"]
    assert re.search(r"recall is down since .*? \(cause: detector\)", degraded["description"])
    board, page = urlsplit(degraded["dashboard_url"]), urlsplit(degraded["page_url"])
    assert board.path == f"/d/{grafana.BOARDS['detector']['uid']}"
    assert parse_qs(board.query) == {"var-job": ["degraded"], "var-detector": [ODD_NAME]}
    assert (page.netloc, parse_qs(page.query)) == ("127.0.0.1:19731", {"detector": [ODD_NAME]})
    assert degraded["runbook_url"].endswith(f"/d/{grafana.BOARDS['runbook']['uid']}#detectordegraded")

    # The link of a cell asks for the very events that it counts.
    cell = grafana.panel("detector", "False alerts", "stat")
    link = grafana.filled(cell["fieldConfig"]["defaults"]["links"][0]["url"], variables(stack, "detector", "degraded"))
    [(address, _)] = stack.daemons["degraded"]

    def check():
        url = f"http://{address}/api/events?{urlsplit(link).query}"
        events = stack.http.get(url, headers={"Authorization": "Bearer demo"}).json()
        assert [events["total"]] == shown(stack, "detector", "degraded", "False alerts")

    eventually(check)


def variables(stack, view, job):
    """As the dashboard's own queries find them."""
    values = {"job": job, "window": "7d", "__rate_interval": "1m"}
    for variable in grafana.BOARDS[view].get("templating", {}).get("list", []):
        if variable["type"] == "query":
            series, label = re.fullmatch(r"label_values\((.+), (\w+)\)", variable["query"]).groups()
            options = stack.ask(f"label/{label}/values", **{"match[]": grafana.filled(series, values)})
            assert values.setdefault(variable["name"], options[0]) in options
    return values


def answers(stack, view, job, title, kind="stat"):
    values = variables(stack, view, job)
    return [stack.query(grafana.filled(each["expr"], values)) for each in grafana.panel(view, title, kind)["targets"]]


def shown(stack, view, job, title, kind="stat"):
    return [float(row["value"][1]) for rows in answers(stack, view, job, title, kind) for row in rows]


def every_dashboard_query_has_data(stack):
    def empty(job):
        titles = set()
        for view, board in grafana.BOARDS.items():
            values, now = variables(stack, view, job), time.time()
            queries = [(panel["title"], each) for panel in grafana.panels(board) for each in panel.get("targets", [])]
            queries += [("Annotations", each) for each in board.get("annotations", {}).get("list", [])]
            for title, target in queries:
                span = {} if target.get("instant") else {"start": now - 4, "end": now, "step": 2}
                path = "query_range" if span else "query"
                if not stack.ask(path, query=grafana.filled(target["expr"], values), **span)["result"]:
                    titles.add(f"{view}: {title}")
        return titles

    assert empty("degraded") == set()
    assert empty("shifted") == {"detector: Money at stake"}
    for job, cause in (("shifted", "The base rate"), ("degraded", "The detector"), ("steady", "Nothing")):
        [[row]] = answers(stack, "detector", job, "What changed")
        assert row["metric"]["cause"] == cause


def two_daemons_double_nothing(stack):
    cells = ("True alerts", "False alerts", "False negatives", "True negatives")
    address, _ = stack.daemons["shifted"][1]

    def check():
        counts = list(Scrape(stack.http.get(f"http://{address}/metrics").text).matrix("7d"))
        assert sum(counts) == pytest.approx(7 * 2000, rel=0.05)
        for view in ("overview", "detector"):
            assert [value for title in cells for value in shown(stack, view, "shifted", title)] == counts
        assert shown(stack, "overview", "shifted", "Detectors, by false alerts", "table")[:2] == counts[1::-1]
        by_segment = answers(stack, "detector", "shifted", "Segments, by false alerts", "table")[0]
        assert (len(by_segment), sum(float(row["value"][1]) for row in by_segment)) == (3, counts[1])

    eventually(check)


def states(stack, name):
    """By job, as Alertmanager has them."""
    alerts = stack.http.get(f"http://{stack.alertmanager}/api/v2/alerts").json()
    return {each["labels"]["job"]: each["status"]["state"] for each in alerts if each["labels"]["alertname"] == name}


def one_of_two_daemons_may_die(stack):
    stack.daemons["shifted"][0][1].kill()

    def check():
        assert states(stack, "MonitorReplicaDown") == {"shifted": "active"}

    eventually(check)
    assert stack.query('detector_monitor:finding{job="shifted", metric="prevalence"}')
    assert states(stack, "BaseRateShifted") == {"shifted": "active"}
    assert notified(stack, "BaseRateShifted") == [BASE_RATE]
    two_daemons_double_nothing(stack)


def a_pipeline_fault_mutes_its_own_deployment(stack):
    stack.daemons["degraded"][0][1].kill()

    def check():
        assert notified(stack, "MonitorDown") == [("degraded", "pager", "MonitorDown", None, None)]
        assert states(stack, "DetectorDegraded") == {"degraded": "suppressed"}

    eventually(check)
    assert states(stack, "BaseRateShifted") == {"shifted": "active"}
