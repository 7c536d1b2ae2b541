"""Each rule of counting, by an example worked out by hand."""

import pytest

from tests.support.inputs import BY_ENTITY, BY_ID, DAY, HOUR, T0, items, matrix, report, report_on, write_inputs


def joined(settings, **join):
    return settings | {"join": settings["join"] | join}


def alert(after=0, **fields):
    return {"time": T0 + after, "alert": True, **fields}


def verdict(incident=True, after=0, **fields):
    return {"time": T0 + after, "incident": incident, **fields}


def outage(start, end, entity="db", **fields):
    return verdict(after=end, entity=entity, start=T0 + start, end=T0 + end) | fields


def rows(result):
    return {row["detector"]: row for row in result["detectors"]}


def test_the_horizon_includes_its_end_and_later_versions_are_late(tmp_path):
    confirmations = [
        verdict(after=HOUR, id="a"),
        verdict(after=HOUR + 1, id="b"),
        verdict(False, 2 * HOUR, id="a"),
    ]
    result = report_on(tmp_path, BY_ID, [alert(id="a"), alert(id="b")], confirmations)
    assert (matrix(result["detectors"][0]), result["late"]) == ((1, 1, 0, 0), 2)


def test_ties_go_to_true_then_ignore_and_are_conflicts(tmp_path):
    confirmations = [verdict(v, id="a") for v in (False, True, True)] + [verdict(v, id="b") for v in ("ignore", False)]
    result = report_on(tmp_path, BY_ID, [alert(id="a"), alert(id="b")], confirmations)
    [row] = result["detectors"]
    assert (matrix(row), row["ignored"], result["conflicts"]) == ((1, 0, 0, 0), 1, 2)


def test_confirmed_decisions_stay_pending_until_the_edge(tmp_path):
    decisions = [alert(59, id="a"), alert(60, id="b"), alert(2 * DAY, id="later")]
    result = report_on(tmp_path, BY_ID, decisions, [verdict(after=61, id="b")], "--as-of", T0 + HOUR + 119)
    [row] = result["detectors"]
    assert (matrix(row), row["pending"], row["pending_confirmed"]["alerts"]) == ((0, 1, 0, 0), 1, 1)


def test_a_window_has_its_start_and_not_its_end(tmp_path):
    decisions = [alert(after, id=after) for after in (59, 60, 149.999999, 150, 179.999999, 180)]
    result = report_on(tmp_path, BY_ID, decisions, [], "--as-of", T0 + HOUR + 180, "--window", "2m")
    assert result["detectors"][0]["fp"] == 4
    assert (
        report_on(tmp_path, BY_ID, decisions, [], "--as-of", T0 + HOUR + 180, "--window", "30s")["combined"]["fp"] == 2
    )


def test_forty_pages_are_forty_true_positives_and_one_incident(tmp_path):
    pages = [alert(minute * 60, entity="db") for minute in range(5, 45)]
    incidents = [outage(0, HOUR), outage(0, HOUR, "web")]
    [row] = report_on(tmp_path, BY_ENTITY, pages, incidents)["detectors"]
    assert (matrix(row), row["incidents"], row["detected"]) == ((40, 0, 1, None), 2, 1)
    assert row["f1"]["value"] == pytest.approx(2 / 3)
    assert row["prevalence"] is None
    assert row["time_to_detect"] == {"count": 1, "mean": 300, "median": 300, "p90": 300}
    assert row["time_to_confirm"]["mean"] == HOUR - 24.5 * 60
    [collapsed] = report_on(tmp_path, joined(BY_ENTITY, collapse="1h"), pages, incidents)["detectors"]
    assert collapsed["tp"] == 1


def test_margins_include_their_ends(tmp_path):
    pages = [alert(after, entity="db") for after in (699, 700, 2060, 2061)] + [alert(0, entity="db", end=T0 + 700)]
    result = report_on(tmp_path, joined(BY_ENTITY, before="5m", after="1m"), pages, [outage(1000, 2000)])
    assert matrix(result["detectors"][0]) == (3, 2, 0, None)


def test_an_edited_or_withdrawn_incident_counts_as_its_latest_version(tmp_path):
    incidents = [
        outage(0, 100, id="moved"),
        outage(0, 100, "web", id="moved", time=T0 + DAY),
        outage(0, 100, id="withdrawn"),
        verdict(None, DAY, id="withdrawn"),
    ]
    [row] = report_on(tmp_path, BY_ENTITY, [alert(entity="db"), alert(entity="web")], incidents)["detectors"]
    assert (matrix(row), row["incidents"]) == ((1, 1, 0, None), 1)


