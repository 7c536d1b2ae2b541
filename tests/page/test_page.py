"""The page in headless Chromium. `MONITOR_SCREENSHOTS=FOLDER` keeps a picture of each view."""

import os
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.drift.worlds import World, step
from tests.support.inputs import BY_ENTITY, BY_ID, DAY, T0, items, monitor, write_inputs, write_settings
from tests.support.servers import daemon, program

LIVE = {"listen": "127.0.0.1:0", "clock": "events"}
HOSTILE = "</script><img src=x onerror=\"document.title=1\"> & '{{7*7}}' ü#?"
WIDTHS = {"wide": 1280, "narrow": 390}


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program("chromium", "chromium-browser"))


@contextmanager
def opened(browser, url, **options):
    """Fails on any error in the page, and on any request that is not for the page's own origin."""
    context, faults = browser.new_context(**options), []
    page, own = context.new_page(), url.partition("?")[0]
    page.route(lambda other: not other.startswith(own), lambda route: (faults.append(route.request.url), route.abort()))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.goto(url)
    yield page
    context.close()
    assert faults == []


def fits_every_width(page, name):
    for kind, width in WIDTHS.items():
        page.set_viewport_size({"width": width, "height": 1500})
        expect(page.locator("html")).to_have_js_property("scrollWidth", width)
        if folder := os.environ.get("MONITOR_SCREENSHOTS"):
            page.wait_for_timeout(1000)
            page.screenshot(path=Path(folder) / f"{name}-{kind}.png")


def test_from_the_sentence_to_a_single_event(browser, tmp_path):
    world = World(24, prevalence=step(16, 0.5, 0.1), seed=2)
    scored = world.decisions(score=(world.alert + world.random.random(len(world.id)) ** (2 - world.incident)) / 2)
    settings = LIVE | {"objectives": {"*": {"max_alerts_per_day": 1000}}}
    with daemon(world.write(tmp_path, settings, decisions=scored)) as running:
        false_alerts = int(running.until_ready().value("detector_outcomes", window="7d", outcome="fp"))
        with opened(browser, f"{running.url}/") as page:
            expect(page.locator(".story")).to_have_text(
                "Precision fell from 89% to 47%. The detector is unchanged: incidents fell from 50% to 9.9% of items."
            )
            expect(page.locator(".badge")).to_have_text("base rate shifted")
            expect(page.locator("figure").first.locator(".scatterlayer .trace")).to_have_count(5)
            expect(page.locator("figure", has_text="At other thresholds").locator(".legendtext")).to_have_text(
                ["now", "capacity, 1,000 a day"]
            )
            fits_every_width(page, "one")
            page.get_by_role("link", name="false alerts").click()
            expect(page.locator("#events h3")).to_have_text(f"False alerts: 100 of {false_alerts:,}, newest first")
            newest = world.id[world.alert & ~world.incident & (world.time < world.time.max() // 60 * 60 - 3600)][-1]
            expect(page.locator("#events tr").nth(1)).to_contain_text(str(newest))
            fits_every_width(page, "events")
            page.get_by_role("link", name="why").first.click()
            expect(page.locator("#why li").first).to_contain_text(str(newest))


def test_with_no_events_it_says_so(browser, tmp_path):
    sources = {kind: {"http": f"/{kind}"} for kind in ("decisions", "confirmations")}
    with daemon(write_settings(tmp_path, BY_ID | sources | {"listen": "127.0.0.1:0"})) as running:
        running.until_ready()
        with opened(browser, f"{running.url}/") as page:
            expect(page.locator("h2")).to_have_text("No figures yet")
            fits_every_width(page, "empty")
        assert running.http.get("/?window=9d").status_code == 404


def test_of_500_detectors_the_broken_one_comes_first(browser, tmp_path):
    names = np.array([f"rule-{number}" for number in (*range(500), *[77] * 100)])[np.arange(6 * 24_000) % 600]
    world = World(6, per_day=24_000, tpr=lambda day: np.where((names == "rule-77") & (day > 3), 0.1, 0.8))
    with daemon(
        world.write(tmp_path, LIVE | {"windows": ["1d"]}, decisions=world.decisions(detector=names))
    ) as running:
        running.until_ready(120)
        with opened(browser, f"{running.url}/") as page:
            rows = page.locator(".ranking tbody tr")
            expect(rows).to_have_count(500)
            expect(rows.first).to_contain_text("rule-77 degraded")
            expect(rows.first).to_contain_text("The detector changed, not the base rate: recall fell")
            fits_every_width(page, "many")
            expect(page.locator("h2").first).to_have_text("1 of 500 needs a look")
            rows.first.get_by_role("link").click()
            expect(page.locator("h2").first).to_contain_text("rule-77")


def hostile(folder, settings):
    alerts = [
        {"entity": HOSTILE, "detector": name, "time": T0, "alert": True, "team": HOSTILE} for name in (HOSTILE, "b")
    ]
    later = alerts[1] | {"time": T0 + DAY}
    incident = {"id": HOSTILE, "entity": "db", "time": T0, "incident": True, "team": HOSTILE}
    more = {"segments": ["team"], "covers": {HOSTILE: "all"}}
    return write_inputs(folder, BY_ENTITY | more | settings, decisions=[*alerts, later], confirmations=[incident])


def test_users_text_stays_text_and_events_need_the_token(browser, tmp_path):
    (tmp_path / "token").write_text("open sesame")
    with daemon(hostile(tmp_path, LIVE | {"token": {"file": "token"}})) as running:
        running.until_ready()
        assert running.http.get("/", params={"detector": "b"}).status_code == 200
        for asked in ({"outcome": "fp"}, {"id": "x"}):
            assert running.http.get("/", params=asked, auth=("", "wrong")).status_code == 401
        with opened(browser, f"{running.url}/", http_credentials={"username": "", "password": "open sesame"}) as page:
            page.get_by_role("link", name=HOSTILE).first.click()
            page.get_by_role("link", name=f"team={HOSTILE}").click()
            expect(page.locator("h2").first).to_contain_text(f"{HOSTILE} team={HOSTILE}")
            for cell in ("misses", "false alerts"):
                page.get_by_role("link", name=cell).click()
                expect(page.locator("#events")).to_contain_text(HOSTILE)
                page.get_by_role("link", name="why").click()
                expect(page.locator("#why")).to_contain_text(HOSTILE)
            expect(page.locator("img")).to_have_count(0)


def test_the_report_is_the_same_page_in_one_file(browser, tmp_path):
    outcome = monitor("report", hostile(tmp_path, {}), "--format", "html")
    (tmp_path / "report.html").write_text(outcome.out, "utf-8")
    with opened(browser, (tmp_path / "report.html").as_uri()) as page:
        expect(page.locator("figure").first.locator(".scatterlayer")).to_be_attached()
        expect(page.locator(".events:visible")).to_have_count(0)
        page.get_by_role("link", name="misses").first.click()
        expect(page.locator(".events:visible")).to_contain_text(HOSTILE)
        expect(page.locator("img")).to_have_count(0)
        fits_every_width(page, "file")


def test_a_report_without_times_has_a_page_too(tmp_path):
    timeless = {kind: {"fields": {"time": None}} for kind in ("decisions", "confirmations")}
    decisions, confirmations = items(tp=8, fp=9, fn=2, tn=81)
    config = write_inputs(tmp_path, BY_ID | timeless, decisions=decisions, confirmations=confirmations)
    assert "8 of 17 alerts" in monitor("report", config, "--format", "html").out
