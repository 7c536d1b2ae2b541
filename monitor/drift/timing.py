"""How far each kind of evidence reaches at one clock time."""

from dataclasses import dataclass

import numpy as np

from monitor.drift.history import Axis, Flags, bin_of
from monitor.drift.series import Series
from monitor.times import HOUR

# A span is compared with nothing if a gap took confirmations from more of it than this.
MOST_INCOMPLETE = 0.05
# The early looks, as parts of the horizon.
_EARLY = (256, 64, 16, 4)
_EARLIEST = 2 * HOUR
# Verdicts that will be taken back look like a rise in prevalence.
_MOST_OVERTURNED = 0.08

Spans = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Timing:
    clock: int
    horizon: int
    # The decisions are complete up to the first of these, and the confirmations up to the second.
    decided: int
    heard: int
    # The spans of decisions that were lost in part, or whose confirmations fell into a gap in their feed.
    tainted: Spans = ()
    # The share of true verdicts that are later taken back. The counts keep only the last word.
    overturned: float = 0.0
    # Those of the tainted spans that lack decisions or volume, so that not even the alert rate is known.
    unseen: Spans = ()

    def until(self, needs_labels: bool) -> int:
        return self.heard - self.horizon if needs_labels else self.decided

    @property
    def early_bins(self) -> list[int]:
        if self.overturned > _MOST_OVERTURNED:
            return []
        ages = np.array([self.horizon // part for part in _EARLY if self.horizon // part >= _EARLIEST], np.int64)
        return [int(each) for each in bin_of(ages)]

    def incomplete(self, start: int, end: int) -> float:
        """The share of a settled span that is tainted, or whose confirmations fall into an open gap."""
        covered, reached = 0, start
        is_open = self.heard < self.clock
        for first, last in sorted([*self.tainted, *[(self.heard - self.horizon, end)] * is_open]):
            covered += max(min(last, end) - max(first, reached), 0)
            reached = max(reached, last)
        return covered / (end - start) if end > start else 0.0

    def untainted(self, axis: Axis) -> Flags:
        return _outside(self.tainted, axis)

    def intact(self, series: dict[str, Series], needs_labels: bool = True) -> dict[str, Series]:
        spans = self.tainted if needs_labels else self.unseen
        return {name: each.only(_outside(spans, each.axis)) for name, each in series.items()} if spans else series


def _outside(spans: Spans, axis: Axis) -> Flags:
    periods = np.ones(len(axis), bool)
    for start, end in spans:
        periods &= (axis.ends <= start) | (axis.starts >= end)
    return periods
