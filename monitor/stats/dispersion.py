"""How much less evidence cases carry when their days differ by more than chance."""

import numpy as np
from scipy.special import ndtri, stdtrit

from monitor.stats.cases import Floats, Integers
from monitor.times import DAY, HOUR

FEWEST_BLOCKS = 5
# Hours catch bursts in a short period, and the longest blocks catch a slow wander.
_BLOCKS = (HOUR, DAY, 3 * DAY)


def dispersion(times: Integers, residuals: Floats, confidence: float) -> float:
    """The factor, 1 or more, by which the variance of the residuals' sum exceeds that of independent cases.

    Few blocks give a rough estimate, so the excess is raised as Student's t exceeds the normal at `confidence`.
    """
    independent = float(np.square(residuals).sum())
    excess = 0.0
    for length in _BLOCKS:
        blocks, block = np.unique(times // length, return_inverse=True)
        if independent and (count := len(blocks)) >= FEWEST_BLOCKS:
            together = float(np.square(np.bincount(block, residuals)).sum())
            caution = count / (count - 1) * float(stdtrit(count - 1, confidence) / ndtri(confidence)) ** 2
            excess = max(excess, (together / independent - 1) * caution)
    return 1 + excess
