"""Nothing after the split reaches the choice, or any answer without `final`."""

from random import Random

import pytest

from monitor.queries.tuning import Tune
from monitor.times import SECOND
from tests.support.inputs import DAY, HOUR
from tests.tuning.asking import END, SPLIT, joined, scored, viewing

GOALS = [
    {"min_recall": 0.6},
    {"max_alerts_per_day": 8},
    {"min_precision": 0.6},
    {"cost_fp": 1, "cost_fn": 3},
]


def future(seed):
    """It begins right at the split, and has its own volume, scores, weights and incidents."""
    random = Random(seed)
    decisions, confirmations = scored(seed, 100 * seed, [("default", random.choice([-2, 5]))], SPLIT, END)
    decisions += [{"id": f"edge{e}", "entity": e, "time": SPLIT, "score": 9.0 * seed, "alert": True} for e in "abc"]
    confirmations += [{"id": f"edge{e}", "entity": e, "time": SPLIT, "incident": True} for e in "abc"[:seed]]
    # The incident that straddles the split goes on for longer.
    confirmations.append(straddling(SPLIT + seed * DAY))
    return [d | {"weight": seed} for d in decisions], confirmations


def straddling(end):
    return {"id": "long", "entity": "a", "time": end, "start": SPLIT - 2 * HOUR, "end": end, "incident": True}


@pytest.mark.parametrize(
    "settings",
    [
        joined("id"),
        joined("entity", before="2h", after="10m"),
        # The split is not on a multiple of five hours.
        joined("entity", "alerts", before="30m", collapse="5h"),
    ],
    ids=["by id", "by entity", "collapsed alerts"],
)
def test_any_future_gives_the_same_answer(tmp_path, settings):
    decisions, confirmations = scored(0, end=SPLIT)
    for entity in "abc":
        near = {"entity": entity, "score": 1.5, "alert": True}
        decisions.append(near | {"id": f"near{entity}", "time": SPLIT - 1})
        decisions.append(near | {"id": f"lasting{entity}", "time": SPLIT - 4 * HOUR, "end": SPLIT + HOUR})
    confirmations.append(straddling(SPLIT + 1))

    answers = []
    for later_decisions, later_confirmations in (([], []), future(1), future(3)):
        events = decisions + later_decisions, confirmations + later_confirmations
        with viewing(tmp_path / str(len(answers)), settings, *events) as view:
            answers.append([Tune(split=SPLIT * SECOND, **goal).answer(view) | {"end": None} for goal in GOALS])

    assert None not in [answer["threshold"] for answer in answers[0]]
    assert answers[0] == answers[1] == answers[2]
    assert "test" not in answers[0][0]
