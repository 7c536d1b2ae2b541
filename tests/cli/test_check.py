"""Each likely mistake is named, its advice mends it, and sound settings draw no complaint."""

import re
from random import Random

import pytest
import yaml

from tests.support.inputs import BY_ENTITY, BY_ID, DAY, HOUR, T0, monitor, write_inputs

MINUTE = 60


def check(folder, settings, decisions, confirmations):
    outcome = monitor("check", write_inputs(folder, settings, decisions=decisions, confirmations=confirmations))
    return outcome.code, " ".join(outcome.out.split())


def unconfirmed(meaning):
    return BY_ID | {"join": BY_ID["join"] | {"unconfirmed": meaning}}


def by_id(ours="ch_a{}", theirs="ch_a{}", delay=lambda index: 60 + 50 * index):
    decisions = [{"id": ours.format(index), "time": T0 + index, "alert": True} for index in range(1, 100)]
    return decisions, [{"id": theirs.format(i), "time": T0 + i + delay(i), "incident": True} for i in range(1, 60, 3)]


def by_entity(offset=0, seed=1):
    random = Random(seed)
    starts = [(random.choice("abc"), T0 + random.randrange(30 * DAY)) for _ in range(30)]
    noise = [(random.choice("abc"), T0 + random.randrange(30 * DAY)) for _ in range(150)]
    pages = [(entity, start + offset + random.randrange(5 * MINUTE)) for entity, start in starts[:24]] + noise
    incidents = [
        {"entity": entity, "start": start, "end": start + HOUR / 2, "incident": True} for entity, start in starts
    ]
    return [{"entity": entity, "time": time, "alert": True} for entity, time in pages], incidents


def test_it_shows_the_mapped_records_and_the_share_that_match(tmp_path):
    code, text = check(tmp_path, BY_ID, *by_id())
    assert "id=ch_a1 detector=default time=2026-01-01T00:00:01Z alert=true" in text
    assert "20 of the 20 ids in the confirmations (100%)" in text
    assert (code, text.endswith("Found no mistake.")) == (0, True)


@pytest.mark.parametrize("seed", range(5))
def test_sound_settings_by_entity(tmp_path, seed):
    code, text = check(tmp_path, BY_ENTITY, *by_entity(seed=seed))
    assert code == 0, text


@pytest.mark.parametrize(
    ("ours", "theirs", "difference"),
    [
        ("ch_a{}", "CH_A{}", "letter case"),
        ("ch_a{}", "a{}", "a prefix"),
        ("{}", "TX{}", "letters in front"),
        ("{}", "{:05}", "leading zeros"),
        ("web{}.example.org:9100", "WEB{}", "letter case and a domain or port"),
    ],
)
def test_ids_that_are_spelt_differently(tmp_path, ours, theirs, difference):
    code, text = check(tmp_path, BY_ID, *by_id(ours, theirs))
    assert (code, f"The id differs in {difference}:" in text) == (1, True), text
    advice = yaml.safe_load(re.search(r"`(fields: .*?)`", text)[1].replace("FIELD", "id"))
    assert check(tmp_path, BY_ID | {"decisions": advice, "confirmations": advice}, *by_id(ours, theirs))[0] == 0


