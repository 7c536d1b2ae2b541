"""All that one subject's history says: its baseline, its alarms, and their causes."""

from dataclasses import dataclass, field, replace

from monitor.config.expectations import Stated
from monitor.config.settings import Settings
from monitor.drift.alarms import HINDSIGHT, Alarm, Look, alarms_of
from monitor.drift.baseline import Baseline, baseline_of
from monitor.drift.causes import cause_of
from monitor.drift.early import EARLY, early_looks
from monitor.drift.series import Histories, Series, alert_series, label_series
from monitor.drift.timing import Timing
from monitor.drift.watch import SHIFTS, SIGNS, Direction, Plan, Watch, watch, watch_for_collapse

# Good news can wait.
_SUDDEN: dict[str, list[Direction]] = {
    "prevalence": ["up", "down"],
    "alert_rate": ["up", "down"],
    "precision": ["down"],
    "recall": ["down"],
    "false_positive_rate": ["up"],
}

Key = tuple[str, Direction]


@dataclass
class Assessment:
    baseline: Baseline | None
    # By figure, the watch on what has settled.
    watches: dict[str, Watch]
    alarms: list[Alarm] = field(default_factory=list)
    looks: dict[Key, list[Look]] = field(default_factory=dict)

    @property
    def factors(self) -> dict[str, Watch]:
        """What a cause is judged from."""
        return {name: each for name, each in self.watches.items() if name not in ("alert_rate", "alerts_per_day")}

    @property
    def watched(self) -> list[str]:
        """The figures that have a normal to leave."""
        known = (name for (name, _), looks in self.looks.items() if any(look.watch.normal for look in looks))
        return sorted({"alert_rate" if name == "silent" else name for name in known})


def assess(
    hourly: Histories,
    fine: Histories,
    settings: Settings,
    plan: Plan,
    timing: Timing,
    stated: Stated | None = None,
    world: Watch | None = None,
) -> Assessment:
    """`fine` has the same counts in shorter periods, or is `hourly`. `world` is the fleet's base rate."""
    levels = stated.levels(hourly.role.itemwise) if stated else {}
    labelled, unlabelled = _intact_series(hourly, settings, timing)
    watches = {
        name: watch(series, plan, timing.until(name in labelled), _shifts(name), levels.get(name))
        for name, series in (labelled | unlabelled).items()
        if name != "misses"
    }
    result = Assessment(baseline_of(watches, plan, levels, hourly.role.itemwise), watches)
    for name in watches.keys() & SHIFTS.keys():
        look = Look("settled", timing.horizon, watches[name]) if name in labelled else Look("alerts", 0, watches[name])
        result.looks |= {(name, direction): [look] for direction in SIGNS}
    for name, look in early_looks(hourly, settings, plan, timing, result.baseline, watches["alert_rate"]):
        result.looks[name, EARLY[name]].insert(-1, look)
    alarms = [alarm for key, looks in result.looks.items() for alarm in alarms_of(*key, looks)]

    if fine is not hourly:
        labelled, unlabelled = _intact_series(fine, settings, timing)
    for name, series in (labelled | unlabelled).items():
        if name == "alerts_per_day":
            silence = watch_for_collapse(series, watches[name], plan, timing.until(False), ["down"])
            result.looks["silent", "down"] = [Look("silent", 0, silence)]
            alarms += alarms_of("alert_rate", "down", result.looks["silent", "down"])
        # For a count, a flood is what an outage looks like.
        elif name in _SUDDEN and name in watches and not series.is_count:
            collapse = watch_for_collapse(series, watches[name], plan, timing.until(name in labelled), _SUDDEN[name])
            look = Look("sudden", timing.horizon if name in labelled else 0, collapse)
            alarms += [alarm for direction in SIGNS for alarm in _news(name, direction, look, alarms)]

    for alarm in alarms:
        end = alarm.through + HINDSIGHT * (alarm.cleared - alarm.fired > HINDSIGHT)
        cause = (
            "detector" if alarm.basis == "silent" else cause_of(result.factors, world, alarm.since, end, alarm.metric)
        )
        result.alarms.append(replace(alarm, cause=cause))
    return result


def _intact_series(
    histories: Histories, settings: Settings, timing: Timing
) -> tuple[dict[str, Series], dict[str, Series]]:
    """Those that need labels, and those that do not."""
    labelled, unlabelled = label_series(histories, settings), alert_series(histories, settings)
    return timing.intact(labelled), timing.intact(unlabelled, needs_labels=False)


def _shifts(name: str) -> dict[Direction, float]:
    return dict.fromkeys(SIGNS, SHIFTS[name]) if name in SHIFTS else {}


def _news(metric: str, direction: Direction, look: Look, known: list[Alarm]) -> list[Alarm]:
    """The look's alarms, without those about decisions that an early alarm has told of already."""
    early = [each for each in known if (each.metric, each.direction, each.basis) == (metric, direction, "early")]
    alarms = alarms_of(metric, direction, [look])
    return [alarm for alarm in alarms if not any(each.since <= alarm.through <= each.cleared for each in early)]
