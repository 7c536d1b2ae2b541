import numpy as np
import pytest
from scipy import stats

from monitor.stats.intervals import Sample, f1_of_counts, f1_of_ratios, share, wilson


@pytest.mark.parametrize(("hits", "trials"), [(8, 17), (0, 10), (10, 10), (400, 100_000)])
def test_wilson_agrees_with_scipy_away_from_the_ends(hits, trials):
    expected = stats.binomtest(hits, trials).proportion_ci(method="wilson")
    assert (wilson(hits, trials).low, wilson(hits, trials).high) == pytest.approx(expected)


@pytest.mark.parametrize("trials", [10, 30, 200])
def test_coverage_stays_above_nine_in_ten_for_any_rate(trials):
    intervals = [wilson(hits, trials) for hits in range(trials + 1)]
    for rate in np.linspace(0.0005, 0.9995, 1000):
        covering = [hits for hits, interval in enumerate(intervals) if interval.low <= rate <= interval.high]
        assert stats.binom.pmf(covering, trials, rate).sum() > 0.91


def test_nothing_is_undefined():
    assert wilson(0, 0) is share(Sample(0), Sample(0, 5)) is None


def coverage(intervals, truth):
    return np.mean([interval.low <= truth <= interval.high for interval in intervals])


def test_an_audits_interval_covers_the_true_recall():
    random = np.random.default_rng(1)
    found, audited = random.poisson(800, 2000), random.poisson(200 * 0.02, 2000)
    assert coverage([share(Sample(tp), Sample(k, 50)) for tp, k in zip(found, audited, strict=True)], 0.8) > 0.93


def test_both_intervals_of_f1_cover_it():
    random = np.random.default_rng(2)
    cells = zip(*(random.poisson(mean, 2000) for mean in (40, 40, 10)), strict=True)
    assert coverage([f1_of_counts(tp, fp + fn) for tp, fp, fn in cells], 80 / 130) > 0.93
    pairs = zip(random.binomial(80, 0.5, 2000), random.binomial(20, 0.8, 2000), strict=True)
    assert coverage([f1_of_ratios(wilson(tp, 80), wilson(found, 20)) for tp, found in pairs], 80 / 130) > 0.93
