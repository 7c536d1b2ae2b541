import pytest

from tests.support.inputs import BY_ENTITY, BY_ID, DAY, HOUR, T0, items, json_lines, monitor, write_settings
from tests.support.servers import Scrape, daemon

LIVE = {
    "decisions": [{"http": "/decisions", "fields": {"alert": {"value": True}}}],
    "confirmations": [{"http": "/confirmations"}],
    "listen": "127.0.0.1:0",
    "clock": "events",
}
LAST = {"id": "last", "entity": "z", "time": T0 + DAY}


def backfill(config, **contents):
    for kind, events in contents.items():
        (config.parent / kind).write_text(json_lines(events))
    return monitor("backfill", config, *(f"--{kind}={config.parent / kind}" for kind in contents))


def test_history_is_there_at_the_first_start_however_often_it_is_loaded(tmp_path):
    config, (decisions, confirmations) = write_settings(tmp_path, BY_ID | LIVE), items(tp=3, fp=2)
    for _ in range(2):
        outcome = backfill(config, decisions=[*decisions, LAST, {}], confirmations=confirmations)
        assert "decisions: 6 records loaded.\n  1 rejected as missing_time" in outcome.out
    with daemon(config) as running:
        scrape = running.until_ready()
    assert scrape.matrix() == (3, 2, 0, 0)
    assert scrape.value("detector_time_to_confirm_seconds", window="30d", statistic="median") == 60
    assert not list(tmp_path.glob("state/backfill/*"))


@pytest.mark.parametrize("settings", [BY_ID | {"population": "alerts"}, BY_ENTITY], ids=["id", "entity"])
def test_an_overlap_with_a_running_daemons_feed_counts_once(tmp_path, settings):
    def events(hours, fraction):
        """The export has dropped the fractions of seconds. By entity nothing has an id."""
        names = [{"id": hour} if settings["join"]["by"] == "id" else {"entity": "db"} for hour in hours]
        stamps = [T0 + hour * HOUR + fraction for hour in hours]
        alerts = [name | {"time": at} for name, at in zip(names, stamps, strict=True)]
        return alerts, [a | {"start": a["time"], "end": a["time"] + 9, "incident": True} for a in alerts[::2]]

    config = write_settings(tmp_path, settings | LIVE)
    with daemon(config) as running:
        alerts, incidents = events(range(4, 10), 0.25)
        running.http.post("/decisions", json=[*alerts, LAST])
        running.http.post("/confirmations", json=incidents)
        running.until(Scrape.matrix, (3, 3, 0, None))
        alerts, incidents = events(range(8), 0)
        outcome = backfill(config, decisions=[*alerts, LAST | {"time": T0 - 99 * DAY}], confirmations=incidents)
        assert "8 records loaded.\n  1 rejected as too_old" in outcome.out
        scrape = running.until(Scrape.matrix, (5, 5, 0, None))
        assert scrape.value("detector_incidents", window="30d", outcome="detected") == 5

        write_settings(tmp_path, settings | LIVE | {"segments": ["region"]})
        assert "runs with other settings" in backfill(config, decisions=alerts).err


def test_a_history_whose_sides_do_not_fit_is_refused(tmp_path):
    config, (decisions, confirmations) = write_settings(tmp_path, BY_ID | LIVE), items(tp=3)
    outcome = backfill(config, decisions=decisions, confirmations=[c | {"id": f"tx_{c['id']}"} for c in confirmations])
    assert (outcome.code, "The id differs in letters in front" in outcome.err) == (2, True)
    assert not (tmp_path / "state").exists()


def test_nothing_is_loaded_if_one_file_is_unusable(tmp_path):
    config = write_settings(tmp_path, BY_ID | LIVE)
    outcome = backfill(config, decisions=[*items(fp=2)[0], LAST], confirmations=[{"id": 1}])
    assert (outcome.code, "no record is usable" in outcome.err) == (2, True)
    with daemon(config) as running:
        assert not running.until_ready().all("detector_outcomes")


def test_the_fit_is_judged_on_every_record(tmp_path):
    config, history = write_settings(tmp_path, BY_ID | LIVE), tmp_path / "history.csv"
    history.write_text("id,time\n" + "".join(f"a{n},{T0}\n" for n in range(1_000_001)))
    (tmp_path / "old.jsonl").write_text(json_lines([{"id": "b", "time": T0 - 400 * DAY, "incident": True}]))
    outcome = monitor("backfill", config, "--decisions", history, "--confirmations", tmp_path / "old.jsonl")
    assert (outcome.code, "cover different periods" in outcome.err) == (2, True)
