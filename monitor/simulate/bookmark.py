"""How far a live stream has been written, so that a restart goes on with the same stream."""

import json
from dataclasses import asdict, replace
from pathlib import Path

from monitor.errors import UserError
from monitor.simulate.scenario import Scenario


class Bookmark:
    def __init__(self, folder: Path, scenario: Scenario) -> None:
        """Takes the start of the folder's earlier run. Raises UserError if that was another stream."""
        self._path = folder / "bookmark.json"
        self.scenario, self.written = scenario, scenario.start
        self.is_resumed = self._path.exists()
        if self.is_resumed:
            stored = json.loads(self._path.read_text())
            self.scenario, self.written = replace(scenario, start=stored["scenario"]["start"]), stored["written"]
            # Other options would give the same ids to other events.
            if stored != json.loads(self._as_json()):
                raise UserError(
                    f"{self._path} is of a stream with other options. "
                    "Give those, or begin afresh with a new folder, new topics and a new state for the daemon."
                )

    def move(self, written: int) -> None:
        self.written = written
        draft = self._path.with_suffix(".new")
        draft.write_text(self._as_json())
        draft.replace(self._path)

    def _as_json(self) -> str:
        return json.dumps({"scenario": asdict(self.scenario), "written": self.written})
