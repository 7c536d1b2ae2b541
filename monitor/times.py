"""Times and durations. Both are whole microseconds everywhere; times count from the Unix epoch."""

import re
import time
from datetime import UTC, datetime, timedelta

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
FOREVER = 2**62

UNITS = {"w": 7 * DAY, "d": DAY, "h": HOUR, "m": MINUTE, "s": SECOND, "ms": 1_000}
_PART = re.compile(r"(\d+(?:\.\d+)?) ?(ms|[wdhms]) ?")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def now() -> int:
    return time.time_ns() // 1_000


def floor(moment: int, unit: int) -> int:
    return moment - moment % unit


def ceil(moment: int, unit: int) -> int:
    return -floor(-moment, unit)


def parse_duration(text: str) -> int:
    """Read `90s`, `1h30m` or `14d`. Raises ValueError."""
    if text != "0" and (not text or _PART.sub("", text)):
        raise ValueError("write a duration with its unit, such as 90s, 15m, 1h or 14d")
    duration = sum(round(float(number) * UNITS[unit]) for number, unit in _PART.findall(text))
    if duration > 100 * 366 * DAY:
        raise ValueError("a duration can be 100 years at most")
    return duration


def format_duration(duration: float) -> str:
    """The duration in the largest unit that keeps it readable."""
    for name in "dhm":
        if duration >= 2 * UNITS[name] or (duration and duration % UNITS[name] == 0):
            return f"{round(duration / UNITS[name], 1):g}{name}"
    return f"{round(duration / SECOND, 1):g}s"


def parse_time(text: str) -> int:
    """Read `now`, epoch seconds or ISO 8601 (UTC without a zone). Raises ValueError."""
    if text == "now":
        return now()
    if re.fullmatch(r"\d{9,10}(\.\d+)?", text):
        return round(float(text) * SECOND)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError("write a time such as 2026-01-02T15:04:05Z, or `now`") from None
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)


def format_time(moment: int) -> str:
    return (_EPOCH + timedelta(microseconds=moment)).isoformat().replace("+00:00", "Z")
