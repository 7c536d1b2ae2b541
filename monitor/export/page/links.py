"""Where the page's links lead: to the daemon's other views, or to other places in one file."""

import json
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from monitor.engine.snapshot import Snapshot
from monitor.stats.tally import Subject


def naming(snapshot: Snapshot, subject: Subject) -> dict[str, str]:
    """The parameters by which a question names the subject."""
    if subject.scope == "combined":
        return {}
    segment = {"segment": json.dumps(snapshot.segment(subject))} if subject.segment is not None else {}
    return {subject.scope: subject.name} | segment


@dataclass(frozen=True)
class Links:
    snapshot: Snapshot
    window: str
    # In a file, the subjects that it holds in full, each with the outcomes that it lists. None in the daemon.
    held: dict[Subject, list[str]] | None = None
    _numbers: dict[Subject, int] = field(default_factory=dict)

    def anchor(self, subject: Subject, outcome: str = "") -> str:
        return f"s{self._numbers.setdefault(subject, len(self._numbers))}{outcome}"

    def to(self, subject: Subject | None, outcome: str = "", **more: str) -> str | None:
        """None where a file does not hold it. No subject is the overview."""
        if self.held is not None:
            is_held = subject in self.held and (not outcome or outcome in self.held[subject])
            return f"#{self.anchor(subject, outcome)}" if subject and is_held else None
        names = (naming(self.snapshot, subject) or {"scope": "combined"}) if subject else {}
        query = urlencode(names | {"window": self.window} | ({"outcome": outcome} if outcome else {}) | more)
        return f"?{query}{'#events' * bool(outcome)}"

    def why(self, subject: Subject, kind: str, event: dict[str, Any]) -> str | None:
        by_id = self.snapshot.settings.join.by == "id" or (kind == "incidents" and event["id"])
        which = {"id": event["id"]} if by_id else {"entity": event["entity"], "at": event["time"]}
        return None if self.held is not None else f"{self.to(subject, **which)}#why"
