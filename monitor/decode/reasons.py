"""Why a record is rejected, and what to do about it. docs/inputs.md lists the reasons from here."""

from typing import NamedTuple

import pyarrow as pa

from monitor.sources.nesting import MAX_DEPTH

# Of a detector, or of a segment's values together. Every series repeats them as labels.
MAX_NAME_LENGTH = 500

_TRANSLATE = "or translate the values with `map`."
_STILL_COUNTED = "The record is in no segment, but still counts for its detector and the fleet."
ADVICE = {
    "ambiguous_date": "Day and month could be either way round. Set `time_format`, such as '%d/%m/%Y %H:%M'.",
    "ambiguous_number": "It could be about one, or over a thousand. Set `decimal: ','` or `decimal: '.'`.",
    "bad_alert": f"Write true or false, {_TRANSLATE}",
    "bad_avro": "It is not Avro with a schema id that the registry knows.",
    "bad_encoding": "The text is not UTF-8. Save it as UTF-8, or set the file's `encoding`, such as cp1252.",
    "bad_incident": f"Write true, false, ignore or unknown, {_TRANSLATE}",
    "bad_json": "A record must be one JSON object.",
    "bad_time": "Write ISO 8601 or an epoch number, from 1980 on, or set `time_format` (`spreadsheet` for 46085.5).",
    "bad_value": "The value is of the wrong kind or out of range. If the field means something else, map it to null.",
    "ends_before_start": "The end lies before the start. Check the fields and their time zones.",
    "extra_cells": "The row has more cells than the header. Quote any cell that holds the delimiter.",
    "future": "It is dated more than a day ahead. Check the producer's clock. For a planned event, map `time`.",
    "missing_alert": "Map `alert`, use `{value: true}` if every record is an alert, or map `score`.",
    "missing_array": "The record has nothing at the path that `explode` names.",
    "missing_entity": "Joining by entity needs one. Name its field in `fields`.",
    "missing_id": "Joining by id needs one. Name its field in `fields`.",
    "missing_incident": "Map `incident`, or use `{value: true}` if every record is an incident.",
    "missing_threshold": "It has a score but no `alert`. Give this detector an entry in `thresholds`.",
    "missing_time": "The record has no time. Name its field in `fields`.",
    "name_too_long": f"A detector's name can be {MAX_NAME_LENGTH} characters at most. Check what `detector` maps.",
    "rounded_id": "A spreadsheet or a float has cut the id's digits. Export it as text.",
    "segment_too_long": f"A segment's values can be {MAX_NAME_LENGTH} characters in all. {_STILL_COUNTED}",
    "stray_quote": "A quote opens and never closes.",
    "too_deep": f"A record can have {MAX_DEPTH} levels of arrays and objects at most.",
    "too_large": "A record can be 1 MiB at most.",
    "too_long": "An event can last 366 days at most.",
    "too_many_detectors": "The fleet's figures lack it too. Check that `detector` is no id, or raise `max_detectors`.",
    "too_many_segments": f"Check that no field in `segments` is an id, or raise `max_segments`. {_STILL_COUNTED}",
    "too_old": "Its counts are frozen. Raise `retention` to take events this old.",
    "truncated": "The sender left records out of this message. In Alertmanager, set `max_alerts: 0`.",
}


class Reject(NamedTuple):
    source: str
    place: str
    reason: str
    field: str | None
    value: str | None
    record: str | None

    def __str__(self) -> str:
        value = f" ({self.field} is {self.value!r})" if self.value else ""
        return f"{self.place}: {self.reason}{value}. {ADVICE[self.reason]}"


def first_reject(source: str, place: str, rejects: pa.Table) -> Reject | None:
    """Of a batch's rejects, as the decoder gives them."""
    for reject in rejects.sort_by("position")[:1].to_pylist():
        reason, _, field = reject["problem"].partition(":")
        return Reject(source, f"{place}:{reject['position']}", reason, field, reject["value"], reject["record"])
    return None
