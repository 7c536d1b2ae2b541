"""One subject's counts over time, as arrays."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from monitor.times import HOUR, SECOND

Floats = NDArray[np.float64]
Times = NDArray[np.int64]
Flags = NDArray[np.bool_]

# The delay bin of a row that has no delay. Its verdict is taken to have been known from the start.
NO_DELAY = -1


class Cell(NamedTuple):
    measure: str
    alert: bool
    outcome: str


class Rows(NamedTuple):
    """The ledger's rows of one cell. They add up."""

    bucket: Times
    delay_bin: Times
    n: Floats
    weight: Floats
    weight_squared: Floats


class Sums(NamedTuple):
    n: Floats
    weight: Floats
    weight_squared: Floats


Counts = Mapping[Cell, Rows]


def bin_start(delay_bin: int) -> int:
    """The shortest delay in a bin of the ledger's."""
    return int((2 ** (delay_bin / 2) - 1) * SECOND)


def bin_of(delay: Times) -> Times:
    bins: Times = np.floor(2 * np.log2(1 + np.maximum(delay, 0) / SECOND)).astype(np.int64)
    return bins


@dataclass(frozen=True)
class Axis:
    """Periods in time order, none longer than an hour. There may be holes between them."""

    starts: Times
    ends: Times

    @classmethod
    def over(cls, spans: Iterable[tuple[int, int]], fine_from: int | None = None, unit: int = HOUR) -> "Axis":
        """The hours that begin within spans of whole hours, cut into units from `fine_from` on."""
        hours = np.unique(np.concatenate([np.arange(start, end, HOUR) for start, end in spans]))
        coarse = hours if fine_from is None else hours[hours < fine_from]
        fine = np.add.outer(hours[len(coarse) :], np.arange(0, HOUR, unit)).ravel()
        return cls(np.concatenate([coarse, fine]), np.concatenate([coarse + HOUR, fine + unit]))

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def hours(self) -> Floats:
        return (self.ends - self.starts) / HOUR

    @cached_property
    def hour_of_week(self) -> Times:
        return self.starts // HOUR % 168

    def within(self, start: int, end: int) -> Flags:
        return (self.starts >= start) & (self.ends <= end)

    def place(self, times: Times) -> Times:
        """The period of each time, or the axis' length for one that is in none."""
        at = np.searchsorted(self.ends, times, side="right")
        return np.where(times >= np.append(self.starts, 0)[at], at, len(self))

    def trailing(self, values: Floats, length: int) -> Floats:
        """Each period's sum with those that began less than `length` before it."""
        total = np.concatenate([[0], np.cumsum(values)])
        sums: Floats = total[1:] - total[np.searchsorted(self.starts, self.starts - length, side="right")]
        return sums


class History:
    def __init__(self, counts: Counts, axis: Axis) -> None:
        self.axis = axis
        self._counts = counts
        self._places: dict[Cell, Times] = {}

    def _select(self, measure: str, alert: bool | None, outcomes: Iterable[str] | None) -> Iterator[tuple[Times, Rows]]:
        for cell, rows in self._counts.items():
            if cell.measure == measure and alert in (None, cell.alert) and cell.outcome in (outcomes or [cell.outcome]):
                if cell not in self._places:
                    self._places[cell] = self.axis.place(rows.bucket)
                yield self._places[cell], rows

    def of(
        self, measure: str, alert: bool | None = None, outcomes: Iterable[str] | None = None, before: int | None = None
    ) -> Sums:
        """With `before`, only the verdicts that came sooner than that delay bin."""
        sums = np.zeros((3, len(self.axis) + 1))
        for places, rows in self._select(measure, alert, outcomes):
            places = places if before is None else np.where(rows.delay_bin < before, places, len(self.axis))
            for total, values in zip(sums, rows[2:], strict=True):
                total += np.bincount(places, values, len(total))
        return Sums(*sums[:, :-1])

    def triangle(self, alert: bool | None, outcomes: Iterable[str], bins: int) -> Floats:
        """By period and delay bin, the weight of the verdicts that came sooner. The last column has them all."""
        flat = np.zeros((len(self.axis) + 1) * (bins + 1))
        for places, rows in self._select("decision", alert, outcomes):
            flat += np.bincount(places * (bins + 1) + np.minimum(rows.delay_bin + 1, bins), rows.weight, len(flat))
        return flat.reshape(-1, bins + 1)[:-1].cumsum(axis=1)


def divided(above: Floats, below: Floats, otherwise: Floats | float = 0.0) -> Floats:
    defined = below > 1e-9
    return np.where(defined, above / np.where(defined, below, 1), otherwise)
