"""Past the limits on detectors, segments and series, what is shown is still right."""

import random

import pytest

from tests.guards.daemons import REPLAY, rejected
from tests.support.feeding import Feeder
from tests.support.inputs import BY_ENTITY, BY_ID, DAY, HOUR, T0, items, json_lines, matrix, report, write_inputs
from tests.support.servers import daemon


def pages(detector, entities, time):
    return [{"detector": detector, "entity": entity, "time": time, "alert": True} for entity in entities]


def by_segment(scrape):
    return {s.labels["segment_entity"]: s.value for s in scrape.all("detector_segment_outcomes", outcome="fp")}


def test_the_daemon_and_the_report_refuse_alike_and_retirement_frees_places(tmp_path):
    limits = {"segments": ["entity"], "max_segments": 2, "max_detectors": 2, "windows": ["1d"]}
    decisions = [
        *pages("steady", ["x" * 501], T0),
        *pages("old", ["web"], T0 + 60),
        *pages("steady", ["db", "db"], T0 + 120),
        *pages("steady", ["cache", "queue"], T0 + 180),
        *pages("extra", ["db"], T0 + 240),
        *pages("steady", ["db"], T0 + 20 * HOUR),
    ]
    incidents = [{"entity": "cache", "time": T0 + 180, "incident": True}]
    config = write_inputs(tmp_path, BY_ENTITY | REPLAY | limits, decisions=decisions, confirmations=incidents)
    refused = {"too_many_detectors": 1, "too_many_segments": 2, "segment_too_long": 1}

    found = report(config)
    assert found["rejected"] == refused | {"too_many_segments": 3}
    assert {row["detector"]: matrix(row)[:2] for row in found["detectors"]} == {"old": (0, 1), "steady": (1, 4)}
    assert {row["segment"]["entity"]: row["fp"] for row in found["segments"]} == {"web": 1, "db": 2}

    def append(more):
        with (tmp_path / "decisions").open("a") as file:
            file.write(json_lines(more))

    with daemon(config) as running:
        scrape = running.until_ready()
        assert rejected(scrape, source="decisions") == refused
        assert rejected(scrape, source="confirmations") == {"too_many_segments": 1}
        assert scrape.matrix("1d", detector="steady")[:2] == (1, 4)
        assert scrape.value("detector_combined_recall_ratio") == 1
        assert by_segment(scrape) == {"web": 1, "db": 2}
        assert all(reason in running.log.read_text() for reason in refused)

        append(pages("steady", ["db"], T0 + 30 * HOUR))
        scrape = running.until(by_segment, {"db": 1})
        assert 'detector="old"' not in scrape.text
        append(pages("extra", ["cache"], T0 + 31 * HOUR) + pages("steady", ["db"], T0 + 33 * HOUR))
        scrape = running.until(by_segment, {"db": 2, "cache": 1})
        assert (scrape.matrix("1d", detector="extra")[:2], rejected(scrape, source="decisions")) == ((0, 1), refused)


def test_a_detector_that_covers_names_always_has_a_place(tmp_path):
    settings = BY_ENTITY | {"max_detectors": 1, "covers": {"named": "all"}}
    decisions = pages("first", ["db"], T0) + pages("named", ["db"], T0 + 60)
    incidents = [{"entity": "db", "time": T0 + 60, "incident": True}]
    found = report(write_inputs(tmp_path, settings, decisions=decisions, confirmations=incidents), "--as-of", T0 + DAY)
    assert (found["rejected"], found["detectors"][1]["recall"]["value"]) == ({}, 1)


def hours_of(feeder):
    """By segment and hour, all its counts. None is what is in no segment."""
    hours = {}
    for table in ("counts", "hourly_counts"):
        for segment, hour, *count in feeder.ledger.database.rows(
            f"SELECT segment, bucket // 3600000000, scope, name, measure, alert, outcome, sum(n) FROM {table} "
            "GROUP BY ALL HAVING sum(n) <> 0 ORDER BY ALL"
        ):
            hours.setdefault((segment, hour), []).append(count)
    return hours


