"""The Prometheus rules, and what Alertmanager does with their alerts."""

import re
import subprocess

import httpx
import pytest
import yaml

from monitor.export import catalog
from tests.deploy.compose import ROOT, Container
from tests.support.servers import eventually, free_port, program

SOURCE = (ROOT / "deploy/rules/alerts.yml").read_text()
ALERTS = {rule["alert"]: rule for rule in yaml.safe_load(SOURCE)["groups"][0]["rules"] if "alert" in rule}
CASES = sorted((ROOT / "deploy/rules/tests").glob("*.yml"))


@pytest.mark.parametrize("cases", CASES, ids=lambda path: path.stem)
def test_promtool_passes_the_cases(cases):
    run = subprocess.run([program("promtool"), "test", "rules", cases], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


def test_each_alert_has_a_case_that_fires_and_one_that_stays_quiet():
    tests = [test for path in CASES for test in yaml.safe_load(path.read_text())["tests"]]
    by_name = [check for test in tests for check in test.get("alert_rule_test", [])]
    samples = [
        sample for test in tests for check in test.get("promql_expr_test", []) for sample in check["exp_samples"]
    ]
    firing = {check["alertname"] for check in by_name if "exp_alerts" in check}
    firing |= {name for sample in samples for name in re.findall(r'alertname="(\w+)"', sample["labels"])}
    assert firing == {check["alertname"] for check in by_name if "exp_alerts" not in check} == ALERTS.keys()


def test_each_alert_links_to_its_own_section_of_the_runbook():
    assert re.findall(r"^## (.*)", (ROOT / "docs/runbook.md").read_text(), re.M) == list(ALERTS)
    for name, rule in ALERTS.items():
        assert rule["annotations"].keys() == {"summary", "description", "runbook_url", "dashboard_url", "page_url"}
        assert rule["annotations"]["runbook_url"].endswith(f"#{name.lower()}")


def test_the_rules_name_only_metrics_that_exist():
    """Their cases make up their own series, so they would not notice a new name."""
    known = {prefix + name for prefix in catalog.PREFIXES.values() for name in catalog.FIGURES}
    known |= {catalog.DAEMON_PREFIX + name for name in catalog.DAEMON}
    [findings] = re.findall(r'__name__=~"(.*)"', SOURCE)
    assert len([name for name in known if re.fullmatch(findings, name)]) == 3 * len(catalog.PREFIXES)
    assert set(re.findall(r"\bdetector_\w+\b(?![:(])", SOURCE)) <= known


def test_what_mutes_what(tmp_path):
    one, other = ({"scope": "detector", "detector": name} for name in ("one", "other"))
    # Each is a deployment: an alert, a second one, and whether the first mutes the second.
    pairs = [
        (("ConfirmationsStalled", {}), ("DetectorDegraded", one), True),
        (("MonitorLagging", {}), ("BaseRateShifted", one), True),
        (("ManyRecordsRejected", {}), ("ObjectiveBreached", one), True),
        (("ManyRecordsRejected", {"source": "s"}), ("RecordsRejected", {"source": "s"}), True),
        (("DetectorSilent", one), ("DetectorDegraded", one), True),
        (("DetectorSilent", one), ("DetectorDegraded", other), False),
        (("MonitorReplicaDown", {}), ("DetectorDegraded", one), False),
        (("RecordsRejected", {}), ("DetectorDegraded", one), False),
        (("BaseRateShifted", one), ("DetectorDegraded", one), False),
        (("ConfirmationsStalled", {}), ("AlertLoadOverCapacity", one), False),
    ]
    alerts = [
        {"labels": ALERTS[name]["labels"] | labels | {"alertname": name, "job": str(job)}}
        for job, pair in enumerate(pairs)
        for name, labels in pair[:2]
    ]
    address = f"127.0.0.1:{free_port()}"
    container, url = (
        Container("alertmanager", tmp_path / "am", {r"[\d.]+:9093": address}),
        f"http://{address}/api/v2/alerts",
    )

    def check():
        httpx.post(url, json=alerts, trust_env=False).raise_for_status()
        muted = [each["labels"] for each in httpx.get(url, trust_env=False).json() if each["status"]["inhibitedBy"]]
        expected = {(str(job), second[0]) for job, (_, second, is_muted) in enumerate(pairs) if is_muted}
        assert {(labels["job"], labels["alertname"]) for labels in muted} == expected

    with container.run():
        eventually(container.check_health)
        eventually(check)
