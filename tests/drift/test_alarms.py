import numpy as np
import pyarrow as pa
import pytest

from tests.drift.worlds import World, alarms, hours_after, step
from tests.support.inputs import DAY, HOUR, T0, monitor, report

ALERTS = {"population": "alerts"}


def test_a_steady_stream_has_a_baseline_and_no_alarm(tmp_path):
    result = World(40).report(tmp_path, None, "--window", "7d")
    [row] = result["detectors"]
    assert (result["drift"], result["gaps"], row["attribution"]["cause"]) == ([], [], "none")
    expected = {"precision": 0.47, "recall": 0.8, "prevalence": 0.1, "false_positive_rate": 0.1}
    assert {name: row["baseline"][name] for name in expected} == pytest.approx(expected, abs=0.015)
    assert (row["baseline"]["frozen"], row["baseline"]["end"]) == (True, "2026-01-29T01:00:00Z")


@pytest.mark.parametrize(
    ("change", "cause", "expected"),
    [
        ({"prevalence": step(16, 0.1, 0.04)}, "base_rate", ["alert_rate", "precision", "prevalence"]),
        ({"tpr": step(16, 0.8, 0.3)}, "detector", ["alert_rate", "precision", "recall"]),
        ({"fpr": step(16, 0.1, 0.25)}, "detector", ["alert_rate", "false_positive_rate", "precision"]),
        (
            {"prevalence": step(16, 0.1, 0.2), "fpr": step(16, 0.1, 0.22)},
            "both",
            ["alert_rate", "false_positive_rate", "prevalence"],
        ),
    ],
)
def test_each_change_gets_its_alarms_and_its_cause(tmp_path, change, cause, expected):
    result = World(20, **change).report(tmp_path, None, "--window", "3d")
    assert alarms(result, "detector", "metric", "cause", "cleared") == [("default", m, cause, None) for m in expected]
    assert all(0 < hours_after(16, alarm["fired"]) < 72 for alarm in result["drift"])
    [row] = result["detectors"]
    parts = row["attribution"]
    assert parts["cause"] == cause
    change = row["precision"]["value"] - row["baseline"]["precision"]
    assert parts["base_rate_part"] + parts["detector_part"] == pytest.approx(change, abs=1e-12)
    assert (abs(parts["base_rate_part"]) > 0.1, abs(parts["detector_part"]) > 0.1) == (
        cause != "detector",
        cause != "base_rate",
    )


@pytest.mark.parametrize(
    ("options", "more", "base_rate"),
    [
        ("--by entity", "", "prevalence"),
        ("--population alerts", "", "incidents_per_day"),
        ("--by entity --population alerts", "", "incidents_per_day"),
        ("--by entity --population alerts", "slots: {every: 10m, entities: 20}", "prevalence"),
    ],
)
def test_every_kind_of_feed_tells_the_two_apart(tmp_path, options, more, base_rate):
    story = "--start 2026-01-01 --length 25d --per-day 4000 --horizon 2h --delay 10m --no-bursts"
    monitor("simulate", tmp_path, *f"{story} {options} --shift 16d 0.04 --degrade 21d 0.3 0.1".split())
    with (tmp_path / "monitor.yaml").open("a") as config:
        config.write(more)
    drift = [alarm for alarm in report(tmp_path / "monitor.yaml")["drift"] if alarm["metric"] != "alert_rate"]
    before = {(a["metric"], a["direction"], a["cause"]) for a in drift if hours_after(21, a["fired"]) < 0}
    assert before == {(base_rate, "down", "base_rate"), ("precision", "down", "base_rate")}
    assert [a["metric"] for a in drift if hours_after(21, a["fired"]) > 0] == ["recall"]


def test_a_daily_volume_is_a_denominator(tmp_path):
    world = World(22, prevalence=step(17, 0.1, 0.2))
    volume = pa.table({"time": T0 + np.arange(22) * DAY, "count": [2400] * 22})
    result = world.report(tmp_path, ALERTS, volume=volume, confirmations=world.confirmations(start=world.time))
    assert ("prevalence", "up", "base_rate") in alarms(result)
    assert alarms(result, "cause") == [("base_rate",)]


def test_an_alarm_clears_and_is_listed_when_the_daemon_would_have_raised_it(tmp_path):
    world = World(24, prevalence=lambda day: np.where((day > 16) & (day < 19), 0.2, 0.1))
    config = world.write(tmp_path)

    def prevalence_alarms(as_of):
        return [alarm for alarm in report(config, "--as-of", as_of)["drift"] if alarm["metric"] == "prevalence"]

    [alarm] = prevalence_alarms(world.end)
    assert 0 < hours_after(19, alarm["cleared"]) < 36
    assert prevalence_alarms(alarm["fired"]) == [alarm | {"cleared": None}]
    assert prevalence_alarms(T0 + int(hours_after(0, alarm["fired"]) * HOUR) - 1) == []


@pytest.mark.parametrize("minute", [5, 40])
@pytest.mark.parametrize(("rate", "metric", "wait"), [("tpr", "recall", 1), ("fpr", "alert_rate", 0)])
def test_a_collapse_at_high_volume_is_caught_within_the_hour(tmp_path, minute, rate, metric, wait):
    day = 3 + minute / 1440
    rates = {"tpr": step(day, 0.8, 0.02)} if rate == "tpr" else {"fpr": step(day, 0.1, 0.95)}
    result = World(3.2, per_day=30_000, **rates).report(tmp_path)
    [alarm] = [alarm for alarm in result["drift"] if alarm["metric"] == metric]
    assert alarm["basis"] == "sudden"
    assert wait < hours_after(day, alarm["fired"]) <= wait + 1


