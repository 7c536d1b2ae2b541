"""The counts at a threshold are those that the ledger gives when the detector really alerts at it."""

from random import Random

import numpy as np
import pytest

from monitor.engine import snapshot
from monitor.queries import periods
from monitor.queries.cases import read_cases, uncovered
from monitor.queries.curve import Curve
from monitor.queries.question import View
from monitor.queries.silences import Silences
from monitor.stats.overlaps import Overlaps, Stretches
from monitor.stats.sweep import as_alerted
from monitor.stats.tally import Subject
from monitor.times import FOREVER, SECOND
from tests.support.cases import as_file_settings, random_events, random_settings
from tests.support.feeding import Feeder
from tests.support.inputs import DAY, HOUR, T0, matrix
from tests.tuning.asking import CLOCK, joined, scored, viewing

COUNTS = ("tp", "fp", "fn", "tn", "unlabelled", "ignored", "incidents", "detected")


@pytest.mark.parametrize("by", ["id", "entity"])
@pytest.mark.parametrize("seed", range(3))
def test_crowded_events(tmp_path, by, seed):
    random = Random(seed)
    settings = random_settings(random, by)
    decisions, confirmations = random_events(random, settings)
    for decision in decisions:
        decision |= {"score": random.random() / 2 + decision["alert"] / 2, "weight": random.choice([1, 1, 2.5])}

    with viewing(tmp_path, as_file_settings(settings), decisions, confirmations, T0 + 11 * HOUR) as view:
        reported = snapshot.take(view, {"all": FOREVER, "6h": 6 * HOUR * SECOND}, Silences(view.clock), None)
        for detector in (name for name in view.ledger.detectors if not uncovered(view, name)):
            window = random.choice([None, "6h"])
            cases = read_cases(view, detector, periods.settled(view, [detector], window))
            expected = reported.windows[window or "all"].figures[Subject("detector", detector)]
            for point in (as_alerted(cases), as_alerted(cases.at(0.5))):
                assert [getattr(point, name) for name in COUNTS] == [getattr(expected, name) for name in COUNTS]
                for name in ("precision", "recall"):
                    ours, theirs = getattr(point, name), getattr(expected, name)
                    assert (ours and ours.value) == pytest.approx(theirs and theirs.value)


def test_expired_events_are_left_out(tmp_path):
    decisions, confirmations = scored(1, size=300)
    feeder = Feeder(tmp_path, joined("entity") | {"windows": ["7d"]})
    feeder.add("decisions", decisions)
    feeder.add("confirmations", confirmations)
    feeder.settle(CLOCK)
    clock = CLOCK * SECOND
    answer = Curve().answer(View(feeder.ledger, feeder.settings, clock, feeder.settings.edge(clock)))
    kept = [d for d in decisions if d["time"] >= CLOCK - HOUR - 7 * DAY]
    assert sum(matrix(answer["current"])) == len(kept)
    assert answer["start"] == "2026-01-14T23:00:00Z"


def test_the_curve_has_exact_scores_and_their_counts(tmp_path):
    decisions, confirmations = scored(2)
    true = {c["id"] for c in confirmations}
    with viewing(tmp_path, joined(), decisions, confirmations) as view:
        curve = Curve().answer(view)
    assert 100 < len(curve["points"]) <= 200
    assert curve["points"][0]["recall"]["value"] == 1
    for point in [*curve["points"], curve["current"]]:
        alerts = [d["id"] for d in decisions if d["score"] >= point["threshold"]]
        assert (point["tp"], point["fp"]) == (len(true.intersection(alerts)), len(set(alerts) - true))


def test_overlaps_against_every_pair():
    random = np.random.default_rng(1)

    def stretches(count):
        first = random.integers(0, 300, count)
        return Stretches(random.integers(0, 3, count), first, first + random.choice([0, 0, 1, 7, 90], count))

    for count in (0, 1, 20, 200):
        looks, spans, values = stretches(count), stretches(60), random.random(count)
        expected = [
            values[(looks.place == place) & (looks.first <= last) & (looks.last >= first)].max(initial=-np.inf)
            for place, first, last in zip(*spans, strict=True)
        ]
        assert Overlaps(looks, spans).greatest(values).tolist() == expected
