"""docs/runbook.md as a dashboard, so that an alert's link to it works wherever Grafana does."""

import re
from pathlib import Path

from grafana_foundation_sdk.builders import text
from grafana_foundation_sdk.builders.dashboard import Dashboard

from deploy.dashboards import frame

_SOURCE = Path(__file__).parents[2] / "docs/runbook.md"
_ABOUT = "What each alert means, and what to do about it."


def dashboard() -> Dashboard:
    # Grafana does not have the other pages.
    content = re.sub(r"\[([^]]+)\]\([^)]+\)", r"\1", _SOURCE.read_text("utf-8"))
    panel = text.Panel().id(1).title("Runbook").description(_ABOUT).unit("none").content(content)
    return frame.blank("runbook", _ABOUT).with_panel(panel.span(frame.GRID_WIDTH).height(40))
