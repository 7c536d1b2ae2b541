import pyarrow as pa
import pytest

from tests.drift.worlds import World, alarms, hours_after, step
from tests.support.inputs import BY_ID, DAY, T0, items, monitor, report_on, write_inputs

STATED = {"baseline": {"stated": {"default": {"prevalence": "10%", "recall": 0.8, "false_positive_rate": 0.1}}}}


def test_the_whole_rise_from_47_to_89_percent_is_base_rate(tmp_path):
    first, later = items(tn=1), items(tp=400, fn=100, fp=50, tn=450, time=T0 + DAY // 2)
    result = report_on(tmp_path, BY_ID | STATED, first[0] + later[0], later[1], "--as-of", T0 + DAY, "--window", "12h")
    assert result["detectors"][0]["attribution"] == pytest.approx(
        {
            "cause": "base_rate",
            "precision_change": 8 / 9 - 8 / 17,
            "base_rate_part": 8 / 9 - 8 / 17,
            "detector_part": 0,
            "precision_at_baseline_prevalence": 8 / 17,
        }
    )
    text = " ".join(monitor("report", tmp_path / "monitor.yaml", "--as-of", T0 + DAY).out.split())
    assert "Precision rose from 47% to 89%. The detector is unchanged: incidents rose from 10% to 50% of items." in text


@pytest.mark.parametrize(("tpr", "expected"), [(0.8, []), (0.4, ["recall"])])
def test_a_stated_baseline_works_on_day_one(tmp_path, tpr, expected):
    stated = {"baseline": {"stated": {"*": {"recall": 0.8}}}}
    result = World(1, per_day=10_000, tpr=tpr).report(tmp_path, stated)
    assert [alarm["metric"] for alarm in result["drift"]] == expected


def test_a_stated_baseline_is_not_learned_away(tmp_path):
    result = World(32, tpr=0.6).report(tmp_path, STATED)
    assert ("recall", "down", None) in alarms(result, "metric", "direction", "cleared")
    assert result["detectors"][0]["baseline"]["recall"] == 0.8


def test_a_change_while_learning_does_not_become_normal(tmp_path):
    result = World(35, prevalence=step(9, 0.1, 0.25)).report(tmp_path)
    assert ("prevalence", None) in alarms(result, "metric", "cleared")
    assert result["detectors"][0]["baseline"]["prevalence"] == pytest.approx(0.1, abs=0.01)


def test_a_stray_old_record_does_not_start_the_baseline(tmp_path):
    world = World(10)
    stray = pa.table({"id": [-1], "time": [T0 - 400 * DAY], "alert": [True]})
    result = world.report(tmp_path, decisions=pa.concat_tables([stray, world.decisions()]))
    assert (result["detectors"][0]["baseline"]["start"], result["drift"]) == ("2026-01-01T01:00:00Z", [])


def test_since_and_learn_choose_the_period(tmp_path):
    world = World(20, prevalence=step(5, 0.3, 0.1))
    result = world.report(tmp_path, {"baseline": {"since": "2026-01-06", "learn": "7d"}})
    baseline = result["detectors"][0]["baseline"]
    assert (hours_after(5, baseline["start"]), hours_after(12, baseline["end"]), result["drift"]) == (1, 1, [])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"baseline": {"stated": {"a": {"recall": 80}}}}, "such as 0.8 or 80%"),
        ({"baseline": {"stated": {"a": STATED["baseline"]["stated"]["default"] | {"precision": 0.9}}}}, "47.1%"),
        ({"baseline": {"learn": "36h"}}, "whole days"),
        ({"objectives": {"a": {"window": "1d"}}}, "give `min_precision`"),
    ],
)
def test_settings_that_cannot_be_meant_are_refused(tmp_path, settings, message):
    outcome = monitor("report", write_inputs(tmp_path, BY_ID | settings, decisions=[], confirmations=[]))
    assert (outcome.code, message in outcome.err) == (2, True), outcome.err


@pytest.mark.parametrize(("scale", "breached"), [(1, False), (100, True)])
def test_an_objective_is_breached_only_beyond_doubt(tmp_path, scale, breached):
    wanted = {"min_precision": 0.5, "min_recall": "90%", "max_alerts_per_day": 9 * scale}
    settings = BY_ID | {"objectives": {"def*": wanted, "tpyo": wanted, "combined": {"min_precision": 0.3}}}
    events = items(tp=4 * scale, fp=6 * scale, fn=scale)
    result = report_on(tmp_path, settings, *events, "--as-of", T0 + DAY)
    assert [each["breached"] for each in result["detectors"][0]["objectives"].values()] == [breached] * 3
    assert result["combined"]["objectives"]["min_precision"]["breached"] is False
    table = monitor("report", tmp_path / "monitor.yaml", "--as-of", T0 + DAY).out
    assert (table.count("BREACHED"), '`objectives` names "tpyo"' in table) == (3 * breached, True)


def test_a_bad_first_two_days_do_not_become_a_sparse_detectors_baseline(tmp_path):
    world = World(60, per_day=20, prevalence=step(2, 0, 0.2), fpr=0.6)
    result = world.report(tmp_path)
    assert result["drift"] == []
    assert result["detectors"][0]["baseline"]["precision"] == pytest.approx(0.24, abs=0.05)


def test_the_rest_is_learned_beside_a_stated_figure_that_is_in_alarm(tmp_path):
    result = World(10, tpr=0.3).report(tmp_path, {"baseline": {"stated": {"default": {"recall": 0.8}}}})
    [row] = result["detectors"]
    assert (row["baseline"]["precision"], row["attribution"]["cause"]) == (pytest.approx(0.47, abs=0.03), "detector")
