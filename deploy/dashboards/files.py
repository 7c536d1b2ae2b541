"""The dashboards as the JSON files that are committed."""

import json
from pathlib import Path
from typing import Any

from grafana_foundation_sdk.builders.dashboard import Dashboard
from grafana_foundation_sdk.cog.encoder import JSONEncoder

from deploy.dashboards import detector, overview, pipeline, runbook

FOLDER = Path(__file__).parents[1] / "grafana"
_VIEWS = {"overview": overview, "detector": detector, "pipeline": pipeline, "runbook": runbook}


def generated() -> dict[str, str]:
    return {f"{name}.json": _as_json(view.dashboard()) for name, view in _VIEWS.items()}


def _as_json(dashboard: Dashboard) -> str:
    plain = json.loads(json.dumps(dashboard.build(), cls=JSONEncoder), object_hook=_in_sight)
    return json.dumps(plain, indent=1, sort_keys=True) + "\n"


def _in_sight(part: dict[str, Any]) -> dict[str, Any]:
    """The SDK puts every link into a menu, which costs a click, and has no way to say otherwise."""
    return {key: value for key, value in part.items() if (key, value) != ("placement", "inControlsMenu")}
