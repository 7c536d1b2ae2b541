"""Intervals hold the true rates about 95% of the time, however the labels were come by."""

import numpy as np
import pytest

from monitor.config.settings import Settings
from monitor.stats.figures import Evidence, figures
from monitor.stats.tally import Count, Tally
from tests.support.inputs import BY_ENTITY, BY_ID, T0, items, report_on

TRUTH = {"precision": 8 / 17, "recall": 0.8, "prevalence": 0.1, "false_positive_rate": 0.1}
CELLS = {(True, "true"): 0.08, (True, "false"): 0.09, (False, "true"): 0.02, (False, "false"): 0.81}


def count(alert, outcome, n, weight=1):
    return Count("decision", alert, outcome, None, n, n * weight, n * weight**2, 0, 0)


def sampled(alert, outcome, n, random):
    return [count(alert, outcome, n) if alert else count(alert, outcome, random.binomial(n, 0.02), 50)]


def audited(alert, outcome, n, random):
    seen = random.binomial(n, 0.5 if alert else 0.02)
    return [count(alert, outcome, seen), count(alert, "none", n - seen)]


def held_out(alert, outcome, n, random, weight=1):
    seen = random.binomial(n, 0.05) if alert else n
    return [count(alert, outcome, seen, weight if alert else 1), count(alert, "unobservable", n - seen)]


def held_out_with_weights(*cell):
    return held_out(*cell, weight=20)


@pytest.mark.parametrize("labelling", [sampled, audited, held_out, held_out_with_weights])
def test_coverage(labelling):
    sources = {"decisions": {"http": "/a"}, "confirmations": {"http": "/b"}}
    settings = Settings.model_validate(BY_ID | sources | {"join": BY_ID["join"] | {"unconfirmed": "unknown"}})
    random, covered = np.random.default_rng(1), []
    for _ in range(500):
        sizes = random.multinomial(20_000, list(CELLS.values()))
        counts = [c for cell, n in zip(CELLS, sizes, strict=True) for c in labelling(*cell, n, random) if c.n]
        shown = figures(Evidence(Tally(counts), Tally(), answerable=True, itemwise=True, days=1), settings)
        covered.append(
            [getattr(shown, name).low <= truth <= getattr(shown, name).high for name, truth in TRUTH.items()]
        )
        assert shown.alerts_per_day == sizes[:2].sum()
    assert np.mean(covered, axis=0).min() >= 0.92


@pytest.mark.parametrize("weight", [1, 10])
def test_money_caught_by_blocking_is_scaled_from_the_hold_out(tmp_path, weight):
    allowed, chargebacks = items(fn=3, tn=50, amount=20)
    held, more = items(tp=4, fp=1, time=T0 + 1, amount=100, weight=weight)
    blocked, _ = items(fp=45, time=T0 + 2, amount=100, observable=False)
    [row] = report_on(tmp_path, BY_ID, allowed + held + blocked, chargebacks + more)["detectors"]
    assert row["amount"] == {"caught": 4000, "missed": 60, "false_alerts": 1000}
    assert row["recall"]["value"] == pytest.approx(40 / 43)


def test_an_incidents_money_counts_once_however_many_alerts_it_had(tmp_path):
    alerts = [{"entity": "db", "time": T0 + after, "alert": True} for after in (0, 1, 2)]
    incidents = [
        {"entity": entity, "time": T0, "end": T0 + 60, "incident": True, "amount": amount}
        for entity, amount in (("db", 500), ("web", 70))
    ]
    [row] = report_on(tmp_path, BY_ENTITY, alerts, incidents)["detectors"]
    assert row["amount"] == {"caught": 500, "missed": 70, "false_alerts": None}


def test_no_amounts_make_no_figure(tmp_path):
    assert report_on(tmp_path, BY_ID, *items(tp=1, fn=1))["detectors"][0]["amount"] is None


def test_reported_misses_are_no_sample_of_the_non_alerts(tmp_path):
    settings = BY_ID | {"join": BY_ID["join"] | {"unconfirmed": "unknown"}}
    [row] = report_on(tmp_path, settings, *items(tp=80, fn=20, tn=900))["detectors"]
    assert (row["fn"], row["recall"], row["prevalence"]) == (20, None, None)
