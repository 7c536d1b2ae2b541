"""How long detection and confirmation take."""

from collections import Counter
from dataclasses import dataclass

from monitor.stats.tally import Tally
from monitor.times import SECOND


@dataclass(frozen=True)
class Delay:
    """In seconds. The mean is exact; a quantile is the mean of the bin that holds it."""

    count: int
    mean: float
    median: float
    p90: float


def summarise(tally: Tally) -> Delay | None:
    sizes: Counter[int] = Counter()
    sums: dict[int, float] = {}
    for count in tally.counts:
        if count.delay_bin is not None:
            sizes[count.delay_bin] += count.n
            sums[count.delay_bin] = sums.get(count.delay_bin, 0) + count.delay
    total = sizes.total()
    if not total:
        return None

    def quantile(share: float) -> float:
        passed = 0
        for delay_bin in sorted(sizes):
            passed += sizes[delay_bin]
            if passed >= share * total:
                break
        return sums[delay_bin] / sizes[delay_bin] / SECOND

    return Delay(total, sum(sums.values()) / total / SECOND, quantile(0.5), quantile(0.9))
