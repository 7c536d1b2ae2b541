"""In Chromium, another site's page gets no post, order or question through to the daemon."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from playwright.sync_api import expect, sync_playwright

from monitor.server.receiver import Receiver
from monitor.server.serving import serving
from tests.guards.daemons import REPLAY, in_this_process
from tests.support.inputs import BY_ID, DAY, T0, json_lines, write_settings
from tests.support.servers import program

READS = ["/api/events?outcome=fp", "/api/redundancy", "/api/rejects", "/?outcome=fp", "/?curve=1", "/"]
WRITES = ["/confirmations", "/api/accept?undo=true", "/api/heartbeat"]
ALL_WAYS = """<body><script>
const loaded = (tag, properties) => new Promise((done) =>
  document.body.append(Object.assign(document.createElement(tag), properties, {onload: done, onerror: done})));
const submitted = async (action, method) => {
  const name = method + action, frame = (await loaded("iframe", {name})).target;
  const form = Object.assign(document.createElement("form"), {action, method, target: name, enctype: "text/plain"});
  document.body.append(form);
  await new Promise((done) => { frame.onload = done; form.submit(); });
};
Promise.allSettled([
  ...READS.flatMap((url) => [
    fetch(url), fetch(url, {mode: "no-cors", referrerPolicy: "no-referrer"}), submitted(url, "get"),
    ...["img", "script", "iframe"].map((tag) => loaded(tag, {src: url})),
  ]),
  ...WRITES.flatMap((url) => [
    fetch(url, {method: "POST", mode: "no-cors", referrerPolicy: "no-referrer", body: "{}"}), submitted(url, "post"),
  ]),
]).then(() => location = READS.at(-1));
</script>"""


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sites")
    (folder / "decisions").write_text(json_lines({"id": "private", "time": t, "alert": True} for t in (T0, T0 + DAY)))
    sources = {"decisions": {"file": "decisions"}, "confirmations": {"http": "/confirmations"}}
    with (
        in_this_process(write_settings(folder, BY_ID | REPLAY | sources)) as daemon,
        serving(daemon) as url,
        patch.object(daemon.desk, "leave", wraps=daemon.desk.leave) as questions,
        patch.object(Receiver, "submit", autospec=True, side_effect=Receiver.submit) as posts,
    ):
        yield SimpleNamespace(url=url, questions=questions, posts=posts)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as driver:
        rebinding = "--host-resolver-rules=MAP rebound.test 127.0.0.1"
        yield driver.chromium.launch(executable_path=program("chromium", "chromium-browser"), args=[rebinding])


@pytest.fixture
def page(browser, watched):
    watched.questions.reset_mock()
    with browser.new_context() as context:
        yield context.new_page()
    assert watched.posts.call_count == 0


@pytest.fixture
def other_port(tmp_path):
    """Serves the test's folder."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server.server_port
        server.shutdown()


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"], ids=["same site", "cross site"])
def test_fetches_images_scripts_frames_forms_and_redirects(page, watched, other_port, tmp_path, host):
    reads, writes = ([watched.url + path for path in paths] for paths in (READS, WRITES))
    (tmp_path / "index.html").write_text(f"<script>const READS = {reads}, WRITES = {writes}</script>{ALL_WAYS}")
    page.goto(f"http://{host}:{other_port}/", wait_until="commit")
    # Looking into the page sooner would count as the operator's click.
    page.wait_for_url(f"{watched.url}/")
    expect(page.locator("body")).to_contain_text("Another site sent you here")
    assert watched.questions.call_count == 0


def test_a_link_shows_figures_at_once_and_events_after_one_more_click(page, watched, other_port, tmp_path):
    links = f'<a href="{watched.url}/?detector=default">figures</a> <a href="{watched.url}/?outcome=fp">events</a>'
    (tmp_path / "index.html").write_text(links)
    page.goto(f"http://localhost:{other_port}/")
    page.get_by_role("link", name="events").click()
    expect(page.locator("body")).to_contain_text("Another site sent you here")
    assert watched.questions.call_count == 0
    page.get_by_role("link").click()
    expect(page.locator("#events")).to_contain_text("private")

    page.goto(f"http://localhost:{other_port}/")
    page.get_by_role("link", name="figures").click()
    expect(page.locator("h2").first).to_contain_text("default")


def test_a_name_that_is_rebound_to_loopback(page, watched):
    # After the rebinding, the stranger's script runs with this origin.
    page.goto(f"{watched.url.replace('127.0.0.1', 'rebound.test')}/-/healthy")
    ask = """async ([url, method]) => {
      const answer = await fetch(url, {method, headers: {"Sec-Fetch-Site": "same-origin", Host: "127.0.0.1"}});
      return [answer.status, (await answer.text()).includes("private")];
    }"""
    asked = [*([path, "GET"] for path in READS), *([path, "POST"] for path in WRITES)]
    answers = {path: page.evaluate(ask, [path, method]) for path, method in asked}
    assert answers == {path: [200 if path == "/" else 403, False] for path in answers}
    assert watched.questions.call_count == 0
