import json
import re
import ssl
import sys

import httpx
import pytest
import trustme
from cryptography.hazmat.primitives import serialization

from tests.guards.daemons import REPLAY
from tests.support.inputs import BY_ID, DAY, T0, monitor, write_settings
from tests.support.servers import eventually, running

SOURCES = {kind: {"http": f"/{kind}"} for kind in ("decisions", "confirmations")}
SETTINGS = BY_ID | REPLAY | SOURCES | {"tls": {"cert": "cert.pem", "key": "key.pem"}}
ROOT = trustme.CA()
ISSUER = ROOT.create_child_ca()


def issue(folder):
    """With its chain, and for a name that the commands do not use."""
    issued = ISSUER.issue_cert("monitor.example")
    (folder / "cert.pem").write_bytes(b"".join(part.bytes() for part in issued.cert_chain_pems))
    issued.private_key_pem.write_to_path(folder / "key.pem")
    return issued


def test_posts_and_commands_go_over_tls_and_verify_the_certificate(tmp_path):
    issue(tmp_path)
    config, trusted = write_settings(tmp_path, SETTINGS), ssl.create_default_context()
    ROOT.configure_trust(trusted)
    with running([sys.executable, "-m", "monitor", "run", config], tmp_path / "log") as process:

        def address():
            found = re.search(r"https://[\d.]+:\d+", (tmp_path / "log").read_text())
            assert found
            return found[0]

        url, named = eventually(address), {"sni_hostname": "monitor.example"}
        with httpx.Client(verify=trusted, trust_env=False, timeout=30) as http:
            decisions = [{"id": id, "time": time, "alert": True} for id, time in (("a", T0), ("b", T0 + DAY))]
            assert http.post(f"{url}/decisions", json=decisions, extensions=named).json()["accepted"] == 2
            with pytest.raises(httpx.TransportError):
                http.get(f"{url.replace('https', 'http')}/metrics")

        # The files are renewed, and the daemon still serves the old certificate.
        renewed = issue(tmp_path)

        def explains():
            outcome = monitor("explain", config, "--id", "a")
            assert (outcome.code, "false" in outcome.out) == (0, True), outcome

        eventually(explains)
        assert monitor("accept", config, "--undo").code == 0

        # As if something else had the port, with a certificate from the same issuer.
        host, port, _ = json.loads((tmp_path / "state/address").read_text())
        (tmp_path / "state/address").write_text(json.dumps([host, port, renewed.cert_chain_pems[0].bytes().decode()]))
        outcome = monitor("explain", config, "--id", "a")
        assert (outcome.code, "CERTIFICATE_VERIFY_FAILED" in outcome.err) == (2, True)
        process.terminate()
        assert process.wait(20) == 0


def with_password(key):
    locked = serialization.BestAvailableEncryption(b"password")
    return serialization.load_pem_private_key(key, None).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, locked
    )


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("key.pem", None, "key.pem: No such file"),
        ("cert.pem", lambda _: b"\x30\x82", "cert.pem holds no certificate"),
        ("key.pem", lambda _: ROOT.private_key_pem.bytes(), "is not the PEM key of the first certificate"),
        ("key.pem", with_password, "has a password"),
    ],
)
def test_files_that_cannot_serve_are_refused_at_the_start(tmp_path, name, spoil, message):
    issue(tmp_path)
    content = (tmp_path / name).read_bytes()
    (tmp_path / name).unlink()
    if spoil:
        (tmp_path / name).write_bytes(spoil(content))
    outcome = monitor("run", write_settings(tmp_path, SETTINGS))
    assert (outcome.code, message in outcome.err) == (2, True)
