"""One change is one alarm: what several detectors or segments show at once is told of their parent."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from monitor.drift.alarms import Alarm
from monitor.drift.assessment import Assessment, Key
from monitor.drift.causes import BASE_RATES
from monitor.times import DAY, FOREVER

Span = tuple[int, int]

# What detectors have in common. Each one's recall and false positive rate are its own.
WORLDLY = ("base_rate", "alert_rate", "silent")


@dataclass
class Member:
    alarms: list[Alarm]
    # By what would be alarmed of, the spans of clock time in which the evidence leans that way.
    leanings: dict[Key, list[Span]] = field(default_factory=dict)

    @classmethod
    def of(cls, assessment: Assessment) -> "Member":
        member = cls(assessment.alarms)
        for (metric, direction), looks in assessment.looks.items():
            spans = member.leanings.setdefault(("base_rate" if metric in BASE_RATES else metric, direction), [])
            for _, lag, watch in looks:
                if (leaning := watch.leaning.get(direction)) is not None:
                    times = np.append(watch.series.axis.ends + lag, FOREVER)
                    edges = times[np.flatnonzero(np.diff(leaning, prepend=False, append=False))].tolist()
                    spans += zip(edges[::2], edges[1::2], strict=True)
        for alarm in member.alarms:
            member.leanings.setdefault(_topic(alarm), []).append((alarm.fired, alarm.cleared))
        return member

    def leans_until(self, topic: Key, time: int) -> int:
        """`time` itself if it does not lean then."""
        for start, end in sorted(self.leanings.get(topic, ())):
            time = max(time, end) if start <= time else time
        return time

    def leans(self, alarm: Alarm) -> bool:
        topics = (_topic(alarm), (alarm.metric, alarm.direction)) if alarm.metric == "precision" else (_topic(alarm),)
        return any(self.leans_until(topic, alarm.fired) > alarm.fired for topic in topics)


def _topic(alarm: Alarm) -> Key:
    is_base = alarm.metric in BASE_RATES or (alarm.metric, alarm.cause) == ("precision", "base_rate")
    return "base_rate" if is_base else "silent" if alarm.basis == "silent" else alarm.metric, alarm.direction


def share(
    parent: Member, children: list[Member], topics: Collection[str] | None = None, bystanders: Sequence[Member] = ()
) -> None:
    """A child's alarm waits while its parent and a sibling lean the same way, and is dropped if that outlasts it.

    The alarms of `bystanders`, such as groups, wait in the same way, but they are nobody's siblings.
    """
    stands_for: dict[Alarm, set[int]] = {}
    for index, child in enumerate((*children, *bystanders)):
        kept = []
        for alarm in child.alarms:
            topic = _topic(alarm)
            until = parent.leans_until(topic, alarm.fired)
            is_shared = until > alarm.fired and (topics is None or topic[0] in topics)
            if not is_shared or not any(other.leans(alarm) for other in children if other is not child):
                kept.append(alarm)
                continue
            told = [a for a in parent.alarms if _topic(a) == topic and a.fired <= until and a.cleared >= alarm.fired]
            for each in told * (index < len(children)):
                stands_for.setdefault(each, set()).add(index)
            # A quieter child takes as long to clear as it took to fire.
            kept += _postponed(alarm, until + (2 * (alarm.through - alarm.since) + DAY) * bool(told))
        child.alarms = kept
    parent.alarms = [replace(alarm, stands_for=len(stands_for.get(alarm, ()))) for alarm in parent.alarms]


def leave_to_the_one(parent: Member, children: list[Member]) -> None:
    """A parent's alarm waits while a single child's alarm says the same, since that one names the place."""
    kept: list[Alarm] = []
    for alarm in parent.alarms:
        leaning = [child for child in children if child.leans(alarm)]
        is_one = len(leaning) == 1 and not alarm.stands_for
        kept += _postponed(alarm, leaning[0].leans_until(_topic(alarm), alarm.fired) + DAY if is_one else 0)
    parent.alarms = kept


def _postponed(alarm: Alarm, until: int) -> Iterator[Alarm]:
    if until < alarm.cleared:
        yield replace(alarm, fired=max(alarm.fired, until))
