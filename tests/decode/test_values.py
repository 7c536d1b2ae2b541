"""Each spelling gives the right value, or a reason. None gives a wrong value."""

from decimal import Decimal

import pytest

from monitor.errors import UserError
from monitor.events import Verdict
from monitor.times import DAY, HOUR, SECOND, parse_time
from tests.decode.reading import read, values_of

MOMENT = parse_time("2026-03-04T15:06:07Z")
EPOCH = MOMENT // SECOND


def check(folder, field, expected, **options):
    pairs = list(expected.items()) if isinstance(expected, dict) else expected
    spellings = [spelling for spelling, _ in pairs]
    assert list(zip(spellings, values_of(folder, field, spellings, **options), strict=True)) == pairs


def test_times(tmp_path):
    same = [
        *("2026-03-04T15:06:07Z", "2026-03-04 15:06:07", "2026-03-04t15:06:07z", " 2026-03-04T15:06:07 "),
        *(
            "2026-03-04T16:06:07+01:00",
            "2026-03-04T16:06:07+0100",
            "2026-03-04 10:06:07-05",
            "20260304T150607Z",
        ),
        *("2026-03-04 16:06:07 +01:00", "2026-03-04 15:06:07 UTC", "2026-03-04 15:06:07 +0000 UTC"),
        *("2026/03/04 15:06:07", "4.3.2026 15:06:07", "04.03.26 15:06:07", "2026-03-04 3:06:07 PM"),
        *("Wed, 04 Mar 2026 15:06:07 GMT", "March 4, 2026 3:06:07 PM", "4-Mar-2026 15:06:07"),
        *("2026-03-04 16:06:07 +0100 CET", "2026-03-04T16:06:07+01:00[Europe/Berlin]", "2026-03-04 3:06:07PM"),
        *("4 March 2026 at 3:06:07.000\u202fpm", "Mar 4, 2026, 16:06:07 GMT+0100", "2026.03.04 150607"),
        "4.3.2026\t15:06:07",
        *(EPOCH, float(EPOCH), str(EPOCH), EPOCH * 10**3, EPOCH * 10**6, EPOCH * 10**9, EPOCH * 1000.0),
    ]
    fractions = [
        "2026-03-04T15:06:07.123456789Z",
        "2026-03-04T15:06:07,123456Z",
        "2026-03-04 15:06:07.123456 UTC",
        "2026-03-04 15:06:07.123455500 +0000 UTC",
        "4.3.2026 15:06:07,1234564",
        f"{EPOCH}.123456",
        EPOCH + 0.123456,
    ]
    bad = [
        "0001-01-01T00:00:00Z",
        "1900-01-01",
        0,
        -1,
        20260304,
        46085.5,
        "infinity",
        "2026-02-30",
        "yesterday",
        "March 4",
        "4.3.2026 15:06.5",
        "4.3.2026 15:06 PM",
        True,
    ]
    check(
        tmp_path,
        "time",
        [(spelling, MOMENT) for spelling in same]
        + [(spelling, MOMENT + 123456) for spelling in fractions]
        + [(spelling, "bad_time") for spelling in [*bad, "2026-03-04 15:06:07 IST", "2026-03-04 15:06:07 CST"]]
        + [
            (None, "missing_time"),
            ("", "missing_time"),
            ("03/04/2026", "ambiguous_date"),
            ("2199-01-01", "future"),
        ],
    )


def test_a_time_without_a_zone_is_in_the_sources_zone(tmp_path):
    expected = dict.fromkeys(["2026-03-04 16:06:07", "4.3.2026 16:06:07", "2026-03-04T15:06:07Z", EPOCH], MOMENT)
    expected |= {"2026-07-04 17:06:07": parse_time("2026-07-04T15:06:07Z"), "2026-03-04 15:06:07 UTC": MOMENT}
    check(tmp_path, "time", expected, timezone="Europe/Berlin")


