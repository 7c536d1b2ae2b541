"""One change is one alarm: what several detectors or segments show at once is told of their parent."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from monitor.drift.alarms import Alarm
from monitor.drift.assessment import Assessment, Key
from monitor.drift.causes import BASE_RATES
from monitor.drift.history import Flags, Times
from monitor.drift.watch import SIGNS
from monitor.times import DAY, FOREVER

Span = tuple[int, int]

# What detectors have in common. Each one's recall and false positive rate are its own.
WORLDLY = ("base_rate", "alert_rate", "silent")
# The share of the children that make a crowd.
_CROWD = 0.4
_SOON = 3 * DAY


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
                    spans += _spans(leaning, watch.series.axis.ends + lag)
        for alarm in member.alarms:
            member.leanings.setdefault(_topic(alarm), []).append((alarm.fired, alarm.cleared))
        return member

    def spans(self, topic: Key) -> list[Span]:
        """In order, with those that overlap as one."""
        merged: list[Span] = []
        for start, end in sorted(self.leanings.get(topic, ())):
            if merged and start <= merged[-1][1]:
                start, last = merged.pop()
                end = max(end, last)
            merged.append((start, end))
        return merged

    def leans_until(self, topic: Key, time: int) -> int:
        """`time` itself if it does not lean then."""
        return next((end for start, end in self.spans(topic) if start <= time < end), time)

    def leans(self, alarm: Alarm, time: int) -> bool:
        topics = (_topic(alarm), (alarm.metric, alarm.direction)) if alarm.metric == "precision" else (_topic(alarm),)
        return any(self.leans_until(topic, time) > time for topic in topics)


def _topic(alarm: Alarm) -> Key:
    # Precision that rose is no fault of the detector's, whatever else moved.
    follows = alarm.cause == "base_rate" or (alarm.cause, alarm.direction) == ("both", "up")
    is_base = alarm.metric in BASE_RATES or (alarm.metric == "precision" and follows)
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
            # It may have been the first to show what the parent's alarm then tells of all.
            soon = [a.fired for a in parent.alarms if _topic(a) == topic and 0 < a.fired - alarm.fired < _SOON]
            shared = (
                time
                for time in (alarm.fired, *sorted(soon))
                if time < min(parent.leans_until(topic, time), alarm.cleared)
                and any(other.leans(alarm, time) for other in children if other is not child)
            )
            if (topics is not None and topic[0] not in topics) or (since := next(shared, None)) is None:
                kept.append(alarm)
                continue
            kept += [replace(alarm, cleared=since)] * (since > alarm.fired)
            until = parent.leans_until(topic, since)
            told = [a for a in parent.alarms if _topic(a) == topic and a.fired <= until and a.cleared >= alarm.fired]
            for each in told * (index < len(children)):
                stands_for.setdefault(each, set()).add(index)
            # A quieter child takes as long to clear as it took to fire.
            kept += _postponed(alarm, until + (2 * (alarm.through - alarm.since) + DAY) * bool(told))
        child.alarms = kept
    parent.alarms = [replace(alarm, stands_for=len(stands_for.get(alarm, ()))) for alarm in parent.alarms]


def add_crowds(parent: Member, children: list[Member]) -> None:
    """Gives the parent an alarm where many children's alert rates move. Its own counts items, and can saturate."""
    for direction in SIGNS:
        topic = ("alert_rate", direction)
        steps = sorted(
            step for child in children for start, end in child.spans(topic) for step in ((start, 1), (end, -1))
        )
        times, changes = np.array(steps, np.int64).reshape(-1, 2).T
        fired = sorted((a for child in children for a in child.alarms if _topic(a) == topic), key=lambda a: a.fired)
        for start, end in _spans(np.cumsum(changes) >= max(3, _CROWD * len(children)), times):
            if first := next((alarm for alarm in fired if start <= alarm.fired < end), None):
                parent.leanings.setdefault(topic, []).append((start, end))
                parent.alarms.append(replace(first, cleared=end, shift=None, cause=None))


def _spans(flags: Flags, times: Times) -> list[Span]:
    """From the time at which each run of flags begins to that at which it has ended."""
    edges = np.append(times, FOREVER)[np.flatnonzero(np.diff(flags, prepend=False, append=False))].tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def leave_to_the_one(parent: Member, children: list[Member]) -> None:
    """A parent's alarm waits while a single child's alarm says the same, since that one names the place."""
    kept: list[Alarm] = []
    for alarm in parent.alarms:
        leaning = [child for child in children if child.leans(alarm, alarm.fired)]
        is_one = len(leaning) == 1 and not alarm.stands_for
        kept += _postponed(alarm, leaning[0].leans_until(_topic(alarm), alarm.fired) + DAY if is_one else 0)
    parent.alarms = kept


def _postponed(alarm: Alarm, until: int) -> Iterator[Alarm]:
    if until < alarm.cleared:
        yield replace(alarm, fired=max(alarm.fired, until))