def test_a_disk_rule_is_not_to_blame_for_a_network_outage(tmp_path):
    settings = BY_ENTITY | {
        "covers": {"disk": {"category": "disk"}, "silent": "all"},
        "groups": {"both": ["disk", "cpu"]},
    }
    pages = [alert(entity="db", detector="disk"), alert(entity="web", detector="cpu")]
    incidents = [
        outage(0, 9, category="disk"),
        outage(0, 9, "web", category="cpu"),
        outage(0, 9, "lb", category="net"),
    ]
    result = report_on(tmp_path, settings, pages, incidents)
    found = {name: (row["incidents"], row["detected"], row["fn"]) for name, row in rows(result).items()}
    assert found == {"disk": (1, 1, 0), "cpu": (None, 1, None), "silent": (3, 0, 3)}
    assert rows(result)["cpu"]["recall"] is rows(result)["cpu"]["f1"] is None
    for fleet in (result["combined"], result["groups"][0]):
        assert (fleet["tp"], fleet["incidents"], fleet["detected"]) == (2, 3, 2)


def test_an_item_that_several_detectors_judge_is_one_item_to_the_fleet(tmp_path):
    decisions = [
        alert(index / 1000, id=item, detector=detector) | {"alert": item in flagged}
        for index, (detector, flagged) in enumerate({"a": "wx", "b": "xy"}.items())
        for item in "wxyz"
    ]
    fleet = report_on(tmp_path, BY_ID, decisions, [verdict(id=item) for item in ("w", "x", "unseen")])["combined"]
    assert (matrix(fleet), fleet["incidents"], fleet["detected"]) == ((2, 1, 0, 1), 3, 2)


def test_volume_gives_an_alerts_feed_its_denominator(tmp_path):
    volume = [{"time": T0 + hour * HOUR, "count": 50, "region": "eu"} for hour in range(2)]
    settings = BY_ID | {"population": "alerts", "segments": ["region"]}
    decisions, confirmations = items(tp=8, fp=2, fn=2, region="eu")
    result = report_on(tmp_path, settings, decisions, [c | {"region": "eu"} for c in confirmations], volume=volume)
    for row in (*result["detectors"], *result["segments"], result["combined"]):
        assert (matrix(row), row["prevalence"]["value"]) == ((8, 2, 2, 88), 0.1)
        assert row["false_positive_rate"]["value"] == pytest.approx(2 / 90)


def test_a_volume_below_the_other_counts_gives_no_prevalence(tmp_path):
    settings = BY_ID | {"population": "alerts"}
    [row] = report_on(tmp_path, settings, *items(tp=8, fp=2), volume=[{"time": T0, "count": 9}])["detectors"]
    assert (row["tn"], row["prevalence"]) == (None, None)


def test_slots_count_entity_hours_since_the_data_began(tmp_path):
    pages = [alert(after, entity="db") for after in (10, 20, 5 * HOUR, 5 * HOUR + 1)]
    settings = BY_ENTITY | {"slots": {"every": "1h", "entities": 4}}
    options = ("--as-of", T0 + 11 * HOUR, "--window", "30d")
    [row] = report_on(tmp_path, settings, pages, [outage(0, 2 * HOUR)], *options)["detectors"]
    found = [row[name]["value"] for name in ("prevalence", "true_positive_rate", "false_positive_rate")]
    assert found == pytest.approx([2 / 40, 1 / 2, 1 / 38])
    assert (row["alerts_per_day"], row["incidents_per_day"]) == pytest.approx((9.6, 2.4))


def test_segments_have_no_recall_where_incidents_name_none(tmp_path):
    settings = BY_ID | {"population": "alerts", "segments": ["region"]}
    segments = report_on(tmp_path, settings, *items(tp=2, fn=2, region="eu"))["segments"]
    [eu] = [row for row in segments if row["segment"] == {"region": "eu"}]
    assert (eu["detected"], eu["fn"], eu["recall"]) == (2, None, None)


def test_partial_labels_scale_each_side_and_leave_the_counts_raw(tmp_path):
    decisions, confirmations = items(tp=8, fp=12, fn=1, tn=99)
    reviewed = decisions[8:10] + decisions[21:30]
    confirmations += [verdict(False, id=decision["id"]) for decision in reviewed]
    result = report_on(tmp_path, joined(BY_ID, unconfirmed="unknown"), decisions, confirmations)
    for row in (result["detectors"][0], result["combined"]):
        assert (matrix(row), row["unlabelled"]) == ((8, 2, 1, 9), 100)
        assert row["label_coverage"] == {"alerts": 0.5, "others": 0.1}
        found = [row[name]["value"] for name in ("precision", "recall", "prevalence", "false_positive_rate")]
        assert found == pytest.approx([0.8, 16 / 26, 26 / 120, 4 / 94])


