"""`tune` and `compare` as a user runs them: on files, on a running daemon and on its stored state."""

import pytest

from tests.support.inputs import T0, matrix, monitor, report, write_inputs, write_settings
from tests.support.servers import daemon, eventually
from tests.tuning.asking import CLOCK, SPLIT, answer_of, joined, scored

EVENTS = dict(zip(("decisions", "confirmations"), scored(1, 600, [("old", 1), ("new", 3)]), strict=True))
TUNE = ["--detector", "new", "--cost-fp", 1, "--cost-fn", 2, "--split", SPLIT, "--final"]


@pytest.mark.parametrize("by", ["id", "entity"])
def test_a_daemon_and_its_state_answer_as_files_do(tmp_path, by):
    write_inputs(tmp_path, joined(by), **EVENTS)
    sources = {kind: [{"http": f"/{kind}"}] for kind in EVENTS}
    config = write_settings(tmp_path, joined(by) | sources | {"clock": "events", "listen": "127.0.0.1:0"})
    files = [part for kind in EVENTS for part in (f"--{kind}", tmp_path / kind)]
    questions = [["tune", config, *TUNE], ["compare", config, "old", "new"]]
    expected = [answer_of(*question, *files) for question in questions]
    assert (expected[0]["gain"]["verdict"], expected[1]["verdict"]) == ("better", "better")

    with daemon(config) as running:
        for kind, events in EVENTS.items():
            running.http.post(f"/{kind}", json=events).raise_for_status()

        def check():
            assert running.http.get("/api/compare?champion=old&challenger=new").json() == expected[1]

        eventually(check)
        assert [answer_of(*question) for question in questions] == expected
        assert "can go together without losing one: old." in monitor("compare", config).out
        assert running.http.get("/api/curve", params={"detector": "new", "window": "7d"}).json()["points"]
        assert running.http.get("/api/tune", params={"min_recall": 2}).status_code == 400
        assert "(found: new, old)." in monitor("compare", config, "old", "nwe").err
        running.stop()
    assert answer_of(*questions[0]) == expected[0]


def test_the_printed_setting_gives_the_printed_counts(tmp_path):
    decisions = [
        {"id": d["id"], "time": d["time"], "score": d["score"] / 3e7}
        for d in EVENTS["decisions"]
        if d["detector"] == "new"
    ]
    events = EVENTS | {"decisions": decisions}
    config = write_inputs(tmp_path, joined() | {"thresholds": {"default": 0}}, **events)
    options = ["tune", config, "--max-alerts-per-day", 10, "--final", "--as-of", CLOCK]
    answer, text = answer_of(*options), monitor(*options).out

    write_inputs(tmp_path, joined(), **events)
    config.write_text(config.read_text() + text.splitlines()[1].removeprefix("Proposed: "))
    [row] = report(config, "--as-of", CLOCK)["detectors"]
    assert matrix(row) == tuple(map(sum, zip(matrix(answer["calibration"]), matrix(answer["test"]), strict=True)))
    assert f"({answer['test']['detected']} of {answer['test']['incidents']} incidents;" in text
    assert answer["split"].startswith("2026-01-1")
    assert "The proposed threshold has higher precision than the current one" in text


def test_records_without_times_are_split_by_id(tmp_path):
    timeless = {kind: {"fields": {"time": None}} for kind in EVENTS}
    events = {
        kind: [{k: v for k, v in e.items() if k not in ("time", "start")} for e in EVENTS[kind]] for kind in EVENTS
    }
    config = write_inputs(tmp_path, joined() | timeless, **events)
    options = ["tune", config, "--detector", "new", "--min-precision", 0.5, "--prevalence", 0.05, "--final"]
    answer = answer_of(*options)
    sizes = [sum(matrix(answer[part])) for part in ("calibration", "test")]
    assert (sum(sizes), round(sizes[0] / 600, 1), answer["test"]["alerts_per_day"]) == (600, 0.7, None)
    assert "at prevalence 0.05" in monitor(*options).out
    assert monitor("compare", config, "old", "new").out.endswith("higher recall and higher precision than old.\n")


def test_names_stay_text(tmp_path):
    name = "new'); -- \u202e."
    decisions = [d | {"detector": name} if d["detector"] == "new" else d for d in EVENTS["decisions"]]
    config = write_inputs(tmp_path, joined(), **EVENTS | {"decisions": decisions})
    for command in (["tune", config, "--detector", name, "--min-recall", 0.8], ["compare", config, "old", name]):
        text = monitor(*command).out
        assert "new'); -- \\u202e" in text
        assert "\u202e" not in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tune"], "Say what to aim for"),
        (["tune", "--cost-fp", 1], "Give both"),
        (["tune", "--min-recall", 90], "--min-recall 90.0: Input should be less than 1. Write a share"),
        (["tune", "--max-alerts-per-day", "nan"], "finite"),
        (["tune", "--min-recall", 0.9], "Name a detector (found: new, old)."),
        (["tune", "--min-recall", 0.9, "--detector", "new", "--split", T0 - 1], "leaves one side empty"),
        (["compare", "old"], "Name a second detector"),
        (["compare", "old", "old"], "Name two different ones"),
    ],
)
def test_mistakes(tmp_path, arguments, message):
    outcome = monitor(arguments[0], write_inputs(tmp_path, joined(), **EVENTS), *arguments[1:])
    assert outcome.code == 2
    assert message in outcome.err
