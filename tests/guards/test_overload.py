"""Too many posts, or slow ones, get 503. What got 200 is counted, and the scrape goes on."""

import select
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPResponse

import httpx
import pytest

from monitor.server import bodies, receiver
from monitor.server.serving import serving
from tests.guards.daemons import REPLAY, in_this_process
from tests.support.inputs import BY_ENTITY, T0, json_lines, write_settings
from tests.support.servers import Scrape, eventually

ALERT = json_lines([{"entity": "db", "time": T0, "alert": True}]).encode()


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    sources = {kind: {"http": f"/{kind}"} for kind in ("decisions", "confirmations")}
    with (
        in_this_process(write_settings(tmp_path_factory.mktemp("overload"), BY_ENTITY | REPLAY | sources)) as daemon,
        serving(daemon) as url,
        httpx.Client(base_url=url, timeout=30, trust_env=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def every_code(http):
    """Of all posts, each of which had one alert. Exactly those with 200 must be counted."""
    codes = []
    yield codes

    def check():
        assert Scrape(http.get("/metrics").text).value("detector_pending_alerts") == codes.count(200)

    eventually(check)


@pytest.fixture
def codes(http, every_code):
    """The test adds the status of each of its posts. After it, the daemon must take posts again."""
    codes = []
    yield codes

    def post():
        codes.append(http.post("/decisions", content=ALERT).status_code)
        assert codes[-1] == 200

    eventually(post)
    every_code += codes


def stalled(http, body):
    """A post that lacks its last byte, a space."""
    sender = socket.create_connection(("127.0.0.1", http.base_url.port), timeout=30)
    sender.sendall(
        b"POST /decisions HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % (len(body) + 1) + body
    )
    return sender


def status_of(sender):
    answer = HTTPResponse(sender)
    answer.begin()
    return answer.status


def finish(senders):
    for sender in senders:
        sender.sendall(b" ")
    return list(map(status_of, senders))


def test_slow_senders_cannot_hold_more_than_their_share_of_memory(http, codes, monkeypatch):
    monkeypatch.setattr(bodies, "MAX_HELD_BYTES", 2**21)
    with ExitStack() as stack:
        senders = [stack.enter_context(stalled(http, ALERT + b" " * 500_000)) for _ in range(12)]
        # No more than four fit, so the others are refused before they are whole.
        eventually(lambda: refused_early(senders, 8))
        assert http.get("/metrics").status_code == 200
        codes += finish(senders)
    assert set(codes) <= {200, 503}
    assert codes.count(200) <= 4


def refused_early(senders, count):
    assert len(select.select(senders, [], [], 0)[0]) >= count


def test_only_so_many_posts_can_be_open(http, codes, monkeypatch):
    monkeypatch.setattr(bodies, "MAX_OPEN_POSTS", 5)
    with ExitStack() as stack:
        senders = [stack.enter_context(stalled(http, ALERT)) for _ in range(8)]
        eventually(lambda: refused_early(senders, 3))
        answer = http.post("/decisions", content=ALERT)
        assert (answer.status_code, answer.headers["retry-after"]) == (503, "5")
        codes += finish(senders)
    assert sorted(codes) == [200] * 5 + [503] * 3


def test_a_sender_that_never_finishes_loses_its_place(http, codes, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(bodies, "PATIENCE_SECONDS", 0.1)
        with stalled(http, ALERT) as sender:
            codes.append(status_of(sender))
    assert codes == [503]


def test_posts_that_come_faster_than_they_are_counted_are_turned_away(http, codes, monkeypatch):
    with monkeypatch.context() as patched, ThreadPoolExecutor(8) as senders:
        patched.setattr(receiver, "_WAITING_BYTES", 0)
        codes += senders.map(lambda _: http.post("/decisions", content=ALERT).status_code, range(40))
    assert 503 in codes
    assert set(codes) <= {200, 503}
