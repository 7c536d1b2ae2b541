import pytest

from monitor.errors import UserError
from monitor.queries.explain import Explain
from tests.queries.asking import view_of
from tests.support.inputs import BY_ENTITY, BY_ID, DAY, HOUR, T0


def said(id, time, incident, **fields):
    return {"id": id, "time": T0 + time, "incident": incident, **fields}


@pytest.fixture(scope="module")
def payments(tmp_path_factory):
    def payment(id, score, **fields):
        return {"id": id, "time": T0, "score": score, "entity": "shop", **fields}

    settings = BY_ID | {"thresholds": {"default": 0.6}}
    settings["join"] = BY_ID["join"] | {"unconfirmed": {"alerts": "negative", "others": "unknown"}}
    decisions = [payment("late", 0.9), payment("late", 0.7), payment("revised", 0.55), payment("quiet", 0.1)]
    decisions += [payment("blocked", 0.9, observable=False), payment("fresh", 0.9, time=T0 + 2 * DAY - 90)]
    confirmations = [said("late", HOUR + 61, True), said("revised", 60, False)]
    confirmations += [said("revised", 120, True), said("revised", 120, "ignore")]
    return view_of(tmp_path_factory.mktemp("id"), settings, decisions=decisions, confirmations=confirmations)


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    def page(detector, entity, time):
        return {"detector": detector, "entity": entity, "time": T0 + time, "alert": True}

    settings = BY_ENTITY | {"covers": {"disk": {"entity": ["db-1"]}}}
    decisions = [page("disk", "db-1", 0), page("net", "web", 0), page("net", "web", 0), page("net", "lab", 0)]
    confirmations = [said("outage", 420, True, entity="db-1"), said("drill", 0, "ignore", entity="lab")]
    confirmations += [{"time": T0 + 5 * HOUR, "incident": True, "entity": "web"}]
    confirmations += [said("mistake", 0, True, entity="web"), said("mistake", 60, "unknown", entity="web", start=T0)]
    return view_of(tmp_path_factory.mktemp("entity"), settings, decisions=decisions, confirmations=confirmations)


def test_a_late_confirmation_and_merged_copies(payments):
    [decision] = Explain(id="late").answer(payments)["decisions"]
    assert decision["why"] == (
        "The alert of default on late at 2026-01-01T00:00:00Z is a false positive: no confirmation came in time; "
        "no verdict means no incident (`unconfirmed: negative`); one that says `true` came 1m1s too late; "
        "`join.horizon` is 1h; its score is 0.9, and the threshold 0.6; its 2 records count as one."
    )
    assert [(version["status"], version["late_seconds"]) for version in decision["versions"]] == [("late", 61)]


def test_which_version_held(payments):
    answer = Explain(id="revised").answer(payments)
    [decision], [incident] = answer["decisions"], answer["incidents"]
    statuses = [(version["incident"], version["status"]) for version in decision["versions"]]
    assert statuses == [("false", "superseded"), ("ignore", "lost_tie"), ("true", "held")]
    assert [version["status"] for version in incident["versions"]] == ["superseded", "lost_tie", "latest"]
    assert (decision["outcome"], incident["outcome"]) == ("fn", "missed")


@pytest.mark.parametrize(
    ("id", "outcome", "reason"),
    [
        ("quiet", "unlabelled", "no verdict means no label (`unconfirmed: unknown`)"),
        ("blocked", "unlabelled", "it is not `observable`"),
        ("fresh", "pending", "pending until 2026-01-03T00:59:00Z, and so far a false positive"),
    ],
)
def test_decisions_that_are_in_no_ratio(payments, id, outcome, reason):
    [decision] = Explain(id=id).answer(payments)["decisions"]
    assert decision["outcome"] == outcome
    assert reason in decision["why"]


def test_a_limit_keeps_alerts_and_says_what_it_left_out(payments):
    answer = Explain(entity="shop", at=str(T0), limit=2).answer(payments)
    assert {decision["id"] for decision in answer["decisions"]} == {"late", "blocked"}
    assert answer["notes"] == ["These are 2 of 4 decisions. Raise `limit` to see more."]


def test_a_near_miss_from_both_sides(pages):
    answer = Explain(entity="db-1", at=str(T0)).answer(pages)
    [decision], [incident] = answer["decisions"], answer["incidents"]
    assert "the nearest real incident on db-1 (outage) began 7m later; `join.before` is 0s" in decision["why"]
    assert incident["why"] == (
        "Incident outage on db-1 at 2026-01-01T00:07:00Z is missed: no alert matches it; it counts against disk "
        "under `covers`; the nearest alert of disk on db-1 ended 7m before it began; `join.before` is 0s."
    )
    for each in (decision, incident):
        assert each["nearest_miss"].items() >= {"gap_seconds": 420, "setting": "join.before"}.items()
    assert [(mark["name"], mark["outcome"]) for mark in incident["counted"]] == [("disk", "missed"), (None, "missed")]


def test_a_detector_is_not_blamed_for_what_it_does_not_cover(pages):
    [incident] = Explain(id="outage", detector="net").answer(pages)["incidents"]
    assert incident["outcome"] == "not_counted"
    [incident] = Explain(entity="web", at=str(T0 + 5 * HOUR)).answer(pages)["incidents"]
    assert (incident["id"], incident["outcome"], incident["nearest_miss"]["detector"]) == (None, "missed", "net")
    assert "no detector answers for it under `covers`" in incident["why"]


def test_drills_withdrawals_and_equal_records(pages):
    [decision] = Explain(id="drill").answer(pages)["decisions"]
    assert (decision["outcome"], decision["incident"]["id"]) == ("ignored", "drill")
    answer = Explain(id="mistake").answer(pages)
    assert [(decision["outcome"], decision["counts_as"]) for decision in answer["decisions"]] == [("fp", 2)]
    assert [(incident["outcome"], incident["verdict"]) for incident in answer["incidents"]] == [
        ("not_counted", "unknown")
    ]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"id": "OUTAGE "}, 'Similar: id "outage"'),
        ({"id": "db-1"}, 'Similar: entity "db-1"'),
        ({"id": "'; DROP TABLE decisions; --{{ 1 }}"}, "No decision and no confirmation has the id"),
        ({"entity": "db-1", "at": "2026-02-01"}, "The nearest is at 2026-01-01T00:07:00Z"),
        ({"entity": "db-1"}, "Give either"),
        ({"entity": "db-1", "at": "0001-01-01T00:00+05:00"}, "out of range"),
        ({"entity": "db-1", "at": "now", "within": "8d"}, "7d at most"),
        ({"id": "outage", "detector": "dusk"}, "found: disk, net"),
        ({"id": "outage", "limit": 201}, "200 at most"),
    ],
)
def test_refusals(pages, fields, message):
    with pytest.raises(UserError, match=message):
        Explain(**fields).answer(pages)


def test_an_incident_shows_the_alerts_of_its_latest_version(tmp_path):
    decisions = [{"entity": "db", "time": T0 + delay, "alert": True} for delay in (60, 120, 5 * HOUR)]
    versions = [said("outage", time, True, entity="db", start=T0, end=T0 + end) for time, end in ((0, DAY), (600, 600))]
    view = view_of(tmp_path, BY_ENTITY, decisions=decisions, confirmations=versions)
    answer = Explain(id="outage", limit=1).answer(view)
    assert [decision["time"] for decision in answer["decisions"]] == ["2026-01-01T00:01:00Z"]
    assert answer["notes"] == ["These are 1 of 2 decisions. Raise `limit` to see more."]