@pytest.mark.parametrize("join", [BY_ID, BY_ENTITY], ids=["id", "entity"])
def test_a_segment_has_all_of_an_hour_or_none_and_the_rest_is_untouched(tmp_path, join):
    """Late verdicts correct hours in which a segment was refused, after it has got a place."""
    chance, settings = random.Random(1), join | {"segments": ["entity"], "windows": ["3h"]}
    limited, free = Feeder(tmp_path / "limited", settings | {"max_segments": 3}), Feeder(tmp_path / "free", settings)
    sent = []
    for hour in range(0, 12, 2):
        hosts = [f"host-{hour // 2 + chance.randrange(3)}" for _ in range(12)]
        new = [
            {"id": f"{hour}-{n}", "entity": host, "time": T0 + hour * HOUR + n * 600} for n, host in enumerate(hosts)
        ]
        sent += new
        verdicts = [event | {"incident": True} for event in chance.sample(sent[-24:], 8)]
        for feeder in (limited, free):
            feeder.add("decisions", [event | {"alert": True} for event in new])
            feeder.add("confirmations", verdicts)
            feeder.settle(T0 + (hour + 2) * HOUR)
        if hour == 6:
            limited.restart()
    kept, whole = hours_of(limited), hours_of(free)
    assert kept.items() < whole.items()
    assert {key for key in whole if key[0] is None} <= kept.keys()
    assert len({segment for segment, _ in kept} - {None}) > 3
    assert limited.stored("segment_places") <= 3


def test_a_state_from_before_the_limit_keeps_its_segments(tmp_path):
    settings = BY_ENTITY | {"segments": ["entity"]}
    before = Feeder(tmp_path, settings)
    before.add("decisions", pages("a", ["db", "web"], T0))
    before.ledger.count()
    before.ledger.database.rows("DROP TABLE segment_places; DROP TABLE crowded_hours")
    before.ledger.close()
    after = Feeder(tmp_path, settings | {"max_segments": 1})
    after.add("decisions", pages("a", ["cache", "db", "web"], T0 + 1))
    after.ledger.count()
    assert after.ledger.reject_totals() == {("/decisions", "too_many_segments"): 1}
    assert {segment for segment, _ in hours_of(after)} == {None, "db", "web"}


def test_by_default_thousands_fit_and_an_id_does_not(tmp_path):
    feeder = Feeder(tmp_path, BY_ID | {"segments": ["user"]})
    decisions, _ = items(fp=25_000)
    feeder.add("decisions", [each | {"user": each["id"], "detector": n % 5000} for n, each in enumerate(decisions)])
    feeder.add("decisions", [each | {"user": f"{T0}-0", "detector": each["id"]} for each in decisions[:6000]])
    feeder.ledger.count()
    assert (len(feeder.ledger.detectors), feeder.stored("segment_places")) == (10_000, 20_000)
    assert feeder.ledger.reject_totals() == {
        ("/decisions", "too_many_detectors"): 1000,
        ("/decisions", "too_many_segments"): 5000,
    }


def test_past_the_series_cap_those_in_alarm_stay_then_the_busiest_and_the_report_has_all(tmp_path):
    sizes = {"breached": 20} | {f"rule-{size}": size for size in range(21, 61)}
    decisions = [each for name, size in sizes.items() for each in items(fp=size, detector=name)[0]]
    decisions.append(decisions[-1] | {"time": T0 + DAY})
    settings = BY_ID | REPLAY | {"max_series": 1000, "objectives": {"breached": {"min_precision": "90%"}}}
    config = write_inputs(tmp_path, settings, decisions=decisions, confirmations=[])
    with daemon(config) as running:
        scrape = running.until_ready()
    first, *others = [sample.labels["detector"] for sample in scrape.all("detector_pending_decisions")]
    assert (first, scrape.value("detector_objective_breached")) == ("breached", 1)
    assert 0 < len(others) < 40
    assert others == [f"rule-{60 - rank}" for rank in range(len(others))]
    assert scrape.value("detector_monitor_omitted_subjects") == 40 - len(others)
    assert {row["detector"]: row["fp"] for row in report(config)["detectors"]} == sizes
