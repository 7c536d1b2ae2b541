"""What the explanations of decisions and of incidents share."""

from monitor.config.join import Join
from monitor.events import TIMELESS, Verdict
from monitor.queries.question import View
from monitor.queries.records import iso
from monitor.queries.tracing import Row
from monitor.times import DAY, SECOND, UNITS, floor, format_time

# How far outside the join's margins a near miss is looked for.
SEARCH = DAY


def length(duration: int) -> str:
    """Never rounded, so that it can be held against a setting: `30m1s`, not `30m`."""
    parts = []
    for name in "dhm":
        whole, duration = divmod(duration, UNITS[name])
        parts += [f"{whole}{name}"] if whole else []
    seconds = f"{duration / SECOND:f}".rstrip("0").rstrip(".")
    return "".join(parts) + (f"{seconds}s" if duration or not parts else "")


def at(time: int) -> str:
    return "" if time == TIMELESS else f" at {format_time(floor(time, SECOND))}"


def verdict_name(verdict: int) -> str:
    return Verdict(verdict).name.lower()


def standing(view: View, date: int) -> Row:
    """Whether what has this date is still pending, and whether its counts are frozen."""
    settings = view.settings
    settles = floor(date, settings.step) + settings.step + settings.join.horizon
    return {"pending_until": iso(settles) if date >= view.edge else None, "frozen": date < view.ledger.marks.cutoff}


def sentence(subject: str, outcome: str, reasons: list[str], state: Row) -> str:
    if state["pending_until"]:
        outcome = f"pending until {state['pending_until']}, and so far {outcome}"
    if state["frozen"]:
        reasons = [*reasons, "its counts are frozen, and may rest on events that have since expired"]
    return f"{subject} is {outcome}: {'; '.join(reasons)}."


def near_miss(join: Join, neighbour: Row, alert_first: bool) -> Row:
    """How far an alert and an incident are apart, and the margin that fell short of that."""
    margin = "before" if alert_first else "after"
    return {
        "gap_seconds": neighbour["apart"] / SECOND,
        "setting": f"join.{margin}",
        "setting_seconds": getattr(join, margin) / SECOND,
    }


def margin_clause(join: Join, alert_first: bool) -> str:
    return f"`join.before` is {length(join.before)}" if alert_first else f"`join.after` is {length(join.after)}"
