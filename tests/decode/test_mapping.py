import pytest

from monitor.errors import UserError
from monitor.events import Verdict
from monitor.times import HOUR, MINUTE, SECOND
from tests.decode.reading import read
from tests.support.inputs import BY_ENTITY, T0

RECORD = {
    "time": T0,
    "alert": True,
    "payment": {"id": 7, "tags": ["x", "y"], "empty": ""},
    "output_fields": {"proc.name": "sh", "a/b~": "odd"},
    "state": "Open",
    "'; DROP TABLE raw; -- $tomorrow": "text",
}


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("payment.id", "7"),
        ("payment.tags.1", "y"),
        ("output_fields.proc.name", "sh"),
        ("output_fields.a/b~", "odd"),
        ("'; DROP TABLE raw; -- $tomorrow", "text"),
        ({"value": "it's {{ fixed }}"}, "it's {{ fixed }}"),
        (["absent", "payment.empty", "payment.id", "state"], "7"),
        ({"join": ["payment.id", {"value": "a|b"}]}, r"7|a\|b"),
        ({"path": "state", "map": {"open": "o"}}, "o"),
        ({"path": "state", "lower": True, "remove": "^o"}, "pen"),
        ({"when": {"state": "open"}}, "true"),
        ({"value": "True\u00a0positive", "map": {"true positive": "yes"}}, "yes"),
        ({"path": "state", "map": {"closed": "c"}}, "Open"),
        ({"path": "state", "map": {"closed": "c"}, "otherwise": "other"}, "other"),
        ({"when": {"payment.id": [6, 7.0], "state": {"not": "closed"}}, "then": "state"}, "Open"),
        (
            {
                "when": {"state": {"contains": "PEN"}, "absent": {"exists": True}},
                "then": "state",
                "else": "payment.id",
            },
            "7",
        ),
    ],
)
def test_where_a_value_comes_from(tmp_path, value, expected):
    [event], _ = read(tmp_path, [RECORD], fields={"id": value})
    assert event["id"] == expected


def test_an_id_with_a_part_missing_is_missing(tmp_path):
    assert read(tmp_path, [RECORD], fields={"id": {"join": ["payment.id", "absent"]}}) == (
        [],
        [(1, "missing_id:id")],
    )


def test_a_field_mapped_to_null_is_not_read(tmp_path):
    [event], _ = read(tmp_path, [RECORD | {"id": 1, "weight": "12 kg"}], fields={"weight": None})
    assert event["weight"] is None


def test_what_a_filter_drops_is_no_reject(tmp_path):
    events, rejects = read(
        tmp_path, [{"type": "flow"}, RECORD | {"id": 1, "type": "alert"}, {}], where={"type": "alert"}
    )
    assert ([event["id"] for event in events], rejects) == (["1"], [])


def test_an_array_is_exploded_and_one_bad_element_costs_only_itself(tmp_path):
    elements = [{"id": "a"}, {}, {"id": " b"}]
    records = [{"time": T0, "in": {"list": elements}}, {"time": T0, "in": {"list": []}}, {"time": T0}]
    events, rejects = read(
        tmp_path, records, explode="in.list", fields={"time": "$root.time", "alert": {"value": True}}
    )
    assert sorted(event["id"] for event in events) == ["a", "b"]
    assert rejects == [(1, "missing_id:id"), (3, "missing_array")]


def test_one_verdict_closes_a_case_of_several_alerts(tmp_path):
    cases = [{"time": T0, "alerts": [1, "2", 1.0], "result": "Benign"}]
    fields = {"id": "alerts", "incident": {"path": "result", "map": {"benign": False}}}
    events, _ = read(tmp_path, cases, "confirmations", fields=fields)
    assert sorted((event["id"], event["verdict"]) for event in events) == [
        ("1", Verdict.FALSE),
        ("2", Verdict.FALSE),
    ]


def test_entities_are_split_and_their_aliases_translated(tmp_path):
    fields = {
        "entity": {"path": "services", "split": ";", "map": {"Database": "db"}},
        "incident": {"value": True},
    }
    [event], _ = read(
        tmp_path, "start,services\n2026-01-01,web; database;db\n", "confirmations", BY_ENTITY, fields=fields
    )
    assert (event["entities"], event["time"], event["timed"]) == (["db", "web"], T0 * SECOND, False)


def test_an_end_given_as_a_duration(tmp_path):
    records = [RECORD | {"id": 1, "for": length} for length in (90, "90", "1h30m", "01:30:00", "1 hour 30 minutes")]
    events, _ = read(tmp_path, records, fields={"duration": "for"}, duration_unit="m")
    assert [event["end"] - event["time"] for event in events] == [HOUR + 30 * MINUTE] * 5


def test_a_pattern_that_is_wrong_is_a_fault_of_the_settings(tmp_path):
    with pytest.raises(UserError, match="cannot be decoded"):
        read(tmp_path, [RECORD], fields={"id": {"path": "state", "remove": "("}})
