import json
from pathlib import Path

import pytest
import yaml

from monitor.config.kafka import Kafka
from monitor.config.source import Source
from monitor.onboarding.profile import profile
from monitor.onboarding.verdicts import every_row, yes_or_no
from tests.support.inputs import DAY, T0, items, matrix, monitor, report
from tests.support.topics import new_topic, produce

EXAMPLES = Path(__file__).parents[2] / "examples"


def init(folder, decisions, confirmations, *options):
    """The settings, and what was printed. Text is first saved as a file."""
    places = []
    for name, content in (("d", decisions), ("c", confirmations)):
        if "\n" in str(content):
            (folder / name).write_text(content)
        places.append(folder / name if "\n" in str(content) else content)
    outcome = monitor("init", *places, "-o", folder / "monitor.yaml", *options)
    assert outcome.code == 0, outcome.err
    return yaml.safe_load((folder / "monitor.yaml").read_text()), outcome.out


def counts(folder):
    return matrix(report(folder / "monitor.yaml", "--as-of", "now")["combined"])


def rows(header, count, row):
    return "".join(f"{line}\n" for line in [header, *map(row, range(1, count + 1))])


LABELS = rows("id,label", 10, lambda n: f"{n},{int(n % 2 == 0)}")


def test_a_plain_file_of_labels_without_times(tmp_path):
    _, shown = init(tmp_path, rows("id,timestamp,predicted", 10, lambda n: f"{n},{T0 + n},{int(n > 6)}"), LABELS)
    assert counts(tmp_path) == (2, 2, 3, 3)
    assert "50.0% (2 of 4 alerts" in shown


def test_no_times_at_all_and_only_scores(tmp_path):
    _, shown = init(tmp_path, rows("id,score", 10, lambda n: f"{n},{n / 10}"), LABELS, "--threshold", "0.7")
    assert counts(tmp_path) == matrix(report(tmp_path / "monitor.yaml")["combined"]) == (2, 2, 3, 3)
    assert "all are settled" in shown
    assert "fall in no window" in monitor("run", tmp_path / "monitor.yaml").err


def test_a_score_on_an_unknown_scale_needs_its_threshold(tmp_path):
    (tmp_path / "d").write_text(rows("id,score", 10, lambda n: f"{n},{n * 70}"))
    (tmp_path / "c").write_text(LABELS)
    assert "--threshold" in monitor("init", tmp_path / "d", tmp_path / "c", "-o", tmp_path / "monitor.yaml").err


def test_the_key_is_the_one_that_names_the_item_and_the_time_is_the_later_one(tmp_path):
    payments = rows(
        "id;created;amount;action", 40, lambda n: f"{n};2026-01-{n % 9 + 1:02};{n},50;{'block' if n > 30 else 'allow'}"
    )
    chargebacks = rows("id,payment_id,payment_date,dispute_date", 6, lambda n: f"{n},{n + 28},2026-01-01,2026-01-20")
    settings, shown = init(tmp_path, payments, chargebacks)
    assert settings["confirmations"][0]["fields"] == {
        "id": "payment_id",
        "time": "dispute_date",
        "start": "payment_date",
        "incident": {"value": True},
    }
    assert settings["join"] == {"by": "id", "horizon": "30d", "unconfirmed": "negative"}
    assert counts(tmp_path) == (4, 6, 2, 28)
    assert "# 6 of the confirmations' 6 values are on both sides." in shown


def test_incidents_that_last_join_by_entity_although_both_count_their_ids_from_one(tmp_path):
    pages = rows("id,fired_at,rule,host", 20, lambda n: f"{n},2026-01-{n:02} 10:05,cpu,web{n % 2}")
    outages = rows("ID,Service,Started,Duration (min)", 4, lambda n: f"{n},web1,2026-01-{n:02} 10:00,30")
    settings, _ = init(tmp_path, pages, outages)
    assert (settings["join"]["by"], settings["population"]) == ("entity", "alerts")
    assert counts(tmp_path) == (2, 18, 2, None)
    assert "# CHECK: Its times have no zone" in (tmp_path / "monitor.yaml").read_text()


def test_row_counters_and_a_callers_id_are_no_keys_and_a_date_gets_its_time_of_day(tmp_path):
    pages = rows("Alert ID,Fired,Service", 20, lambda n: f"{n},{n:02}/Jan/26 10:05 AM,web{n % 2}")
    header = "Incident ID,caller_id,Service,Service,Date,Start time,End time,Current State"
    outages = rows(header, 4, lambda n: f"{n},u{n % 2},web1,,2026-01-{n:02},10:00,10:30,Closed")
    settings, _ = init(tmp_path, pages, outages.replace("web1,,2026-01-02", "web1,web0,2026-01-02"))
    assert (settings["join"]["by"], settings["confirmations"][0]["fields"]["id"]) == ("entity", "Incident ID")
    assert counts(tmp_path) == (3, 17, 1, None)


