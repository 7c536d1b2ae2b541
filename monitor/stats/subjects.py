"""Which detectors, segments and fleets have figures, and which incidents each answers for."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from monitor.config.settings import Settings
from monitor.events import SEGMENT_SEPARATOR
from monitor.stats.figures import Evidence
from monitor.stats.tally import FLEET, Subject, Tally
from monitor.times import DAY

Tallies = Mapping[Subject, Tally]


def roster(settings: Settings, seen: list[str]) -> list[str]:
    """The detectors in the data, and those that `covers` names: one that never fires still misses."""
    named = settings.covers.keys() - settings.groups.keys() if settings.population == "alerts" else set()
    return sorted({*seen, *named})


class Role(NamedTuple):
    """Where a subject's incidents are counted. `Evidence` explains `answerable` and `itemwise`."""

    owner: Subject
    measure: str
    answerable: bool
    itemwise: bool
    has_slots: bool


@dataclass(frozen=True)
class WindowCounts:
    """The counts from `start` to `end`, of which only the part after `since` was observed."""

    settings: Settings
    detectors: list[str]
    tallies: Tallies
    since: int
    start: int
    end: int

    def subjects(self, pending: Tallies) -> list[Subject]:
        """Every detector and fleet, and the segments that have something settled or pending."""
        segments = set()
        for subject in (*self.tallies, *pending):
            if subject.segment is not None and subject.scope == "detector":
                segments.add(subject)
            elif subject.segment is not None and self._lone:
                segments.add(Subject("detector", self.detectors[0], subject.segment))
        active = set(self.detectors)
        return [
            *(Subject("detector", name) for name in self.detectors),
            *sorted(segment for segment in segments if segment.name in active),
            *(Subject("group", name) for name in self.settings.groups),
            FLEET,
        ]

    def role(self, subject: Subject) -> Role:
        is_detector = subject.scope == "detector"
        fleet = FLEET._replace(segment=subject.segment)
        owner = fleet if is_detector and self._lone else subject
        has_slots = bool(self.settings.slots) and subject.segment is None
        if is_detector and self.settings.population == "decisions":
            return Role(subject, "matched", True, self.settings.join.by == "id", has_slots)
        answerable = not is_detector or self._lone or subject.name in self.settings.covers
        if not answerable or (subject.segment is not None and owner._replace(segment=None) in self._without_segments):
            return Role(subject, "matched", False, False, has_slots)
        return Role(owner, "covered", True, False, has_slots)

    def evidence(self, subject: Subject) -> Evidence:
        role = self.role(subject)
        slots, slot_total = None, 0
        if role.has_slots and self.settings.slots:
            every = self.settings.slots.every
            slots = self.tally(role.owner)
            slot_total = max(self.end // every - max(self.start, self.since) // every, 0) * self.settings.slots.entities
        return Evidence(
            decisions=self.tally(subject),
            incidents=self.tally(role.owner).of(role.measure),
            answerable=role.answerable,
            itemwise=role.itemwise,
            days=max(self.end - max(self.start, self.since), 0) / DAY,
            volume=self.tally(FLEET._replace(segment=subject.segment)).of("volume").n,
            slots=slots,
            slot_total=slot_total,
            doubtful=self.tally(role.owner).of("doubtful").n,
        )

    def tally(self, subject: Subject) -> Tally:
        return self.tallies.get(subject) or Tally()

    @property
    def _lone(self) -> bool:
        """A lone detector covers everything, unless `covers` says otherwise."""
        return len(self.detectors) == 1 and self.detectors[0] not in self.settings.covers

    @cached_property
    def _without_segments(self) -> set[Subject]:
        """Those of whose incidents none carries the segment fields, so that a segment's misses are unknown."""
        covering = [subject for subject, tally in self.tallies.items() if tally.of("covered").n]
        return {subject for subject in covering if subject.segment is None} - {
            subject._replace(segment=None)
            for subject in covering
            if subject.segment is not None and all(subject.segment.split(SEGMENT_SEPARATOR))
        }
