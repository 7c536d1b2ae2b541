"""Logs, as text or as one JSON object a line."""

import json
import logging

from monitor.errors import printable
from monitor.times import SECOND, format_time


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time, message = format_time(int(record.created) * SECOND), record.getMessage()
        trace = self.formatException(record.exc_info) if record.exc_info else None
        if self._as_json:
            entry = {
                "time": time,
                "level": record.levelname.lower(),
                "logger": record.name,
                "message": message,
            }
            return json.dumps(entry | ({"traceback": trace} if trace else {}))
        line = f"{time} {record.levelname:7} {printable(message.replace(chr(10), ' '))}"
        # An exception may quote an event. Indented, no line of it can pass for an entry of its own.
        return "\n    ".join([line, *map(printable, trace.split("\n"))]) if trace else line


def start_logging(style: str, level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(style == "json"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("monitor").setLevel(level.upper())
    # It reports each failed connection attempt. The daemon says once that a source is down, and why.
    logging.getLogger("kafka").propagate = level == "debug"
