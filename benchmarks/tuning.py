"""How often the promise of `tune --min-recall` holds, and how often `compare` tells two equal detectors apart."""

import sys
from typing import NamedTuple

import click
import numpy as np

from benchmarks.noisy_streams import TRUE_POSITIVE_RATE, World
from monitor.stats.cases import Cases
from monitor.stats.paired import Differences, differences
from monitor.stats.pairing import pair
from monitor.stats.thresholds import Goal, choose

PROMISE, LEAST_KEPT, MOST_FALSE = 0.9, 0.93, 0.06
WORLDS = {
    "steady, 20": World(20),
    "steady, 200": World(200),
    "noisy, 5": World(5, noisy=True),
    "noisy, 20": World(20, noisy=True),
    "noisy, 200": World(200, noisy=True),
    "noisy, 2,000": World(2000, noisy=True),
    "noisy, 200, 7 days": World(200, noisy=True, days=7),
    "noisy, 200, a tenth audited": World(200, noisy=True, audited=0.1),
    "wandering, 20": World(20, noisy=True, wanders=True),
    "wandering, 200": World(200, noisy=True, wanders=True),
    "wandering, 2,000": World(2000, noisy=True, wanders=True),
}


class Result(NamedTuple):
    """Counts of runs."""

    promised: int
    kept: int
    told_apart: int
    gain_found: int
    mean_recall: float


def measure(world: World, runs: int, seed: int) -> Result:
    recalls, told_apart, gain_found = [], 0, 0
    for run in range(runs):
        rates = (TRUE_POSITIVE_RATE, TRUE_POSITIVE_RATE, TRUE_POSITIVE_RATE + 0.05)
        champion, equal, better = world.cases(np.random.default_rng([seed, run]), rates)
        if (threshold := choose(champion, Goal(min_recall=PROMISE)).threshold) is not None:
            recalls.append(world.true_recall(threshold))
        told_apart += _compared(champion, equal).verdict not in ("alike", "too_few")
        gain_found += _compared(champion, better).verdict == "better"
    kept = sum(recall >= PROMISE for recall in recalls)
    return Result(len(recalls), kept, told_apart, gain_found, sum(recalls) / max(len(recalls), 1))


def _compared(champion: Cases, challenger: Cases) -> Differences:
    paired = pair(champion, challenger)
    return differences(paired.first, paired.second, least_unit=paired.unit)


@click.command(context_settings={"show_default": True})
@click.argument("only", required=False, default="")
@click.option("--runs", default=1000)
@click.option("--seed", default=1)
def main(only: str, runs: int, seed: int) -> None:
    """Run the streams whose names contain ONLY, or all. It fails if one misses a target."""
    print("| Stream, alerts a day | Promise kept | Mean true recall | Equals told apart | 5 points found |")
    print("|---|--:|--:|--:|--:|")
    missed = []
    for name in (name for name in WORLDS if only in name):
        result = measure(WORLDS[name], runs, seed)
        shares = [(result.kept, result.promised), (result.told_apart, runs), (result.gain_found, runs)]
        kept, false, found = (f"{part / max(whole, 1):.1%} ({part:,} of {whole:,})" for part, whole in shares)
        print(f"| {name} | {kept} | {result.mean_recall:.3f} | {false} | {found} |", flush=True)
        if result.kept < LEAST_KEPT * result.promised or result.told_apart > MOST_FALSE * runs:
            missed.append(name)
    if missed:
        sys.exit(f"Missed {LEAST_KEPT:.0%} kept, or at most {MOST_FALSE:.0%} told apart: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
