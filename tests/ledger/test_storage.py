"""Retention, identity without ids, and what the stored format refuses."""

import duckdb
import pytest

from monitor.errors import UserError
from monitor.stats.tally import FLEET
from tests.support.feeding import Feeder
from tests.support.inputs import BY_ENTITY, BY_ID, DAY, HOUR, T0, items

SHORT = {"windows": ["30d"], "retention": "1d"}


def fleet(feeder, clock=T0 + 9 * DAY):
    figures = feeder.snapshot(clock).windows["all"].figures[FLEET]
    return figures.tp, figures.fp, figures.incidents, figures.detected


def test_old_counts_are_frozen_and_kept_and_their_events_are_refused(tmp_path):
    feeder = Feeder(tmp_path, BY_ID | SHORT)
    decisions, confirmations = items(tp=2, fp=1)
    feeder.add("decisions", decisions)
    feeder.add("confirmations", confirmations)
    feeder.settle(T0 + 3 * DAY)
    feeder.restart()
    assert feeder.stored("decisions") == feeder.stored("confirmations") == 0

    cutoff = T0 + 2 * DAY - HOUR
    feeder.add("decisions", [*decisions, *items(fp=1, time=cutoff - 1)[0], *items(fp=1, time=cutoff)[0]])
    feeder.add("confirmations", [confirmations[0] | {"incident": False}])
    assert fleet(feeder) == (2, 2, 2, 2)
    assert feeder.ledger.reject_totals() == {("/confirmations", "too_old"): 1, ("/decisions", "too_old"): 4}


def test_an_alert_outlives_retention_while_its_incident_can_still_change(tmp_path):
    feeder = Feeder(tmp_path, BY_ID | SHORT)
    feeder.add("decisions", items(fp=1)[0])
    feeder.add("confirmations", [{"id": f"{T0}-0", "time": T0 + 20 * HOUR, "incident": True}])
    feeder.settle(T0 + 30 * HOUR)
    assert fleet(feeder) == (0, 1, 1, 1)
    feeder.add("confirmations", [{"id": f"{T0}-0", "time": T0 + 30 * HOUR, "incident": False}])
    assert fleet(feeder) == (0, 1, 0, 0)


def test_an_incident_moved_into_the_frozen_past_leaves_the_present(tmp_path):
    feeder = Feeder(tmp_path, BY_ENTITY | SHORT)
    incident = {"id": "a", "entity": "db", "time": T0 + 3 * DAY, "incident": True}
    feeder.add("confirmations", [incident])
    feeder.settle(T0 + 3 * DAY)
    feeder.add(
        "confirmations",
        [incident | {"time": T0 + 3 * DAY + 1, "start": T0}, incident | {"id": "b", "start": T0}],
    )
    assert fleet(feeder) == (0, 0, 0, 0)
    assert feeder.ledger.reject_totals() == {("/confirmations", "too_old"): 1}


def test_equal_lines_are_separate_events_and_a_fresh_export_adds_only_the_new_ones(tmp_path):
    feeder = Feeder(tmp_path, BY_ENTITY)
    page, incident = (
        {"entity": "db", "time": T0, "alert": True},
        {"entity": "db", "time": T0, "incident": True},
    )
    for origin, count, expected in ((1, 1, 1), (1, 1, 2), (2, 1, 2), (3, 3, 3)):
        feeder.add("decisions", [page] * count, origin)
        feeder.add("confirmations", [incident] * count, origin)
        assert fleet(feeder) == (expected, 0, expected, expected)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"join": BY_ID["join"] | {"horizon": "2h"}}, "join.horizon"),
        ({"population": "alerts"}, "population"),
        ({"segments": ["region"]}, "segments"),
        ({"groups": {"all": ["*"]}}, "groups"),
        ({"step": "10s"}, "step` or shortest of `windows"),
    ],
)
def test_counts_of_two_definitions_are_never_mixed(tmp_path, change, named):
    Feeder(tmp_path, BY_ID).ledger.close()
    with pytest.raises(UserError, match=f"another `{named}`"):
        Feeder(tmp_path, BY_ID | change)


def test_windows_and_the_meaning_of_silence_may_change(tmp_path):
    feeder = Feeder(tmp_path, BY_ID)
    feeder.add("decisions", items(fp=3)[0])
    feeder.ledger.close()
    changed = Feeder(tmp_path, BY_ID | {"join": BY_ID["join"] | {"unconfirmed": "unknown"}, "windows": ["90m"]})
    figures = changed.snapshot(T0 + 2 * HOUR).windows["90m"].figures[FLEET]
    assert (figures.fp, figures.unlabelled) == (0, 3)


def tamper(feeder, script):
    feeder.ledger.close()
    with duckdb.connect(feeder.settings.state / "ledger.duckdb") as database:
        database.execute(script)


def test_a_later_format_is_refused(tmp_path):
    tamper(Feeder(tmp_path, BY_ID), "UPDATE meta SET value = '999' WHERE name = 'format'")
    with pytest.raises(UserError, match="later release"):
        Feeder(tmp_path, BY_ID)


def test_keys_are_made_anew_if_duckdb_changes_its_hash(tmp_path):
    feeder, (decisions, confirmations) = Feeder(tmp_path, BY_ID), items(tp=3)
    feeder.add("decisions", decisions)
    feeder.ledger.count()
    tamper(feeder, "UPDATE decisions SET key = 1; UPDATE meta SET value = '[1, 2]' WHERE name = 'canary'")
    reopened = Feeder(tmp_path, BY_ID)
    reopened.add("confirmations", confirmations)
    assert fleet(reopened) == (3, 0, 3, 3)
