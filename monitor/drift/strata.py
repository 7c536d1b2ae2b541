"""Alerts and non-alerts over time, each scaled by how much of it is labelled. It is stats/sides.py for arrays."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from monitor.config.join import Silence
from monitor.drift.history import Flags, Floats, History, Sums, divided
from monitor.stats.sides import stood_for
from monitor.times import DAY

# An hour without labels is taken to be like the labelled ones of this long before it.
_RECENT = 7 * DAY


class Seen(NamedTuple):
    """By period, a number of independent records, and how many items each stands for."""

    records: Floats
    scale: Floats

    @property
    def items(self) -> Floats:
        return self.records * self.scale


@dataclass(frozen=True)
class Stratum:
    history: History
    positives: Seen
    negatives: Seen
    # The items on this side, labelled or not, and how many there are to each labelled one.
    size: Floats
    label_scale: Floats
    # Periods that have items and no label, and those among them that had none lately either.
    blind: Flags
    long_blind: Flags

    @classmethod
    def of(cls, history: History, alert: bool, silence: Silence, before: int | None = None) -> "Stratum":
        """With `before`, as it stood when each decision had reached that delay bin."""
        axis = history.axis
        hidden = history.of("decision", alert, {"unobservable"})
        shown = history.of("decision", alert, {"true", "false", "none"})
        positive = history.of("decision", alert, {"true"}, before)
        if silence == "negative":
            negative = Sums(*(whole - part for whole, part in zip(shown, positive, strict=True)))
        else:
            negative = history.of("decision", alert, {"false"}, before)
        size = shown.weight + hidden.weight
        if stood_for(hidden.n.sum(), hidden.weight.sum(), shown.n.sum(), shown.weight.sum()):
            size = shown.n + hidden.n
        labelled = positive.weight + negative.weight
        lately = axis.trailing(labelled, _RECENT)
        label_scale = divided(size, labelled, divided(axis.trailing(size, _RECENT), lately, 1))
        usual = divided(axis.trailing(positive.weight_squared + negative.weight_squared, _RECENT), lately, 1)

        def seen(cell: Sums) -> Seen:
            weight = divided(axis.trailing(cell.weight_squared, _RECENT), axis.trailing(cell.weight, _RECENT), usual)
            return Seen(cell.weight / weight, weight * label_scale)

        if not alert and not negative.n.any() and 2 * positive.n.sum() < (hidden.n + shown.n).sum():
            # Its few labels are all incidents, so they are no sample of it.
            labelled = lately = np.zeros(len(axis))
        blind = (size > 0) & (labelled < 1e-9)
        return cls(history, seen(positive), seen(negative), size, label_scale, blind, blind & (lately < 1e-9))

    def filled(self, items: Floats) -> Floats:
        """Items found on this side, with a stand-in for the blind periods."""
        if not self.blind.any():
            return items
        found, size = (self.history.axis.trailing(each * ~self.blind, _RECENT) for each in (items, self.size))
        return np.where(self.blind, np.maximum(items, self.size * divided(found, size)), items)
