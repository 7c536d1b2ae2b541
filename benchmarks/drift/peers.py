"""Other ways to raise an alarm. Each gets a figure's hourly counts, and gives the hours after which it fired."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from river import drift

from monitor.drift.history import Flags, Floats, Times

LEARNING = 28 * 24
Peer = Callable[[Floats, Floats], Times]


def _firings(active: Flags) -> Times:
    """A firing within a day of the last alarmed hour is the same alarm."""
    hours = np.flatnonzero(active[LEARNING:]) + LEARNING + 1
    return hours[np.diff(hours, prepend=0) > 24]


def _river(make: Callable[[], Any], x: Floats, n: Floats) -> Times:
    """Fed standardised hourly residuals, which suits River far better than single items do."""
    residuals = (x - n * x[:LEARNING].sum() / n[:LEARNING].sum()) / np.sqrt(np.maximum(n, 1))
    detector, fired = make(), []
    for value in (residuals / residuals[:LEARNING].std()).tolist():
        detector.update(value)
        fired.append(detector.drift_detected)
    return _firings(np.array(fired))


def _trailing(x: Floats, n: Floats, hours: int) -> Floats:
    above, below = (np.convolve(each, np.ones(hours))[: len(x)] for each in (x, n))
    share: Floats = above / np.where(below > 0, below, np.nan)
    return share


def _chunks(hours: int, sigmas: float, x: Floats, n: Floats) -> Times:
    shares = np.where(np.arange(len(x)) % hours == hours - 1, _trailing(x, n, hours), np.nan)
    return _firings(np.abs(shares - np.nanmean(shares[:LEARNING])) > sigmas * np.nanstd(shares[:LEARNING]))


def _threshold(hours: int, margin: float, x: Floats, n: Floats) -> Times:
    return _firings(np.abs(_trailing(x, n, hours) * n[:LEARNING].sum() / x[:LEARNING].sum() - 1) > margin)


# By peer, the settings to choose from. The first is its default.
PEERS: dict[str, list[Peer]] = {
    "ADWIN": [
        partial(_river, partial(drift.ADWIN, delta=delta, clock=clock))
        for delta, clock in [(0.002, 32), *product(np.geomspace(1e-2, 1e-30, 15), [4])]
    ],
    "Page-Hinkley": [
        partial(_river, partial(drift.PageHinkley, delta=delta, threshold=threshold))
        for delta, threshold in [(0.005, 50), *product([0.15, 0.3, 0.5, 0.8], np.geomspace(8, 90, 9))]
    ],
    "3-sigma chunks": [partial(_chunks, *each) for each in [(24, 3), *product([12, 24, 48], np.arange(2, 7, 0.2))]],
    "Fixed threshold": [
        partial(_threshold, *each) for each in [(24, 0.2), *product([12, 24, 48, 96, 168], np.geomspace(0.1, 2, 60))]
    ],
}