@pytest.mark.parametrize("population", ["decisions", "alerts"])
def test_verdicts_on_alerts_alone_say_nothing_about_recall(tmp_path, population):
    settings = joined(BY_ID, unconfirmed="unknown") | {"population": population}
    [row] = report_on(tmp_path, settings, *items(tp=3, tn=5))["detectors"]
    assert row["precision"]["value"] == 1
    assert row["recall"] is row["f1"] is row["prevalence"] is row["false_positive_rate"] is None


def test_a_verdict_whose_alert_is_gone_makes_no_recall_where_only_alerts_are_reviewed(tmp_path):
    settings = joined(BY_ID, unconfirmed="unknown") | {"population": "alerts"}
    assert report_on(tmp_path, settings, *items(tp=9, fn=1))["combined"]["recall"] is None


def test_a_blocked_payment_is_unlabelled_unless_it_has_a_verdict(tmp_path):
    [row] = report_on(tmp_path, BY_ID, *items(tp=1, fp=2, observable=False))["detectors"]
    assert (matrix(row), row["unlabelled"]) == ((1, 0, 0, 0), 2)


def test_sampled_non_alerts_count_by_their_weight(tmp_path):
    decisions, confirmations = items(tp=8, fp=2, fn=1, tn=8)
    decisions = [decision | {"weight": 1 if decision["alert"] else 10} for decision in decisions]
    result = report_on(tmp_path, BY_ID, decisions, confirmations)
    for row in (result["detectors"][0], result["combined"]):
        assert matrix(row) == (8, 2, 1, 8)
        assert (row["recall"]["value"], row["prevalence"]["value"]) == pytest.approx((8 / 18, 0.18))


def test_a_score_at_the_threshold_is_an_alert_and_a_given_alert_wins(tmp_path):
    scores = [
        {"score": 0.6},
        {"score": 0.5999},
        {"score": 0.9, "alert": False},
        {"score": 1, "detector": "other"},
        {},
    ]
    decisions = [{"id": index, "time": T0} | fields for index, fields in enumerate(scores)]
    result = report_on(tmp_path, BY_ID | {"thresholds": {"default": 0.6}}, decisions, [])
    assert matrix(result["detectors"][0]) == (0, 1, 0, 2)
    assert result["rejected"] == {"missing_threshold": 1, "missing_alert": 1}


def test_a_slot_settles_only_when_it_has_ended(tmp_path):
    settings = BY_ENTITY | {"slots": {"every": "1d", "entities": 1}}
    pages = [alert(after, entity="db") for after in (0, DAY + 12 * HOUR)]
    [row] = report_on(tmp_path, settings, pages, [], "--as-of", T0 + DAY + 12 * HOUR + 600)["detectors"]
    assert (row["pending"], row["slots"]["total"], row["slots"]["with_false_alert"]) == (1, 1, 1)


def test_covers_reads_lists_and_any_letter_case(tmp_path):
    incidents = [
        outage(n, n, category=value) for n, value in enumerate(["disk", "Disk", ["net", "disk"], ["diskette"]])
    ]
    result = report_on(
        tmp_path, BY_ENTITY | {"covers": {"default": {"category": "disk"}}}, [alert(entity="db")], incidents
    )
    assert (rows(result)["default"]["incidents"], rows(result)["default"]["detected"]) == (3, 1)


def test_equal_lines_from_two_volume_sources_both_count(tmp_path):
    config = write_inputs(tmp_path, BY_ID | {"population": "alerts"}, decisions=[alert(id=1)], confirmations=[])
    (tmp_path / "volume").write_text(f"time,count\n{T0},100\n")
    config.write_text(config.read_text() + "volume: [{file: volume}, {file: volume}]\n")
    assert report(config, "--as-of", "now")["detectors"][0]["tn"] == 199


def test_by_entity_an_audited_miss_stands_for_the_unaudited(tmp_path):
    decisions = [alert(entity="db")] + [alert(hour * HOUR, entity="db") | {"alert": False} for hour in range(1, 8)]
    settings = joined(BY_ENTITY, unconfirmed="unknown") | {"population": "decisions"}
    [row] = report_on(tmp_path, settings, decisions, [outage(0, 0), outage(HOUR, HOUR)])["detectors"]
    assert (row["detected"], row["incidents"], row["recall"]["value"]) == (1, 2, 1 / 8)


def test_a_label_without_a_time_is_in_time_and_dated_at_its_decision(tmp_path):
    settings = BY_ID | {"confirmations": {"fields": {"time": None, "incident": "label"}}}
    decisions, labels = [alert(id="a"), alert(DAY, id="b")], "id,label\na,1\nb,1\nunseen,1\n"
    day = report_on(tmp_path, settings, decisions, labels, "--as-of", T0 + 2 * DAY, "--window", "1d")["combined"]
    assert (day["tp"], day["incidents"], day["time_to_confirm"]) == (1, 1, None)
    assert report_on(tmp_path, settings, decisions, labels)["combined"]["incidents"] == 3
