"""The cases by which precision and recall are usually taught, through `monitor report`."""

import pytest

from tests.support.inputs import BY_ID, DAY, HOUR, T0, items, matrix, report_on


def figures(folder, **counts):
    [row] = report_on(folder, BY_ID, *items(**counts))["detectors"]
    return row


def percent(row, name):
    return row[name] and round(100 * row[name]["value"], 1)


def test_a_detector_that_always_alerts(tmp_path):
    row = figures(tmp_path, tp=10, fp=90)
    assert [percent(row, name) for name in ("precision", "recall", "prevalence")] == [10, 100, 10]


def test_a_detector_that_never_alerts(tmp_path):
    row = figures(tmp_path, fn=10, tn=90)
    assert row["precision"] is None
    assert row["f1"] is None
    assert row["recall"]["value"] == 0
    # It is right nine times in ten, which is why accuracy is not reported.
    assert (row["tp"] + row["tn"]) / sum(matrix(row)) == 0.9
    assert "accuracy" not in row


def test_one_correct_alert_and_nine_misses(tmp_path):
    row = figures(tmp_path, tp=1, fn=9, tn=90)
    assert [percent(row, name) for name in ("precision", "recall", "f1")] == [100, 10, 18.2]


def test_the_base_rate_alone_moves_precision(tmp_path):
    rare, common = items(tp=8, fn=2, fp=9, tn=81), items(tp=40, fn=10, fp=5, tn=45, time=T0 + DAY)
    events = [first + second for first, second in zip(rare, common, strict=True)]
    before, after = (
        report_on(tmp_path, BY_ID, *events, "--window", "1d", "--as-of", T0 + days * DAY + HOUR)["detectors"][0]
        for days in (1, 2)
    )
    assert [percent(row, "precision") for row in (before, after)] == [47.1, 88.9]
    assert [percent(row, "prevalence") for row in (before, after)] == [10, 50]
    for row in (before, after):
        assert (percent(row, "true_positive_rate"), percent(row, "false_positive_rate")) == (80, 10)


@pytest.mark.parametrize(("fn", "recall"), [(2, 80), (4, 66.7)])
def test_more_misses_lower_recall_and_leave_precision(tmp_path, fn, recall):
    row = figures(tmp_path, tp=8, fp=2, fn=fn)
    assert (percent(row, "precision"), percent(row, "recall")) == (80, recall)