def test_the_order_of_day_and_month_is_proven_or_given(tmp_path):
    later = MOMENT + 21 * DAY
    check(tmp_path, "time", {"04/03/2026 15:06:07": MOMENT, "25/03/2026 15:06:07": later})
    check(tmp_path, "time", {"3/4/2026 3:06:07 PM": MOMENT, "3/25/26 15:06:07": later})
    check(tmp_path, "time", dict.fromkeys(["25/03/2026", "03/25/2026", "03/04/2026"], "ambiguous_date"))
    check(tmp_path, "time", {"03/04/2026 15:06:07": MOMENT}, time_format="%m/%d/%Y %H:%M:%S")
    check(tmp_path, "time", {"2026-04-03 15:06:07": MOMENT}, time_format="%Y-%d-%m %H:%M:%S")


def test_a_spreadsheets_day_numbers(tmp_path):
    check(tmp_path, "time", {"46085,6709143518": MOMENT}, time_format="spreadsheet", timezone="Europe/Berlin")


def test_an_accent_is_the_same_however_it_is_composed(tmp_path):
    check(tmp_path, "id", {"Zu\u0308rich": "Zürich", "cafe\u0301": "café"})


def test_ids(tmp_path):
    long = 123456789012345678901234567890
    check(
        tmp_path,
        "id",
        [(spelling, "17") for spelling in (17, 17.0, "17", "17.0", " 17\t", "17\u00a0")]
        + [(text, text) for text in ("017", "17.5", "1.2.0", "NA", "null", "ü", "[::1]", "{A-1}", "1e5")]
        + [
            (long, str(long)),
            (2**53 + 1, str(2**53 + 1)),
            (1.2345678901234567e22, "rounded_id"),
            ("1.23457E+15", "rounded_id"),
        ]
        + [
            (float(2**53 + 2), "rounded_id"),
            (None, "missing_id"),
            (" ", "missing_id"),
            ({"a": 1}, "bad_value"),
        ],
    )


def test_verdicts(tmp_path):
    spellings = {
        Verdict.TRUE: [True, 1, "1", 1.0, "1.0", "TRUE", "True", "yes", " Y ", "WAHR"],
        Verdict.FALSE: [False, 0, 0.0, "0", "false", "No"],
        Verdict.IGNORE: ["ignore", "IGNORE"],
        Verdict.UNKNOWN: ["unknown", "Unknown", None, "", "N/A", float("nan")],
        "bad_incident": ["fraud", 2, -1, []],
    }
    expected = [(spelling, verdict) for verdict, group in spellings.items() for spelling in group]
    check(tmp_path, "incident", expected, kind="confirmations", column="verdict")


def test_a_misspelt_verdict_field_makes_no_verdict(tmp_path):
    events, rejects = read(tmp_path, [{"id": 1, "time": EPOCH, "incidnet": True}], "confirmations")
    assert (events, rejects) == ([], [(1, "missing_incident:incident")])


def test_numbers(tmp_path):
    check(
        tmp_path,
        "score",
        [(spelling, 0.625) for spelling in (0.625, "0,625", "6.25e-1", " .625", "62.5%")]
        + [(spelling, 1234.5) for spelling in ("1,234.5", "1.234,5", "1 234,5", "$1,234.50")]
        + [
            (float("nan"), None),
            ("", None),
            ("1,234", "ambiguous_number"),
            ("inf", "bad_value"),
            ("high", "bad_value"),
        ],
    )
    check(tmp_path, "amount", {"1,234": Decimal("1.234"), "1.234": 1234}, decimal=",")
    check(tmp_path, "amount", {"1,234": 1234, "1.234": Decimal("1.234"), 1e30: "bad_value"}, decimal=".")
    check(tmp_path, "weight", [(2.5, 2.5), (0, "bad_value"), (-1, "bad_value"), (1e7, "bad_value")])


def test_ends(tmp_path):
    start = parse_time("2026-01-01")
    expected = {
        "2026-01-01T01:00:00Z": start + HOUR,
        "": None,
        "2025-12-31": "ends_before_start",
        "2028-01-01": "too_long",
        # Placeholders for "not ended yet".
        "0001-01-01T00:00:00Z": start + DAY,
        "9999-12-31": start + DAY,
        "Ongoing": start + DAY,
        0: "bad_time",
        3600: "bad_time",
        20260101103000: "bad_time",
    }
    check(tmp_path, "end", expected)


