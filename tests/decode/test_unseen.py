"""Leaving out the paths that no record has had changes nothing."""

import random
from itertools import product

import pytest

from monitor.decode import unseen
from tests.decode.reading import read
from tests.decode.test_batches import line, new_decoder, outcomes
from tests.support.inputs import BY_ENTITY, BY_ID

TIMES, WORDS = ["2026-01-01T00:00:00Z", "1 Jan 2026 00:10", "never", None], [True, "no", "maybe", None]
VALUES = {
    **dict.fromkeys(["time", "start", "end"], TIMES),
    **dict.fromkeys(["id", "entity", "detector"], ("a", " b", 17.0, None)),
    **dict.fromkeys(["alert", "incident", "observable", "heartbeat"], WORDS),
    **dict.fromkeys(["score", "weight", "amount", "count"], (2, "1,5", "x", None)),
}
FEEDS = [*product(["decisions", "confirmations"], [BY_ID, BY_ENTITY]), ("volume", BY_ID | {"population": "alerts"})]


@pytest.mark.parametrize("seed", range(15))
def test_random_records_are_read_the_same(tmp_path, monkeypatch, seed):
    chance = random.Random(seed)
    kind, settings = FEEDS[seed % len(FEEDS)]
    names = [name for name in VALUES if chance.random() < 0.7]
    records = [{name: chance.choices(VALUES[name], [6, 2, 1, 1])[0] for name in names} for _ in range(60)]
    lean = read(tmp_path, records, kind, settings)
    monkeypatch.setattr(unseen.Unseen, "among", lambda *_: frozenset())
    assert read(tmp_path, records, kind, settings) == lean
    assert sum(map(len, lean)) == len(records)


@pytest.mark.parametrize("key", ["weight", r"w\u0065ight", r"weigh\u0074", r"\u0077eight"])
def test_a_field_counts_in_the_first_batch_that_has_it(key):
    reader = new_decoder()
    assert outcomes(reader, line()) == ["a"]
    assert outcomes(reader, line(), line(weight=-1).replace("weight", key)) == ["a", "bad_value:weight"]


@pytest.mark.parametrize("at", [0, 1023, 1024, 8999])
def test_one_record_of_a_large_batch_may_have_a_field(tmp_path, at):
    records = [line() for _ in range(9000)]
    records[at], records[5000] = line(weight=2), line(amount=" 1,234.50")
    events, _ = read(tmp_path, "\n".join(records))
    assert {event["position"] - 1: event["weight"] for event in events if event["weight"]} == {at: 2}
    assert [event["amount"] for event in events if event["amount"]] == [1234.5]


@pytest.mark.parametrize("letter", "09AOPZ_aopz")
def test_any_letter_of_a_key_may_be_escaped(tmp_path, letter):
    record = line(KEY=0.5).replace("KEY", f"k\\u{ord(letter):04X}")
    [event], _ = read(tmp_path, record, fields={"score": f"k{letter}"})
    assert event["score"] == 0.5


@pytest.mark.parametrize("record", [{"m": {"p": 0.5}}, {"m.p": 0.5}])
def test_a_path_is_seen_nested_or_dotted(tmp_path, record):
    [event], _ = read(tmp_path, line(**record), fields={"score": "m.p"})
    assert event["score"] == 0.5
