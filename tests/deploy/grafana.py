"""The committed dashboards, and what Grafana makes of their variables."""

import json
import re
from urllib.parse import quote

from tests.deploy.compose import ROOT

BOARDS = {path.stem: json.loads(path.read_text()) for path in sorted((ROOT / "deploy/grafana").glob("*.json"))}
_FORMATS = {None: str, "raw": str, "percentencode": lambda value: quote(value, safe="")}


def panels(board):
    return [panel for panel in board["panels"] if panel["type"] != "row"]


def panel(view, title, kind):
    [found] = [each for each in panels(BOARDS[view]) if (each["title"], each["type"]) == (title, kind)]
    return found


def filled(text, variables):
    """Raises KeyError for a variable that is not there."""

    def value(found):
        return _FORMATS[found[2]](variables[found[1] or found[3]])

    return re.sub(r"\$\{(\w+):(\w+)\}|\$([a-z_]+)", value, text)
