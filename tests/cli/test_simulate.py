import json

import pytest

from tests.support.inputs import matrix, monitor, report


def simulate(folder, options):
    outcome = monitor("simulate", folder, "--start", "2026-01-01", *options.split())
    assert outcome.code == 0, outcome.err
    return folder / "monitor.yaml"


@pytest.mark.parametrize("by", ["id", "entity"])
def test_report_recovers_the_truth(tmp_path, by):
    result = report(simulate(tmp_path, f"--by {by} --length 5d --duplicates 0.2 --delay 9h"))
    truth = json.loads((tmp_path / "truth.json").read_text())
    assert (result["as_of"], matrix(result["detectors"][0])) == (truth["as_of"], matrix(truth))


def test_an_alerts_only_stream_has_the_same_alerts(tmp_path):
    [row] = report(simulate(tmp_path, "--population alerts --length 3d"))["detectors"]
    assert matrix(row) == (*matrix(json.loads((tmp_path / "truth.json").read_text()))[:3], None)


def test_a_seed_gives_the_same_stream_and_another_seed_another(tmp_path):
    folders = [simulate(tmp_path / name, f"--length 1d --seed {name[0]}").parent for name in ("1a", "1b", "2")]
    first, again, other = ((folder / "decisions.jsonl").read_bytes() for folder in folders)
    assert first == again != other


def test_a_shift_and_a_degradation_come_when_asked(tmp_path):
    config = simulate(
        tmp_path, "--length 4d --per-day 30000 --no-seasons --no-bursts --shift 1d 0.3 --degrade 2d 0.5 0.2"
    )
    for day, expected in ((3, (0.1, 0.8, 0.1)), (4, (0.3, 0.8, 0.1)), (5, (0.3, 0.5, 0.2))):
        [row] = report(config, "--window", "1d", "--as-of", f"2026-01-0{day}")["detectors"]
        found = [row[name]["value"] for name in ("prevalence", "recall", "false_positive_rate")]
        assert found == pytest.approx(expected, abs=0.02)


def test_it_overwrites_nothing_unasked(tmp_path):
    (tmp_path / "monitor.yaml").write_text("mine")
    assert "exists" in monitor("simulate", tmp_path).err
    assert (tmp_path / "monitor.yaml").read_text() == "mine"
