"""The daemon's own methods, at their defaults, on a stream."""

from benchmarks.drift.streams import HORIZON, START
from monitor.config.settings import Settings
from monitor.drift.assessment import Assessment, assess
from monitor.drift.history import Axis, Counts, History
from monitor.drift.series import Histories
from monitor.drift.timing import Timing
from monitor.drift.watch import Plan
from monitor.stats.subjects import Role
from monitor.stats.tally import Subject
from monitor.times import HOUR

SETTINGS = Settings.model_validate(
    {
        "join": {"by": "id", "horizon": "14d", "unconfirmed": "negative"},
        "population": "decisions",
        **{kind: {"http": f"/{kind}"} for kind in ("decisions", "confirmations")},
    }
)
_ROLE = Role(Subject("detector", "default"), "matched", answerable=True, itemwise=True, has_slots=False)


def view(counts: Counts, hours: int, horizon: int = HORIZON) -> tuple[Histories, Timing]:
    clock = START + hours * HOUR
    history = History(counts, Axis.over([(START, clock)]))
    return Histories(_ROLE, history, history, history), Timing(clock, horizon, clock, clock)


def assessed(counts: Counts, hours: int, horizon: int = HORIZON) -> Assessment:
    """A horizon of 0 gives every label at once, as the peers get them."""
    histories, timing = view(counts, hours, horizon)
    return assess(histories, histories, SETTINGS, Plan(START, SETTINGS.baseline.learn), timing)
