"""Where no threshold can be defended, none is given."""

import pytest

from monitor.errors import UserError
from monitor.queries import cases
from monitor.queries.curve import Curve
from monitor.queries.tuning import Tune
from tests.tuning.asking import joined, scored, viewing

DECISIONS, CONFIRMATIONS = scored(1, size=500)
TRUE = {c["id"] for c in CONFIRMATIONS}


def verdicts(decisions):
    return [{"id": d["id"], "time": d["time"], "incident": d["id"] in TRUE} for d in decisions]


REVIEWED_ALERTS = verdicts(d for d in DECISIONS if d["alert"])


@pytest.mark.parametrize(
    ("settings", "decisions", "confirmations", "reason"),
    [
        (joined(), [d | {"score": None} for d in DECISIONS], CONFIRMATIONS, "no scores"),
        (joined(unconfirmed="unknown"), DECISIONS, REVIEWED_ALERTS, "no labels below"),
        (joined(population="alerts", unconfirmed="unknown"), DECISIONS, REVIEWED_ALERTS, "no labels below"),
        (joined(unconfirmed="unknown"), DECISIONS, REVIEWED_ALERTS + CONFIRMATIONS, "no sample"),
        (joined(), DECISIONS, [], "incidents"),
    ],
)
def test_no_threshold_and_no_curve(tmp_path, settings, decisions, confirmations, reason):
    with viewing(tmp_path, settings, decisions, confirmations) as view:
        answer, curve = Tune(cost_fp=1, cost_fn=5, final=True).answer(view), Curve().answer(view)
    assert (answer["threshold"], answer["test"], curve["points"]) == (None, None, [])
    assert reason in answer["reason"]
    assert reason in curve["reason"]


def test_goals_that_cannot_be_met(tmp_path):
    with viewing(tmp_path, joined(population="alerts"), *scored(2, detectors=[("default", 0.5)])) as view:
        for goal, reason in [
            ({"min_recall": 0.9}, "out of reach"),
            ({"min_precision": 0.99}, "No threshold reaches"),
            ({"max_alerts_per_day": 0.1}, "busy days"),
            ({"max_alerts_per_day": 5, "min_recall": 0.3}, "together"),
        ]:
            answer = Tune(**goal).answer(view)
            assert answer["threshold"] is None
            assert reason in answer["reason"]
        assert Tune(cost_fp=1, cost_fn=1000).answer(view)["threshold"] >= 0.5


def test_silence_may_be_cheapest(tmp_path):
    with viewing(tmp_path, joined(), *scored(3, detectors=[("default", -1)])) as view:
        assert "no alert at all" in Tune(cost_fp=5, cost_fn=1).answer(view)["reason"]


def test_labels_on_only_the_best_non_alerts_are_doubted(tmp_path):
    reviewed = verdicts(d for d in DECISIONS if d["score"] >= 0)
    with viewing(tmp_path, joined(unconfirmed="unknown"), DECISIONS, reviewed) as view:
        [note] = Tune(cost_fp=1, cost_fn=5).answer(view)["notes"]
    assert note.startswith("The non-alerts with a label have other scores")


def test_more_decisions_than_memory_allows_for(tmp_path, monkeypatch):
    with viewing(tmp_path, joined(), DECISIONS, CONFIRMATIONS) as view:
        monkeypatch.setattr(cases, "_MEMORY_FOR_A_DECISION", view.settings.memory // 400)
        with pytest.raises(UserError, match="500 decisions in the period, and `memory` allows for 400"):
            Curve().answer(view)
        assert Curve(window="7d").answer(view)["points"]
