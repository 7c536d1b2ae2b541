"""Beyond loopback, no route gives events or takes orders without the token. Nothing here listens."""

import asyncio

import httpx
import pytest

from monitor.config.load import load
from monitor.server.access import Access
from monitor.server.app import make_app
from monitor.server.receiver import Receiver
from tests.guards.daemons import REPLAY, in_this_process
from tests.support.inputs import BY_ID, DAY, T0, write_inputs
from tests.support.servers import eventually

# Part of every id, entity and rejected value.
PRIVATE = "private"
OPEN = {"/", "/metrics", "/-/page.js", "/-/healthy", "/-/ready"}
EVENT_VIEWS = [{"outcome": "fp"}, {"id": f"{PRIVATE}-1"}, {"entity": PRIVATE, "at": T0}, {"curve": 1}]


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    folder = tmp_path_factory.mktemp("access")
    decision = {"id": f"{PRIVATE}-1", "entity": PRIVATE, "time": T0, "alert": True, "score": 0.9}
    decisions = [decision, decision | {"time": T0 + DAY}, decision | {"time": PRIVATE}]
    # It lacks a column, and the error about that quotes its first row.
    broken = f"{PRIVATE},x\n1,2\n"
    (folder / "token").write_text("s3cret")
    settings = BY_ID | REPLAY | {"token": {"file": "token"}}
    config = write_inputs(folder, settings, decisions=decisions, confirmations=[])
    with in_this_process(config) as started:
        (folder / "confirmations").write_text(broken)

        def has_failed():
            assert PRIVATE in (started.status.sources["confirmations"].failure or "")

        eventually(has_failed)
        yield started


class Visitor:
    """Calls the daemon's routes as if it had these settings."""

    def __init__(self, daemon, **settings):
        access = Access(daemon.settings.model_copy(update=settings), daemon.now)
        self.app = make_app(daemon, Receiver(daemon), access)

    def ask(self, method, path, **options):
        client = httpx.AsyncClient(transport=httpx.ASGITransport(self.app), base_url="http://127.0.0.1")
        return asyncio.run(client.request(method, path, **options))


@pytest.mark.parametrize(("settings", "status"), [({"token": None}, 403), ({}, 401)], ids=["no token", "a token"])
@pytest.mark.parametrize("listen", ["0.0.0.0:1", "[::]:1", "monitor.example:1"])
def test_every_route_but_the_figures_is_closed(daemon, listen, settings, status):
    visitor = Visitor(daemon, listen=listen, **settings)
    closed = [(min(route.methods), route.path, {}) for route in visitor.app.routes if route.path not in OPEN]
    assert {"/api/rejects", "/api/explain", "/api/accept"} < {path for _, path, _ in closed}
    for method, path, asked in [*closed, *(("GET", "/", asked) for asked in EVENT_VIEWS)]:
        for headers in ({}, {"Authorization": "Bearer None"}, {"Authorization": "Basic Ok5vbmU="}):
            answer = visitor.ask(method, path, params=asked, headers=headers)
            assert (path, answer.status_code, PRIVATE in answer.text) == (path, status, False)


def test_what_is_open_quotes_no_event(daemon):
    visitor = Visitor(daemon, listen="0.0.0.0:1", token=None)
    views = ["/?format=text", "/?scope=combined", "/?detector=default", "/?detector=x", "/?window=x", "/?after=x&at=x"]
    texts = {path: visitor.ask("GET", path).text for path in [*OPEN - {"/-/page.js"}, *views]}
    assert all("bad_time" in texts[path] and "cannot be read" in texts[path] for path in ("/", "/?format=text"))
    assert [path for path, text in texts.items() if PRIVATE in text] == []


def test_the_token_opens_them(daemon):
    visitor = Visitor(daemon, listen="0.0.0.0:1")
    for path in ("/api/rejects", "/api/events?outcome=fp", "/?outcome=fp"):
        assert PRIVATE in visitor.ask("GET", path, headers={"Authorization": "Bearer s3cret"}).text


def test_the_default_address_is_loopback(tmp_path):
    assert load(write_inputs(tmp_path, BY_ID, decisions=[], confirmations=[])).address == ("127.0.0.1", 19731)
