"""Two real detectors of the Numenta Anomaly Benchmark."""

from monitor.config.load import load
from monitor.engine import replay, views
from monitor.queries.comparison import Compare
from monitor.queries.tuning import Tune
from monitor.times import now
from tests.support.inputs import matrix, write_inputs
from tests.test_nab import nab  # noqa: F401


def test_tune_and_compare(nab, tmp_path):  # noqa: F811
    scores = "time,entity,detector,score\n" + "".join(
        f"{row['timestamp']},{row['entity']},{name},{row[name]}\n" for row in nab.rows for name in ("numenta", "knncad")
    )
    settings = load(write_inputs(tmp_path, nab.settings, decisions=scores, confirmations=nab.incidents))
    with replay.ledger_of_files(settings, None, lambda *_: None, []) as ledger:
        view = views.of_files(ledger, settings, now())
        tuned = Tune(detector="numenta", cost_fp=1, cost_fn=10, final=True).answer(view)
        compared = Compare(champion="numenta", challenger="knncad").answer(view)

    # The benchmark's authors tuned the published threshold on all series, at about these costs.
    assert abs(tuned["threshold"] - tuned["current"]["threshold"]) < 0.01
    assert tuned["calibration"]["incidents"] + tuned["test"]["incidents"] == 116
    assert matrix(compared["champion"]) == (240, 153, 33_255, 299_194)
    assert (compared["champion"]["detected"], compared["challenger"]["detected"]) == (96, 91)
    assert (compared["recall"]["direction"], compared["precision"]["direction"]) == (0, -1)