def test_a_name_that_fits_only_in_part_does_not_beat_a_score_and_is_marked(tmp_path):
    header = "Order Number,time,vpn_flag,prob_legit,prob_fraud"
    payments = rows(header, 10, lambda n: f"{1700000000 + n * 977},{T0},{n % 2},{1 - n / 10:.1f},{n / 10}")
    labels = rows("Order Number,Chargeback Won", 3, lambda n: f"{1700000000 + (n + 7) * 977},yes")
    settings, shown = init(tmp_path, payments, labels)
    assert settings["decisions"][0]["fields"] == {"id": "Order Number", "time": "time", "score": "prob_fraud"}
    assert "# CHECK: It holds yes.\n      incident: Chargeback Won" in shown
    assert counts(tmp_path) == (3, 3, 0, 4)


def test_words_for_verdicts_are_translated_and_the_unreviewed_stay_unlabelled(tmp_path):
    words = ["True Positive", "false-positive", "Benign", "Open", "Pentest", "Escalated"]
    cases = rows("alert_id,closed_at,disposition", 6, lambda n: f"a{n},{T0 + 99},{words[n - 1]}")
    settings, shown = init(tmp_path, rows("alert_id,time", 9, lambda n: f"a{n},{T0}"), cases)
    assert (settings["join"]["unconfirmed"], counts(tmp_path)) == ("unknown", (1, 2, 0, None))
    assert "or they are rejected: Escalated" in shown


@pytest.mark.parametrize(
    ("files", "presets", "by"),
    [
        (("on-call/alertmanager.jsonl", "on-call/pagerduty.jsonl"), ["alertmanager", "pagerduty"], "entity"),
        (("fraud/scores.jsonl", "fraud/stripe.jsonl"), [None, "stripe"], "id"),
    ],
)
def test_presets_are_recognised(tmp_path, files, presets, by):
    settings, shown = init(tmp_path, *(EXAMPLES / file for file in files))
    assert [settings[kind][0].get("preset") for kind in ("decisions", "confirmations")] == presets
    assert settings["join"]["by"] == by
    assert "A first result" in shown


def test_two_topics(tmp_path, broker):
    decisions, confirmations = items(tp=3, fp=2, fn=1, tn=4)
    topics = new_topic(broker, 2), new_topic(broker, 1)
    produce(broker, topics[0], [*decisions, {"id": "last", "time": T0 + DAY, "alert": False}])
    keys = iter([confirmation.pop("id") for confirmation in confirmations])
    produce(broker, topics[1], confirmations, lambda _: {"key": next(keys).encode()})
    settings, shown = init(tmp_path, *topics, "--kafka", broker)
    assert (settings["decisions"][0]["kafka"], settings["kafka"]) == (topics[0], {"brokers": [broker]})
    assert "tp 3, fp 2, fn 1, tn 4" in shown
    assert monitor("check", tmp_path / "monitor.yaml").code == 0


def test_it_overwrites_nothing_and_says_when_nothing_joins(tmp_path):
    (tmp_path / "a").write_text("colour,size\nred,big\n")
    (tmp_path / "b").write_text("animal,legs\ncat,four\n")
    assert "exists" in monitor("init", tmp_path / "a", tmp_path / "b", "-o", tmp_path / "a").err
    assert "nothing to join on" in monitor("init", tmp_path / "a", tmp_path / "b", "-o", tmp_path / "new").err


@pytest.mark.parametrize(("yes", "no"), [("yes", "no"), ("WAHR", "FALSCH"), ("on", "off")])
def test_a_column_that_says_the_opposite_is_turned_round_in_any_spelling_but_not_where_blank(tmp_path, yes, no):
    labels = rows("id,legit", 6, lambda n: f"{n},{[yes, yes, yes, no, no, 'n/a'][n - 1]}")
    init(tmp_path, rows("id,time,alert", 6, lambda n: f"{n},{T0},true"), labels)
    assert counts(tmp_path)[:2] == (2, 3)


def test_a_detector_keeps_the_end_of_its_version(tmp_path):
    scores = rows("id,time,model,score", 10, lambda n: f"{n},{T0},fraud-v2.0,{n / 10}")
    settings, _ = init(tmp_path, scores, LABELS, "--threshold", "0.7")
    assert (settings["thresholds"], counts(tmp_path)) == ({"fraud-v2.0": 0.7}, (2, 2, 3, 3))


def fill_in(folder, *meanings):
    text = (folder / "monitor.yaml").read_text()
    for meaning in meanings:
        text = text.replace(": FILL_IN", f": {meaning}", 1)
    (folder / "monitor.yaml").write_text(text)


def test_a_verdict_in_unknown_words_is_named_and_gives_no_figure_until_it_is_translated(tmp_path):
    words = ["Betrug"] * 4 + ["kein Betrug"] * 6 + ["offen"] * 2
    cases = rows("Alarm-Nr;Geprüft am;Ergebnis", 12, lambda n: f"A{n};{T0 + 99};{words[n - 1]}")
    _, shown = init(tmp_path, rows("Alarm-Nr;Zeit;Regel", 12, lambda n: f"A{n};{T0};R{n % 2}"), cases)
    assert ("Ergebnis (kein Betrug, Betrug, offen) may say" in shown, "precision" in shown) == (True, False)
    assert "FILL_IN" in monitor("report", tmp_path / "monitor.yaml").err
    fill_in(tmp_path, "true", "false", "unknown")
    assert counts(tmp_path)[:2] == (4, 8)


