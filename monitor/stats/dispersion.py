"""How much less evidence cases carry when their days differ by more than chance."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtri, stdtrit

from monitor.stats.cases import Floats, Integers
from monitor.times import DAY, HOUR

FEWEST_BLOCKS = 4
_SUSPECT, _EVIDENT = 0.05, 0.01


class _Estimate(NamedTuple):
    factor: float = 1.0
    # How often independent cases would differ as much.
    p_value: float = 1.0


def dispersion(times: Integers, residuals: Floats, confidence: float, only_if_evident: bool = False) -> float:
    """The factor, 1 or more, by which the variance of the residuals' sum exceeds that of independent cases.

    Hours catch bursts, and eighths and quarters of the period catch a slow wander. The greatest estimate holds.
    """
    if not (independent := float(np.square(residuals).sum())):
        return 1.0
    hours, hour = np.unique(times // HOUR, return_inverse=True)
    sums, span = np.bincount(hour, residuals).astype(float), hours[-1] - hours[0] + 1
    estimates = [
        _estimate(blocks, sums, independent, confidence)
        for blocks in (hours, hours * HOUR // DAY, *((hours - hours[0]) * parts // span for parts in (8, 4)))
    ]
    if only_if_evident:
        estimates = [estimate for estimate in estimates if estimate.p_value < _EVIDENT]
    elif all(estimate.p_value >= _SUSPECT for estimate in estimates):
        # Quarters are too rough to cost evidence where nothing shows that times differ.
        estimates.pop()
    return max((estimate.factor for estimate in estimates), default=1.0)


def _estimate(blocks: Integers, sums: Floats, independent: float, confidence: float) -> _Estimate:
    """Pearson's. Few blocks give a rough one, so its excess is raised as Student's t exceeds the normal."""
    if (count := len(np.unique(blocks))) < FEWEST_BLOCKS:
        return _Estimate()
    chi_squared = float(np.square(np.bincount(blocks - blocks[0], sums)).sum()) / independent * count
    caution = math.pow(stdtrit(count - 1, confidence) / ndtri(confidence), 2)
    return _Estimate(1 + max(chi_squared / (count - 1) - 1, 0) * caution, chdtrc(count - 1, chi_squared))
