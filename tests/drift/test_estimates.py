import pyarrow as pa
import pytest

from tests.drift.worlds import World, alarms, hours_after, step
from tests.support.inputs import DAY, HOUR

SLOW = {"horizon": 14 * DAY, "delay": 12 * HOUR}


def settled(world, days):
    recent = world.day >= world.days - days
    incident, alert = world.incident[recent], world.alert[recent]
    return {"precision": incident[alert].mean(), "recall": alert[incident].mean(), "prevalence": incident.mean()}


def test_a_fresh_shift_is_estimated_and_alarmed_long_before_it_settles(tmp_path):
    world = World(33, per_day=6000, prevalence=step(30, 0.1, 0.2), **SLOW)
    result = world.report(tmp_path, None, "--window", "7d")
    [row] = result["detectors"]
    for name, truth in settled(world, 7).items():
        assert row["estimate"][name]["low"] < truth < row["estimate"][name]["high"] < truth + 0.06
    assert row["prevalence"]["value"] == pytest.approx(0.1, abs=0.005)
    [alarm] = [alarm for alarm in result["drift"] if alarm["metric"] == "prevalence"]
    assert (alarm["direction"], alarm["basis"], alarm["cause"]) == ("up", "early", "base_rate")
    assert hours_after(30, alarm["fired"]) <= 36


def test_a_brief_fall_in_recall_is_told_once_and_early(tmp_path):
    world = World(52, per_day=4000, tpr=lambda day: step(30, 0.8, 0.3)(day) + step(33, 0, 0.5)(day), **SLOW)
    [alarm] = [alarm for alarm in world.report(tmp_path)["drift"] if alarm["metric"] == "recall"]
    assert (alarm["basis"], hours_after(30, alarm["fired"]) < 48) == ("early", True)
    assert hours_after(33, alarm["cleared"]) < 5 * 24


@pytest.mark.parametrize("hours", [36, 4])
def test_new_delays_withdraw_the_estimate_and_raise_no_alarm(tmp_path, hours):
    world = World(35, per_day=6000, horizon=14 * DAY, delay=step(31, 12 * HOUR, hours * HOUR))
    result = world.report(tmp_path, None, "--window", "7d")
    estimate = {"status": "withdrawn", "precision": None, "recall": None, "prevalence": None}
    assert (result["detectors"][0]["estimate"], alarms(result)) == (estimate, [])


def test_it_is_withheld_until_the_delays_are_known(tmp_path):
    assert World(14.5, **SLOW).report(tmp_path)["detectors"][0]["estimate"]["status"] == "withheld"
    world = World(25, **SLOW)
    untimed = world.confirmations(start=world.time).drop_columns("time")
    assert world.report(tmp_path, confirmations=untimed)["detectors"][0]["estimate"]["status"] == "withheld"


def test_false_verdicts_that_come_later_than_true_ones_do_not_flatter_it(tmp_path):
    world = World(25, per_day=6000, horizon=7 * DAY, delay=4 * HOUR)
    world.known = world.known + (world.known - world.time).clip(max=DAY) * 4 * (world.alert & ~world.incident)
    settings = {"join": {"unconfirmed": "unknown"}}
    result = world.report(tmp_path, settings, "--window", "2d", confirmations=world.confirmations(world.alert))
    estimate = result["detectors"][0]["estimate"]
    assert estimate["precision"]["low"] < settled(world, 2)["precision"] < estimate["precision"]["high"] < 0.53
    assert (estimate["recall"], estimate["prevalence"]) == (None, None)


@pytest.mark.parametrize("days", [36.7, 39.3])
def test_it_allows_for_verdicts_that_come_in_office_hours(tmp_path, days):
    """On a Friday evening and on a Monday morning."""
    world = World(days, horizon=7 * DAY, delay=4 * HOUR)
    world.in_office_hours()
    precision = world.report(tmp_path, None, "--window", "7d")["detectors"][0]["estimate"]["precision"]
    assert precision["value"] == pytest.approx(settled(world, 7)["precision"], abs=0.025)
    assert precision["low"] <= settled(world, 7)["precision"] <= precision["high"]


def test_verdicts_that_get_taken_back_give_no_estimate_and_no_early_alarm(tmp_path):
    world = World(30, **SLOW)
    confirmed = world.confirmations()
    world.known = world.known + 4 * DAY
    withdrawn = world.confirmations(world.incident & world.chance(0.4), incident=~world.incident)
    result = world.report(tmp_path, confirmations=pa.concat_tables([confirmed, withdrawn]))
    assert (result["detectors"][0]["estimate"]["status"], result["drift"]) == ("withheld", [])