def test_so_is_an_alert_in_unknown_words(tmp_path):
    payments = rows("id,time,Entscheidung", 10, lambda n: f"{n},{T0},{'gesperrt' if n > 6 else 'frei'}")
    assert "precision" not in init(tmp_path, payments, LABELS)[1]
    fill_in(tmp_path, "false", "true")
    assert counts(tmp_path) == (2, 2, 3, 3)


@pytest.mark.parametrize(
    ("name", "values", "may_be_verdict"),
    [
        ("Status", ["echt", "unecht"], True),
        ("Betrugsfall", ["0", "1"], True),
        ("Echt", ["x", ""], True),
        ("verdict_id", ["1", "2", "3"], True),
        ("Severity", ["high", "low", "false alarm"], True),
        ("Status", ["Open", "Closed"], False),
        ("Prio", ["high", "normal"], False),
        ("Incident severity", ["hoch", "niedrig"], False),
        ("Incident", ["INC-1", "INC-2"], False),
        ("Quelle", ["Bank"], False),
    ],
)
def test_which_columns_may_be_the_verdict(tmp_path, name, values, may_be_verdict):
    (tmp_path / "c").write_text(rows(f"Nr,{name}", 6, lambda n: f"{n},{values[n % len(values)]}"))
    found = profile(Source.model_construct(file=tmp_path / "c"), "confirmations", Kafka())
    choice = yes_or_no(found.columns, found, "incident") or every_row(found.columns, found, "incident")
    assert (choice.blank, choice.value.get("path")) == (may_be_verdict, name if may_be_verdict else None)


def test_ids_are_no_verdicts_and_names_match_in_any_case(tmp_path):
    header = "Alert ID,Monitor Name,Service,Triggered At,Severity"
    pages = rows(header, 8, lambda n: f"{n},cpu,{['checkout', 'search'][n % 2]},2026-01-0{n} 10:05,warning")
    header = "Incident,Summary,Affected service,Start,End,Sev"
    outages = rows(header, 4, lambda n: f"INC-{n},Down,Checkout,2026-01-0{2 * n} 10:00,2026-01-0{2 * n} 11:00,{n % 2}")
    _, shown = init(tmp_path, pages, outages)
    assert (counts(tmp_path), "A first result" in shown) == ((4, 4, 0, None), True)


def test_ids_that_match_only_without_a_prefix_give_no_figure(tmp_path):
    _, shown = init(tmp_path, rows("id,time,alert", 10, lambda n: f"tx-{n},{T0},true"), LABELS)
    assert ("The id differs in a prefix" in shown, "precision" in shown) == (True, False)


@pytest.mark.parametrize("options", [[], ["--source", "{explode: data}", "--source", "{}"]])
def test_records_inside_one_object(tmp_path, options):
    answer = {"count": 10, "data": [{"id": n, "time": T0, "alert": n > 6} for n in range(1, 11)]}
    init(tmp_path, json.dumps(answer) + "\n", LABELS, *options)
    assert counts(tmp_path) == (2, 2, 3, 3)


def test_a_sample_gives_no_first_result_and_still_shows_the_key(tmp_path, monkeypatch):
    monkeypatch.setattr("monitor.onboarding.profile._RECORDS", 4000)
    monkeypatch.setattr("monitor.onboarding.proposal.SAMPLE", 4000)
    # Of the first 4,000 payments 133 are fraud. That is 3% of the chargebacks, whose accounts are all known.
    payments = rows("payment,account,time,alert", 4001, lambda n: f"p{n},s{n % 9},{T0 + n},{int(n % 7 == 0)}")
    chargebacks = rows("charge,account,time,fraud", 4000, lambda n: f"p{30 * n},s{30 * n % 9},{T0 + 30 * n + 60},1")

    settings, shown = init(tmp_path, payments, chargebacks)

    assert (settings["join"]["by"], settings["confirmations"][0]["fields"]["id"]) == ("id", "charge")
    assert "There is no first result, because it takes every record" in shown
    assert "recall" not in shown


def test_ids_that_only_later_decisions_may_share_are_asked_about(tmp_path, monkeypatch):
    monkeypatch.setattr("monitor.onboarding.profile._RECORDS", 200)
    payments = rows("txn_id,account,time,alert", 300, lambda n: f"p{n},a{n % 9},{T0 + n},{int(n % 7 == 0)}")
    chargebacks = rows("txn_id,account,time,fraud", 50, lambda n: f"p{n + 250},a{(n + 250) % 9},{T0 + n + 900},1")
    _, shown = init(tmp_path, payments, chargebacks)
    assert ("If txn_id names the same items" in shown, "recall" in shown) == (True, False)
