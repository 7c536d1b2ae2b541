"""One window of a snapshot as JSON or CSV."""

import csv
import io
import json
from collections import Counter
from dataclasses import asdict, fields
from typing import Any

from monitor.engine.snapshot import Snapshot
from monitor.export.catalog import RATIOS
from monitor.stats.delays import Delay
from monitor.stats.figures import SlotCounts
from monitor.stats.intervals import Ratio
from monitor.stats.tally import FLEET, Subject
from monitor.times import format_time

# The parts of each figure that may be undefined, so that the CSV's columns never depend on the data.
_PARTS = {
    **dict.fromkeys(RATIOS, Ratio),
    "slots": SlotCounts,
    "time_to_detect": Delay,
    "time_to_confirm": Delay,
}


def _row(snapshot: Snapshot, window: str, subject: Subject) -> dict[str, Any]:
    pending = snapshot.pending[subject]
    return {
        **asdict(snapshot.windows[window].figures[subject]),
        "pending": pending.decisions,
        "pending_alerts": pending.alerts,
        "pending_confirmed": {"alerts": pending.confirmed_alerts, "others": pending.confirmed_misses},
    }


def as_json(snapshot: Snapshot, window: str, as_of: int) -> str:
    rows: dict[str, list[dict[str, Any]]] = {"detectors": [], "segments": [], "groups": []}
    for subject in snapshot.windows[window].figures:
        if subject.segment is not None:
            names = {"detector": subject.name, "segment": snapshot.segment(subject)}
            rows["segments"].append(names | _row(snapshot, window, subject))
        elif subject != FLEET:
            rows[f"{subject.scope}s"].append({subject.scope: subject.name} | _row(snapshot, window, subject))
    rejected: Counter[str] = Counter()
    for (_, reason), count in snapshot.reject_totals.items():
        rejected[reason] += count
    document = {
        "as_of": format_time(as_of),
        "window": {
            "name": window,
            "start": format_time(snapshot.windows[window].start),
            "end": format_time(snapshot.edge),
        },
        **rows,
        "combined": {"detector": "combined"} | _row(snapshot, window, FLEET),
        "late": snapshot.extent.late,
        "conflicts": snapshot.extent.conflicts,
        "rejected": rejected,
        "rejects": [reject._asdict() for reject in snapshot.rejects],
    }
    return json.dumps(document, indent=2, allow_nan=False) + "\n"


def as_csv(snapshot: Snapshot, window: str) -> str:
    rows = []
    for subject in snapshot.windows[window].figures:
        segment = snapshot.segment(subject)
        row: dict[str, Any] = {
            "scope": "segment" if segment else subject.scope,
            "detector": _inert(subject.name or "combined"),
            **{f"segment_{name}": _inert(segment.get(name, "")) for name in snapshot.settings.segments},
        }
        for name, figure in _row(snapshot, window, subject).items():
            if name in _PARTS and figure is None:
                figure = dict.fromkeys(part.name for part in fields(_PARTS[name]))
            parts = figure if isinstance(figure, dict) else {"value": figure}
            row |= {name if part == "value" else f"{name}_{part}": value for part, value in parts.items()}
        rows.append(row)
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _inert(text: str) -> str:
    """Keeps a spreadsheet from running users' text as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