def test_a_silent_detector_needs_no_labels_and_is_told_from_a_night_off(tmp_path):
    world = World(16, per_day=24_000, horizon=30 * DAY)
    is_open = (world.day % 1 > 0.3) & (world.day % 1 < 0.8) & (world.day < 15.5)
    result = world.report(tmp_path, ALERTS, decisions=world.decisions(is_open & world.alert))
    [alarm] = result["drift"]
    assert (alarm["metric"], alarm["direction"], alarm["basis"]) == ("alert_rate", "down", "silent")
    assert 0 < hours_after(15.5, alarm["fired"]) <= 1


def fleet(world, rules, broken=None):
    tables = []
    for rule in range(rules):
        alerts = world.alerts() & ((world.day < 20) | ~world.incident | world.chance(0.2) | (rule != broken))
        tables.append(world.decisions(alerts, alert=alerts, detector=pa.repeat(f"rule-{rule}", len(alerts))))
    return pa.concat_tables(tables)


@pytest.mark.parametrize("covers", [True, False])
def test_one_shift_in_the_base_rate_is_one_alarm_for_a_fleet(tmp_path, covers):
    world = World(21, per_day=1000, prevalence=step(16, 0.1, 0.3), tpr=0.5, fpr=0.04)
    settings = ALERTS | {"covers": {f"rule-{rule}": "all" for rule in range(30 * covers)}}
    result = world.report(tmp_path, settings, decisions=fleet(world, 30))
    after = [a for a in result["drift"] if hours_after(16, a["fired"]) > 0 and a["cause"] != "detector"]
    assert {alarm["detector"] for alarm in after} == {"combined"}
    [shift] = [alarm for alarm in after if alarm["metric"] == "incidents_per_day"]
    assert (shift["direction"], shift["stands_for"]) == ("up", 30)


def test_a_rule_that_breaks_during_a_shift_is_still_named(tmp_path):
    world = World(23, per_day=1000, prevalence=step(16, 0.1, 0.3), tpr=0.5, fpr=0.04)
    settings = ALERTS | {"covers": {f"rule-{rule}": "all" for rule in range(5)}}
    result = world.report(tmp_path, settings, decisions=fleet(world, 5, broken=3))
    assert [a["detector"] for a in result["drift"] if a["metric"] == "recall"] == ["rule-3"]


@pytest.mark.parametrize(("where", "expected"), [(["eu"], [None, {"region": "eu"}]), (["eu", "us", "apac"], [None])])
def test_a_segment_is_named_only_if_the_change_is_its_own(tmp_path, where, expected):
    regions = np.array(["eu", "us", "apac"])[np.arange(20 * 4800) % 3]
    world = World(20, per_day=4800, prevalence=lambda day: np.where((day > 16) & np.isin(regions, where), 0.3, 0.1))
    result = world.report(tmp_path, {"segments": ["region"]}, decisions=world.decisions(region=regions))
    found = [alarm["segment"] for alarm in result["drift"] if alarm["metric"] == "prevalence"]
    assert sorted(found, key=bool) == expected


def test_a_shift_in_one_detectors_own_traffic_is_told_of_that_detector(tmp_path):
    names = np.array(["cards", "loans"])[np.arange(20 * 4800) % 2]
    world = World(20, per_day=4800, prevalence=lambda day: np.where((day > 16) & (names == "cards"), 0.3, 0.1))
    result = world.report(tmp_path, decisions=world.decisions(detector=names))
    assert alarms(result, "detector") == [("cards",)]


@pytest.mark.parametrize("others", ["negative", "unknown"])
@pytest.mark.parametrize("share", [step(16, 0.9, 0.1), step(16, 0.1, 0.9)])
def test_a_change_in_how_much_is_reviewed_is_no_alarm(tmp_path, others, share):
    world = World(24)
    audited = world.chance(step(18, 0.3, 0.05)) if others == "unknown" else world.incident
    verdicts = world.confirmations(np.where(world.alert, world.chance(share), audited))
    settings = {"join": {"unconfirmed": {"alerts": "unknown", "others": others}}}
    assert world.report(tmp_path, settings, confirmations=verdicts)["drift"] == []


def test_a_change_in_sampling_is_no_alarm_and_hides_none(tmp_path):
    world = World(26, per_day=10_000, prevalence=step(22, 0.1, 0.2))
    weight = np.where(world.alert, 1, step(16, 2, 20)(world.day))
    result = world.report(tmp_path, decisions=world.decisions(world.chance(1 / weight), weight=weight))
    assert alarms(result, "cause") == [("base_rate",)]
    assert ("prevalence", "up") in alarms(result, "metric", "direction")
    assert all(hours_after(22, alarm["fired"]) > 0 for alarm in result["drift"])


def test_storms_of_alerts_are_normal_for_a_rule_that_has_them(tmp_path):
    random = np.random.default_rng(1)
    alerts, incidents = [], []
    for start in np.sort(random.integers(T0, T0 + 90 * DAY, 270)):
        pages = int(random.pareto(1.2) * 3) % 300 + 1
        is_real = random.random() < 0.5
        alerts += [{"entity": "db", "time": int(start) + 60 * at, "alert": True} for at in range(pages)]
        incidents += [{"entity": "db", "time": int(start), "end": int(start) + 60 * pages, "incident": True}] * is_real
    tables = {"decisions": pa.Table.from_pylist(alerts), "confirmations": pa.Table.from_pylist(incidents)}
    world = World(90, per_day=1)
    result = world.report(tmp_path, ALERTS | {"join": {"by": "entity"}}, "--window", "7d", **tables)
    assert len(result["drift"]) <= 2
    precision = result["detectors"][0]["precision"]
    assert precision["high"] - precision["low"] > 0.3
