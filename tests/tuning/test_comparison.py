import pytest
from scipy.stats import binom

from benchmarks import tuning
from monitor.queries.comparison import Compare
from monitor.queries.redundancy import Redundancy
from tests.support.inputs import T0, matrix
from tests.tuning.asking import END, joined, scored, viewing

OLD_AND_NEW = Compare(champion="old", challenger="new")


def cells(*counts, detectors=("old", "new")):
    """Each count is `(items, incident, those who alert)`. All are at one time, each on its own entity."""
    kinds = [(incident, alerting) for count, incident, alerting in counts for _ in range(count)]
    items = [{"id": f"i{index}", "entity": f"e{index}", "time": T0} for index in range(len(kinds))]
    decisions = [
        item | {"detector": name, "alert": name in alerting.split()}
        for item, (_, alerting) in zip(items, kinds, strict=True)
        for name in detectors
    ]
    pairs = zip(items, kinds, strict=True)
    return decisions, [item | {"incident": incident} for item, (incident, _) in pairs if incident is not None]


@pytest.mark.parametrize("population", ["decisions", "alerts"])
@pytest.mark.parametrize("by", ["id", "entity"])
def test_the_joint_cells(tmp_path, by, population):
    events = cells((2, True, "old"), (60, True, "old new"), (14, True, "new"), (24, True, ""), (9, None, "old new"))
    with viewing(tmp_path, joined(by, population), *events) as view:
        answer = OLD_AND_NEW.answer(view)

    assert answer["incidents"] == {"both": 60, "only_champion": 2, "only_challenger": 14, "neither": 24}
    assert {incident["id"] for incident in answer["champion"]["only_caught"]} == {"i0", "i1"}
    assert matrix(answer["challenger"])[:3] == (74, 9, 26)
    margin = 1.959964 * ((18 / 102 - (12 / 102) ** 2) / 102) ** 0.5
    assert answer["recall"] == pytest.approx(
        {
            "value": 0.12,
            "low": 12 / 102 - margin,
            "high": 12 / 102 + margin,
            "p_value": 2 * binom.cdf(2, 16, 0.5) - binom.pmf(2, 16, 0.5),
            "direction": 1,
        }
    )
    assert answer["precision"]["value"] == pytest.approx(74 / 83 - 62 / 71)
    assert answer["verdict"] == "better"


@pytest.mark.parametrize(
    ("counts", "verdict"),
    [
        ([(3, True, "new"), (5, True, "old new")], "too_few"),
        ([(200, True, "old new"), (50, None, "old new")], "alike"),
        ([(4, True, "old new"), (3, True, "new"), (300, None, "old new"), (300, True, "")], "too_few"),
        ([(40, True, "old new"), (20, True, "new"), (90, None, "new")], "trade_off"),
        ([(40, True, "old new"), (40, None, "new")], "worse"),
    ],
)
def test_verdicts(tmp_path, counts, verdict):
    with viewing(tmp_path, joined(), *cells(*counts)) as view:
        assert OLD_AND_NEW.answer(view)["verdict"] == verdict


@pytest.mark.parametrize("by", ["id", "entity"])
def test_what_only_one_judged_is_left_out(tmp_path, by):
    decisions, confirmations = cells((30, True, "old new"))
    decisions = [d for d in decisions if d["detector"] == "old" or d["id"] < "i2"]
    with viewing(tmp_path, joined(by), decisions, confirmations) as view:
        answer = OLD_AND_NEW.answer(view)
    assert answer["incidents"] == {"both": 12, "only_champion": 0, "only_challenger": 0, "neither": 0}
    assert (answer["champion"]["unpaired"], answer["challenger"]["unpaired"]) == (18, 0)


def test_an_item_that_one_blocked_is_no_false_alert_of_the_other(tmp_path):
    decisions, confirmations = cells((5, None, "old new"), (20, True, "old new"))
    for blocked in decisions[:10:2]:
        blocked["observable"] = False
    with viewing(tmp_path, joined(), decisions, confirmations) as view:
        challenger = OLD_AND_NEW.answer(view)["challenger"]
    assert (challenger["fp"], challenger["unlabelled"]) == (0, 5)


def test_a_shadow_needs_labels_of_its_own(tmp_path):
    live = [(40, True, "old new"), (10, False, "old new"), (90, None, "new"), (50, None, "")]
    with viewing(tmp_path / "none", joined(unconfirmed="unknown"), *cells(*live)) as view:
        assert "The alerts of new have no labels" in OLD_AND_NEW.answer(view)["reason"]
    audit = [(1, True, "new"), (9, False, "new")]
    with viewing(tmp_path / "some", joined(unconfirmed="unknown"), *cells(*live, *audit)) as view:
        answer = OLD_AND_NEW.answer(view)
    assert answer["challenger"]["precision"]["value"] == pytest.approx((40 + 10) / 150)
    assert (answer["challenger"]["recall"], answer["recall"]["value"]) == (None, None)


def test_a_second_look_is_paired_with_a_second_look(tmp_path):
    decisions, confirmations = scored(1, 100, [("old", 2), ("new", 2)])
    again = [d | {"time": d["time"] + 5, "alert": not d["alert"]} for d in decisions]
    with viewing(tmp_path, joined(), decisions + again, confirmations) as view:
        caught = OLD_AND_NEW.answer(view)["incidents"]
    assert sum(caught.values()) == 2 * len(confirmations)
    assert (caught["both"], caught["only_champion"]) == (caught["neither"], caught["only_challenger"])


def test_a_challenger_that_judged_later_has_the_same_alerts_a_day(tmp_path):
    decisions, confirmations = scored(2, 100, [("old", 2)])
    rescored = [d | {"detector": "new", "time": END} for d in decisions]
    with viewing(tmp_path, joined(), decisions + rescored, confirmations) as view:
        answer = OLD_AND_NEW.answer(view)
    a_day = pytest.approx(sum(d["alert"] for d in decisions) / 20, rel=0.05)
    assert answer["challenger"]["alerts_per_day"] == answer["champion"]["alerts_per_day"] == a_day


@pytest.mark.parametrize("settings", [joined("id"), joined("id", "alerts"), joined("entity", "alerts")])
def test_twins_are_redundant_but_only_one_can_go(tmp_path, settings):
    counts = [(3, True, "twin noisy"), (2, True, "lone"), (4, None, "noisy"), (1, None, "idle"), (1, True, "")]
    events = cells(*counts, detectors=("twin", "noisy", "lone", "idle"))
    with viewing(tmp_path, settings, *events) as view:
        answer = Redundancy().answer(view)
    assert (answer["redundant"], answer["removable"]) == (["idle", "noisy", "twin"], ["noisy", "idle"])
    assert [(rule["detected"], rule["unique"], rule["covered_by"]) for rule in answer["detectors"]] == [
        (0, 0, []),
        (2, 2, []),
        (3, 0, ["twin"]),
        (3, 0, ["noisy"]),
    ]


def test_a_short_run_of_the_benchmark():
    result = tuning.measure(tuning.WORLDS["noisy, 20"], runs=400, seed=1)
    assert result.kept >= tuning.LEAST_KEPT * result.promised > 100
    assert result.told_apart <= tuning.MOST_FALSE * 400 < result.gain_found