@pytest.mark.parametrize(
    ("settings", "events", "message"),
    [
        (BY_ID, by_id(theirs="case-{}-x"), "No id is on both sides"),
        (BY_ID, by_id(delay=lambda index: 60 - 5 * HOUR), "dated before their decisions, by up to 5h"),
        (BY_ID, by_id(delay=lambda index: 2 * HOUR + index), "The clocks may be 2h apart"),
        (BY_ID, by_id(delay=lambda index: index * HOUR), "19 of 20 confirmations took longer than the horizon (1h)"),
        (BY_ID, by_id(delay=lambda index: index * HOUR), "`horizon: 3d` covers 99%"),
        (unconfirmed("unknown"), by_id(delay=lambda index: index * HOUR), "so their decisions stay unlabelled."),
        (
            unconfirmed({"alerts": "unknown", "others": "negative"}),
            by_id(delay=lambda index: index * HOUR),
            "so their alerts stay unlabelled, and their other decisions count as no incident.",
        ),
        (BY_ID, by_id(delay=lambda index: 90 * DAY), "cover different periods"),
        (BY_ENTITY, by_entity(5.5 * HOUR), "The clocks seem 5.5h apart"),
        (BY_ENTITY, by_entity(-HOUR), "The clocks seem 1h apart"),
        (BY_ENTITY, by_entity(-12 * MINUTE), "have an alert just before them. Set `join: {before: 15m}`"),
        (
            BY_ENTITY,
            (by_entity()[0][:20], [p | {"incident": True} for p in by_entity()[0][:20]]),
            "100% by construction",
        ),
        (
            BY_ID,
            (by_id()[0], [*by_id()[1], {"id": 1, "time": T0, "incident": "maybe"}]),
            "bad_incident (incident is 'maybe')",
        ),
        (BY_ID, (by_id()[0], [{"id": "ch_a1 ch_a2", "time": T0 + 9, "incident": True}]), "split: ' '"),
        (BY_ENTITY, (by_entity()[0], [by_entity()[1][0] | {"entity": "A service"}]), "map: {A service: a}"),
        (BY_ENTITY, (by_entity()[0], [each | {"id": "TBD"} for each in by_entity()[1]]), "1 of 1 incident ids"),
        (BY_ID, ("id,when\n1,2\n", by_id()[1]), 'no column "time"'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mistakes(tmp_path, settings, events, message):
    code, text = check(tmp_path, settings, *events)
    assert (code, message in text) == (1, True), text


@pytest.mark.parametrize(("theirs", "code"), [("ch_a{}", 0), ("CH_A{}", 1)])
def test_confirmations_beyond_the_sample_are_not_called_unmatched(tmp_path, theirs, code):
    decisions = [{"id": f"ch_a{n}", "time": T0 + n, "alert": True} for n in range(3000)]
    confirmations = [{"id": theirs.format(n), "time": T0 + n + 60, "incident": True} for n in range(0, 3000, 5)]
    config = write_inputs(tmp_path, BY_ID, decisions=decisions, confirmations=confirmations)

    outcome = monitor("check", config, "--sample", 1000)

    assert f"{0 if code else 200} of the 600 ids in the confirmations are in the sampled decisions too" in outcome.out
    assert (outcome.code, "letter case" in outcome.out, "Not in the decisions" in outcome.out) == (code, code, False)


def test_a_sample_of_one_series_of_ids_is_no_reason_to_cut_their_prefixes(tmp_path):
    ids = [f"{region}-{n}" for region in ("EU", "US") for n in range(500)]
    decisions = [{"id": item, "time": T0, "alert": True} for item in ids]
    confirmations = [{"id": item, "time": T0 + 60, "incident": True} for item in ids[::7]]
    config = write_inputs(tmp_path, BY_ID, decisions=decisions, confirmations=confirmations)
    assert monitor("check", config, "--sample", 500).code == 0


def test_an_entity_beyond_the_sample_is_no_alias(tmp_path):
    decisions = [{"entity": name, "time": T0 + n, "alert": True} for name in ("api", "api-gateway") for n in range(9)]
    incidents = [{"entity": name, "start": T0, "incident": True} for name in ("api", "api-gateway")]
    config = write_inputs(tmp_path, BY_ENTITY, decisions=decisions, confirmations=incidents)
    assert monitor("check", config, "--sample", 9).code == 0


@pytest.mark.parametrize(("alerts", "is_circular"), [(60, True), (600, False)])
def test_a_sample_of_the_incidents_stands_for_them_all(tmp_path, monkeypatch, alerts, is_circular):
    monkeypatch.setattr("monitor.queries.diagnosis._GAPS_SAMPLE", 20)
    pages = [{"entity": f"s{n}", "time": T0 + n, "alert": True} for n in range(alerts)]
    _, text = check(tmp_path, BY_ENTITY, pages, [page | {"incident": True} for page in pages[:60]])
    assert ("100% by construction" in text) == is_circular
