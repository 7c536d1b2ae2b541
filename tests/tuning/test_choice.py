"""The choice equals a search of every exact score by brute force."""

from collections import Counter
from random import Random

import pytest
from scipy.stats import binom

from monitor.queries.tuning import Tune
from monitor.times import SECOND
from tests.support.inputs import DAY, T0, matrix
from tests.tuning.asking import SPLIT, joined, scored, viewing

SCALES = {
    "ties": lambda score: float(round(score)),
    "tiny": lambda score: 10 ** (20 * score - 150),
    "huge and negative": lambda score: score * 1e200 - 1e201,
    "last digits": lambda score: 1 + round(score * 20) * 2**-52,
}


def tune(view, **goal):
    return Tune(split=SPLIT * SECOND, **goal).answer(view)


def every_threshold(decisions, incidents):
    """`incidents` lists the decisions that each one matches. The highest threshold comes first."""
    true = {id(decision) for matched in incidents for decision in matched}
    for threshold in sorted({d["score"] for d in decisions}, reverse=True):
        alerts = [d for d in decisions if d["score"] >= threshold]
        days = Counter(d["time"] // DAY for d in alerts)
        tp = sum(id(d) in true for d in alerts)
        missed = sum(all(d["score"] < threshold for d in matched) for matched in incidents)
        yield {"threshold": threshold, "tp": tp, "fp": len(alerts) - tp, "missed": missed, "busy": max(days.values())}


@pytest.mark.parametrize(("by", "scale"), [*(("id", scale) for scale in SCALES), ("entity", "ties")])
def test_each_goal(tmp_path, by, scale):
    # The search below knows no dispersion, and these incidents show none.
    decisions, confirmations = scored(list(SCALES).index(scale), size=500)
    if by == "entity":
        random = Random(1)
        confirmations = [c | {"end": c["start"] + random.choice([0, 3600, 9000])} for c in confirmations]
    decisions = [d | {"score": SCALES[scale](d["score"])} for d in decisions]
    early = [d for d in decisions if d["time"] < SPLIT]
    confirmations = [c for c in confirmations if not c["start"] < SPLIT <= c.get("end", 0)]
    incidents = [
        [d for d in early if d[by] == c[by] and c["start"] <= d["time"] <= c.get("end", c["start"])]
        for c in confirmations
        if c["start"] < SPLIT
    ]
    rows = [*every_threshold(early, incidents)]
    precise = [row for row in rows if row["tp"] >= 0.6 * (row["tp"] + row["fp"]) and row["tp"] + row["fp"] >= 10]
    expected = [
        ({"cost_fp": 1, "cost_fn": 4}, min(rows, key=lambda row: row["fp"] + 4 * row["missed"])),
        ({"min_precision": 0.6}, min(precise, key=lambda row: row["missed"])),
        ({"max_alerts_per_day": 9}, min((row for row in rows if row["busy"] <= 9), key=lambda row: row["missed"])),
        ({"min_recall": 0.9}, next(row for row in rows if binom.cdf(row["missed"], len(incidents), 0.1) <= 0.05)),
    ]

    with viewing(tmp_path, joined(by), decisions, confirmations) as view:
        for goal, best in expected:
            answer = tune(view, **goal)
            counts = answer["calibration"]
            assert answer["threshold"] == best["threshold"], goal
            assert (*matrix(counts)[:2], counts["incidents"] - counts["detected"]) == (
                best["tp"],
                best["fp"],
                best["missed"],
            )


def incidents_with(scores, times):
    decisions = [
        {"id": index, "time": time, "score": score, "alert": True}
        for index, (score, time) in enumerate(zip(scores, times, strict=True))
    ]
    return decisions, [{"id": d["id"], "time": d["time"], "incident": True} for d in decisions]


def test_a_promise_needs_enough_incidents(tmp_path):
    scores = Random(2).sample(range(29), 29)
    with viewing(tmp_path, joined(), *incidents_with(scores, range(T0, T0 + 29 * 40_000, 40_000))) as view:
        assert tune(view, min_recall=0.9)["threshold"] == 0
        assert "It takes 59 independent ones" in tune(view, min_recall=0.95)["reason"]


def test_misses_that_come_together_are_worth_fewer(tmp_path):
    times, chosen = range(T0, T0 + 400 * 3000, 3000), []
    for scores in (Random(3).sample(range(400), 400), range(400)):
        with viewing(tmp_path / str(len(chosen)), joined(), *incidents_with(scores, times)) as view:
            chosen.append(tune(view, min_recall=0.7))
    assert 90 < chosen[0]["threshold"] < 120
    assert "as their days differ" in chosen[1]["reason"]


def test_capacity_lets_the_busiest_of_28_days_overflow(tmp_path):
    # Day n has five alerts that score n.
    days = [day for day in range(28) for _ in range(5)]
    times = [SPLIT - (day + 1) * DAY for day in days]
    with viewing(tmp_path, joined(), *incidents_with(days, times)) as view:
        answer = tune(view, max_alerts_per_day=4)
    assert (answer["threshold"], answer["calibration"]["days_over"]) == (27, 1)


def test_a_weight_counts_as_that_many_decisions(tmp_path):
    decisions, confirmations = scored(4, size=400)
    true = {c["id"] for c in confirmations}
    weighted = [d if d["id"] in true else d | {"weight": 3} for d in decisions]
    copied = decisions + [d | {"id": f"{d['id']}-{n}"} for d in decisions if d["id"] not in true for n in (1, 2)]
    chosen = []
    for events in (weighted, copied, decisions):
        with viewing(tmp_path / str(len(chosen)), joined(), events, confirmations) as view:
            goals = ({"cost_fp": 1, "cost_fn": 4}, {"max_alerts_per_day": 12}, {"min_precision": 0.5})
            chosen.append([tune(view, **goal)["threshold"] for goal in goals])
    assert chosen[0] == chosen[1] != chosen[2]


def test_another_prevalence(tmp_path):
    with viewing(tmp_path, joined(), *scored(5, detectors=[("default", 3)])) as view:
        plain, rare = (tune(view, min_precision=0.5, prevalence=p, final=True) for p in (None, 0.02))
    tp, fp, fn, tn = matrix(rare["test"])
    hits, false = 0.02 * tp / (tp + fn), 0.98 * fp / (fp + tn)
    assert rare["test"]["restated"]["precision"]["value"] == pytest.approx(hits / (hits + false))
    assert rare["test"]["precision"]["value"] == tp / (tp + fp)
    assert rare["threshold"] > plain["threshold"]
    assert rare["calibration"]["restated"]["precision"]["value"] >= 0.5
