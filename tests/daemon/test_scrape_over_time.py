"""What enters and leaves the scrape, and how exports that are edited change it."""

from tests.support.inputs import BY_ENTITY, BY_ID, DAY, HOUR, T0, items, json_lines, write_inputs
from tests.support.servers import Scrape, daemon

REPLAY = {"listen": "127.0.0.1:0", "clock": "events"}
PAGES = [{"entity": "db", "time": T0 + after, "alert": True} for after in (0, DAY)]


def test_counters_are_born_at_zero(tmp_path):
    with daemon(write_inputs(tmp_path, BY_ID | REPLAY, decisions=[], confirmations=[])) as running:
        assert (
            running.until_ready().value("detector_monitor_rejected_total", source="decisions", reason="bad_json") == 0
        )
        (tmp_path / "decisions").write_text('{"id": }\n')
        running.until(lambda s: s.value("detector_monitor_rejected_total", source="decisions", reason="bad_json"), 1)


def test_a_retired_detector_leaves_and_its_successor_is_alone_again(tmp_path):
    def pages(detector, *days):
        return [{"entity": "db", "time": T0 + day * DAY, "alert": True, "detector": detector} for day in days]

    incidents = [{"entity": "db", "time": T0 + 31 * DAY, "incident": True}]
    config = write_inputs(tmp_path, BY_ENTITY | REPLAY, decisions=pages("v1", 0) + pages("v2", 29), confirmations=[])
    with daemon(config) as running:
        assert running.until_ready().matrix(detector="v2") == (0, 0, None, None)

        (tmp_path / "confirmations").write_text(json_lines(incidents))
        with (tmp_path / "decisions").open("a") as file:
            file.write(json_lines(pages("v2", 31, 32)))
        scrape = running.until(Scrape.matrix, (1, 1, 0, None))
    assert 'detector="v1"' not in scrape.text


def test_ids_in_a_label_cannot_swell_the_scrape(tmp_path):
    decisions = [decision | {"user": decision["id"]} for decision in items(fp=300)[0]]
    decisions += [*items(fp=5, time=T0 + 1, user="busy")[0], decisions[0] | {"time": T0 + DAY}]
    settings = BY_ID | REPLAY | {"segments": ["user"], "max_series": 1000}
    with daemon(write_inputs(tmp_path, settings, decisions=decisions, confirmations=[])) as running:
        scrape = running.until_ready()
    shown = scrape.all("detector_segment_pending_decisions")
    assert len([s for s in scrape.samples if not s.name.startswith(("detector_monitor_", "process_"))]) <= 1000
    assert len(shown) + scrape.value("detector_monitor_omitted_subjects") == 301
    assert (scrape.matrix(), shown[0].labels["segment_user"]) == ((0, 305, 0, 0), "busy")


def test_an_export_edited_in_a_column_that_is_not_mapped_has_the_same_incidents(tmp_path):
    export = "entity,start,incident,age\ndb,2026-01-01,true,{0}\nweb,2026-01-01,true,{0}\n"
    with daemon(write_inputs(tmp_path, BY_ENTITY | REPLAY, decisions=PAGES, confirmations=export.format(1))) as running:
        assert running.until_ready().matrix() == (1, 0, 1, None)
        (tmp_path / "confirmations").write_text(export.format(2) + "lb,2026-01-01,true,1\n")
        running.until(lambda scrape: scrape.value("detector_monitor_records_total", source="confirmations"), 5)
        running.until(Scrape.matrix, (1, 0, 2, None))


def test_an_edited_row_without_an_id_is_the_same_incident(tmp_path):
    export = "entity,start,end,incident\ndb,2025-12-31 23:00,{},true\n"
    before, after = export.format("2025-12-31 23:30"), export.format("2026-01-01 00:30")
    with daemon(write_inputs(tmp_path, BY_ENTITY | REPLAY, decisions=PAGES, confirmations=before)) as running:
        assert running.until_ready().matrix() == (0, 1, 1, None)
        (tmp_path / "confirmations").write_text(after)
        running.until(Scrape.matrix, (1, 0, 0, None))


def test_a_fresh_export_without_times_overrules_the_one_before(tmp_path):
    export = "id,entity,start,incident\nA,db,{},{}\n"
    config = write_inputs(tmp_path, BY_ENTITY | REPLAY, decisions=PAGES, confirmations=export.format(T0 + HOUR, "true"))
    with daemon(config) as running:
        assert running.until_ready().matrix() == (0, 1, 1, None)
        for verdict, expected in (("true", (1, 0, 0, None)), ("false", (0, 1, 0, None))):
            (tmp_path / "fresh").write_text(export.format(T0, verdict))
            (tmp_path / "fresh").rename(tmp_path / "confirmations")
            running.until(Scrape.matrix, expected)

    # Under a new name it is read from its start, and its next export must still overrule all before it.
    config.write_text(config.read_text().replace("file: confirmations", "file: confirmations\n  name: renamed"))
    with daemon(config) as running:
        assert running.until_ready().matrix() == (0, 1, 0, None)
        (tmp_path / "fresh").write_text(export.format(T0, "true"))
        (tmp_path / "fresh").rename(tmp_path / "confirmations")
        running.until(Scrape.matrix, (1, 0, 0, None), 15)
