"""The greatest value among the stretches of time that meet each span, without listing the pairs."""

from typing import NamedTuple

import numpy as np

from monitor.stats.cases import Floats, Integers


class Stretches(NamedTuple):
    """Both ends are included. Only those in the same place can meet."""

    place: Integers
    first: Integers
    last: Integers


class Overlaps:
    """Values are painted onto the axis of all ends, and read back by range.

    Any range is two blocks of a power of two, so each direction takes one pass for each power.
    """

    def __init__(self, stretches: Stretches, spans: Stretches) -> None:
        place, first, last = (np.concatenate(pair) for pair in zip(stretches, spans, strict=True))
        times, moments = np.unique(np.concatenate([first, last]), return_inverse=True)
        places = np.unique(place, return_inverse=True)[1]
        points, ranks = np.unique(np.tile(places, 2) * len(times) + moments, return_inverse=True)
        self._size, self._stretches = len(points), len(stretches.place)
        self._first, last = np.split(ranks, 2)
        self._level = np.frexp(last - self._first + 1)[1] - 1
        self._second = last + 1 - 2**self._level

    def greatest(self, values: Floats) -> Floats:
        """For each span. Minus infinity where no stretch meets it."""
        count = self._stretches
        blocks = np.full(self._size, -np.inf)
        for level in range(self._level[:count].max(initial=0), -1, -1):
            rows = np.flatnonzero(self._level[:count] == level)
            for starts in (self._first, self._second):
                np.maximum.at(blocks, starts[rows], values[rows])
            if half := 2**level // 2:
                blocks[half:] = np.maximum(blocks[half:], blocks[:-half])

        best = np.full(len(self._level) - count, -np.inf)
        for level in range(self._level[count:].max(initial=0) + 1):
            if half := 2**level // 2:
                blocks[:-half] = np.maximum(blocks[:-half], blocks[half:])
            rows = np.flatnonzero(self._level[count:] == level)
            best[rows] = np.maximum(blocks[self._first[count + rows]], blocks[self._second[count + rows]])
        return best
