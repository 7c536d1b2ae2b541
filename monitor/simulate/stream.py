"""Makes a scenario's events, an hour at a time, and keeps count of the truth."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.special import expit, logit, ndtr, ndtri

from monitor.simulate.scenario import Phase, Scenario
from monitor.times import DAY, HOUR, MINUTE

DETECTOR = "model-v1"
_REGIONS = pa.array(["eu", "us", "apac"])
# By entity, an incident takes up one such block of its entity's time.
_BLOCK = 10 * MINUTE
_OUTCOMES = ("tn", "fp", "fn", "tp")

Times = NDArray[np.int64]


class Events(NamedTuple):
    decisions: pa.Table
    confirmations: pa.Table


class Stream:
    """The events depend only on the scenario, not on the steps in which they are taken."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._made_until = scenario.start
        self._made = 0
        self._waiting: list[list[pa.Table]] = [[], []]
        # By minute and outcome, for every decision made, whether or not the population shows it.
        self._truth: Counter[tuple[int, str]] = Counter()

    def until(self, end: int) -> Events:
        """The events dated before `end` that have not been taken yet, in time order."""
        while self._made_until < end:
            for waiting, table in zip(self._waiting, self._hour(self._made_until), strict=True):
                waiting.append(table)
            self._made_until += HOUR
        due = []
        for waiting in self._waiting:
            table = pa.concat_tables(waiting)
            is_due = pc.less(table["time"], end)
            waiting[:] = [table.filter(pc.invert(is_due)).combine_chunks()]
            due.append(table.filter(is_due).sort_by("time"))
        return Events(*due)

    def truth(self, edge: int) -> dict[str, int]:
        """The outcomes of the decisions before a whole minute."""
        counts = dict.fromkeys(reversed(_OUTCOMES), 0)
        for (minute, outcome), count in self._truth.items():
            counts[outcome] += count * (minute < edge)
        return counts

    def _hour(self, start: int) -> Events:
        scenario = self._scenario
        random = np.random.default_rng([scenario.seed, (start - scenario.start) // HOUR])
        phase = [phase for phase in scenario.phases if scenario.start + phase.after <= start][-1]
        volume, prevalence = self._conditions(start, phase)
        count = random.poisson(volume)
        times = start + np.sort(random.integers(0, HOUR // 1000, count)) * 1000
        entities = random.integers(0, scenario.entities, count)
        blocks = random.random((scenario.entities, HOUR // _BLOCK)) < prevalence
        incident = (
            random.random(count) < prevalence if scenario.by == "id" else blocks[entities, times % HOUR // _BLOCK]
        )
        rates = np.where(incident, phase.true_positive_rate, phase.false_positive_rate)
        scores = np.round(ndtr(random.normal(ndtri(rates))), 4)
        alerts = scores >= 0.5
        cells, counts = np.unique(times // MINUTE * 4 + 2 * incident + alerts, return_counts=True)
        self._truth.update(
            {(int(c) // 4 * MINUTE, _OUTCOMES[c % 4]): int(n) for c, n in zip(cells, counts, strict=True)}
        )

        ids = _names("item-", _scrambled(np.arange(self._made, self._made + count), scenario.seed))
        self._made += count
        decisions = pa.table(
            {
                "time": times,
                "id": ids,
                **({"entity": _names("service-", entities)} if scenario.by == "entity" else {}),
                "detector": pa.repeat(DETECTOR, count),
                "alert": alerts,
                "score": scores,
                "region": _REGIONS.take(entities % len(_REGIONS)),
            }
        )
        if scenario.by == "id":
            known = self._known(random, times[incident], np.where(alerts[incident], 1, 3))
            columns = {"time": known, "id": ids.filter(incident), "start": times[incident]}
        else:
            entity, block = np.nonzero(blocks)
            starts = start + block * _BLOCK
            columns = {
                "time": self._known(random, starts, np.ones(len(starts), np.int64)),
                "id": _names("incident-", starts // _BLOCK * scenario.entities + entity),
                "entity": _names("service-", entity),
                "start": starts,
                "end": starts + _BLOCK - 1000,
            }
        confirmations = pa.table({**columns, "incident": np.ones(len(columns["time"]), bool)})
        if scenario.population == "alerts":
            decisions = decisions.filter(alerts)
        return Events(*(self._with_duplicates(random, table) for table in (decisions, confirmations)))

    def _conditions(self, start: int, phase: Phase) -> tuple[float, float]:
        """The hour's expected decisions and prevalence."""
        scenario = self._scenario
        volume, log_odds = scenario.per_day / 24, logit(phase.prevalence)
        if scenario.seasons:
            daily, weekly = (
                np.sin(2 * np.pi * (start % DAY) / DAY),
                np.sin(2 * np.pi * (start % (7 * DAY)) / (7 * DAY)),
            )
            volume *= 1 + 0.45 * daily + 0.15 * weekly
            log_odds += -0.3 * daily + 0.1 * weekly
        if scenario.bursts:
            # One day in ten has a burst of one to six hours, with four times the odds.
            day = np.random.default_rng([scenario.seed, (start - scenario.start) // DAY, 1])
            has_burst, first, length = day.random() < 0.1, day.integers(0, 19), day.integers(1, 7)
            if has_burst and first <= (start - scenario.start) % DAY // HOUR < first + length:
                log_odds += np.log(4)
        return float(volume), float(expit(log_odds))

    def _known(self, random: np.random.Generator, times: Times, slowness: Times) -> Times:
        """Log-normal delays, cut off at the horizon so that the truth can be recovered exactly."""
        median = np.maximum(self._scenario.delay * slowness, 1)
        within = ndtr(np.log(max(self._scenario.horizon, 1) / median))
        delays = median * np.exp(ndtri(random.random(len(times)) * within))
        known: Times = times + delays.astype(np.int64) // 1000 * 1000
        return known

    def _with_duplicates(self, random: np.random.Generator, table: pa.Table) -> pa.Table:
        return pa.concat_tables([table, table.filter(random.random(len(table)) < self._scenario.duplicates)])


def _scrambled(numbers: Times, seed: int) -> NDArray[np.uint64]:
    """Distinct, and in no order, as real ids mostly are."""
    return (
        (numbers.astype(np.uint64) + np.uint64(seed % 2**20 << 40)) * np.uint64(0x9E3779B97F4A7C15) % np.uint64(2**60)
    )


def _names(prefix: str, numbers: NDArray[np.integer]) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")
