"""The files for Docker, systemd and Kubernetes, as far as they can be checked without running them."""

import re
import subprocess
import sys

import kubernetes_validate
import pytest
import yaml

from monitor.config.load import load
from tests.deploy.compose import ROOT, SERVICES
from tests.support.servers import program

DOCKERFILE = (ROOT / "deploy/Dockerfile").read_text()
KUBERNETES = ROOT / "deploy/kubernetes"


def test_compose_takes_the_file():
    run = subprocess.run([program("docker-compose"), "config", "-q"], cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("service", SERVICES.values(), ids=SERVICES)
def test_a_service_is_pinned_checked_kept_and_local(service):
    assert "build" in service or re.fullmatch(r"\w+/\w+:v?\d+\.\d+\.\d+", service["image"])
    assert service["healthcheck"]["test"]
    assert all(port.startswith("127.0.0.1:") for port in service.get("ports", []))
    sources = [mount.split(":")[0] for mount in service["volumes"]]
    assert [source for source in sources if not source.startswith("./")]
    assert all((ROOT / source).exists() for source in sources if source.startswith("./"))


def test_grafana_is_given_the_dashboards_where_it_looks():
    [provider] = yaml.safe_load((ROOT / "deploy/compose/grafana-dashboards.yml").read_text())["providers"]
    folder, grafana = provider["options"]["path"], SERVICES["grafana"]
    assert f"./deploy/grafana:{folder}:ro" in grafana["volumes"]
    assert grafana["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"] == f"{folder}/overview.json"


def test_the_image_is_given_what_it_copies():
    copied = {name for line in re.findall(r"^COPY (?!--from)(.*) \S+$", DOCKERFILE, re.M) for name in line.split()}
    assert copied == set(re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.M))
    assert all((ROOT / name).exists() for name in copied)


def test_systemd_takes_the_unit(tmp_path):
    unit = tmp_path / "detector-monitor.service"
    # It insists on a program that exists.
    unit.write_text(
        (ROOT / "deploy" / unit.name).read_text().replace("/opt/detector-monitor/bin/monitor", sys.executable)
    )
    run = subprocess.run([program("systemd-analyze"), "verify", unit], capture_output=True, text=True)
    assert (run.returncode, [line for line in run.stderr.splitlines() if unit.name in line]) == (0, [])


def test_the_kubernetes_manifests_fit_their_schemas_the_image_and_the_settings():
    manifests = list(yaml.safe_load_all((KUBERNETES / "daemons.yaml").read_text()))
    for manifest in manifests:
        kubernetes_validate.validate(manifest, "1.34", strict=True)
    pod, settings = manifests[0]["spec"]["template"]["spec"], load(KUBERNETES / "monitor.yaml")
    [container] = pod["containers"]
    mounts = {mount["name"]: mount["mountPath"] for mount in container["volumeMounts"]}
    assert f"\nUSER {pod['securityContext']['runAsUser']}:" in DOCKERFILE
    assert container["args"][:2] == ["run", f"{mounts['settings']}/monitor.yaml"]
    assert str(settings.state.parent) == mounts["state"]
    assert settings.address[1] == container["ports"][0]["containerPort"]
    assert settings.token.env == container["env"][0]["name"]