@pytest.mark.parametrize("kind", ["decisions", "confirmations"])
def test_a_bad_record_costs_only_itself(tmp_path, kind):
    good = b'{"id": "%s", "time": 1767225600, "alert": true, "incident": true, "note": "%s"}\n'
    deep = b'{"a":' * 50_000 + b"1" + b"}" * 50_000 + b"\n"
    lines = [
        good % (b"a", b""),
        b'{"id": "cut\n',
        b"\n",
        b"[1]\n",
        b"null\n",
        good % (b"\xff", b""),
        good % (b"b", b"\xff"),
    ]
    events, rejects = read(tmp_path, b"".join([*lines, good % (b"c", b"x" * 2**20), deep, good % (b"d", b"")]), kind)
    assert [event["id"] for event in events] == ["a", "b", "d"]
    assert [(line, problem.partition(":")[0]) for line, problem in rejects] == [
        *((line, "bad_json") for line in (2, 4, 5)),
        (6, "bad_encoding"),
        (8, "too_large"),
        (9, "too_deep"),
    ]


def test_a_value_that_overflows_costs_only_its_record(tmp_path):
    lengths = ["1h", "2000000000 days", "PT1H", "9999999 months", 3600]
    records = [{"id": 1, "time": EPOCH, "alert": True, "for": length} for length in lengths]
    events, rejects = read(tmp_path, records, fields={"duration": "for"})
    assert [event["end"] - event["time"] for event in events] == [HOUR] * 3
    assert rejects == [(2, "bad_value"), (4, "bad_value")]


def test_half_an_emoji_in_another_field_does_no_harm(tmp_path):
    assert read(tmp_path, [{"id": 1, "time": EPOCH, "alert": True, "note": "cut \ud83d"}])[1] == []


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["score,rules", '1.125,"3,7"', "1.500,"], [1.125, 1.5]),
        (["score;rules", "1.125;", "0.5;"], [1.125, 0.5]),
        (["score;rules", "1.125;", "0,5;"], [1125, 0.5]),
        (["score;rules", "1.125;0,5", "2;"], [2]),
    ],
)
def test_only_mapped_numbers_prove_the_decimal_mark(tmp_path, rows, expected):
    delimiter = rows[0][5]
    starts = [delimiter.join(cells) for cells in [("id", "time", "alert", ""), *[("1", "2026-01-01", "1", "")] * 2]]
    events, rejects = read(tmp_path, "".join(f"{start}{row}\n" for start, row in zip(starts, rows, strict=True)))
    assert [event["score"] for event in events] == expected
    assert rejects == [(2, "ambiguous_number:score")] * (2 - len(expected))


def test_the_proof_of_the_decimal_mark_may_come_late(tmp_path):
    amounts = ["1.250"] * 20_001 + ["12,50"]
    events, _ = read(tmp_path, "id\ttime\talert\tamount\n" + "".join(f"1\t{EPOCH}\t1\t{n}\n" for n in amounts))
    assert (events[0]["amount"], events[-1]["amount"]) == (1250, 12.5)


def test_a_decimal_comma_that_comes_after_a_point_was_assumed_stops_the_reading(tmp_path, monkeypatch):
    monkeypatch.setattr("monitor.sources.text_file.CSV_PIECE_BYTES", 40)

    def amounts(*texts, **source):
        content = "id\ttime\talert\tamount\n" + "".join(f"1\t{EPOCH}\t1\t{text}\n" for text in texts)
        return [event["amount"] for event in read(tmp_path, content, **source)[0]]

    with pytest.raises(UserError, match="decimal commas, but an earlier number"):
        amounts("1.250", "7", "7", "7", "12,50")
    assert amounts("1.250", "7", "7", "7", "12,50", decimal=",") == [1250, 7, 7, 7, 12.5]
    assert amounts("7", "7", "7", "12,50", "1.250") == [7, 7, 7, 12.5, 1250]
    assert amounts("1.250", "7", "7", "7", "12.50") == [1.25, 7, 7, 7, 12.5]


def test_no_detectors_name_is_taken_for_the_default(tmp_path):
    names = ["[prod] CPU", "Überlast", "{a} b", "disk ", "2.5", "1e+3x", "", None, {"a": 1}]
    read_as = ["[prod] CPU", "Überlast", "{a} b", "disk", "2.5", "1e+3x", "default", "default", "bad_value"]
    assert values_of(tmp_path, "detector", names) == read_as
