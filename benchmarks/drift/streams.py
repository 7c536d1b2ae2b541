"""Seeded streams of hourly counts, as the ledger would hold them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter
from scipy.special import expit, logit, ndtr

from monitor.drift.history import NO_DELAY, Cell, Counts, Floats, Rows, bin_of, bin_start
from monitor.times import DAY, HOUR, parse_time

START = parse_time("2026-01-05")
HORIZON = 14 * DAY
_EDGES = np.minimum([bin_start(at) for at in range(int(bin_of(np.array(HORIZON))) + 2)], HORIZON) / HOUR

Random = np.random.Generator


class Change(NamedTuple):
    """From an hour on: factors on prevalence, on the share of incidents missed, on false alerts and on delays."""

    hour: int = 0
    prevalence: float = 1
    misses: float = 1
    false_alerts: float = 1
    delays: float = 1


@dataclass(frozen=True)
class World:
    # Prevalence, and the true and false positive rates.
    rates: tuple[float, float, float]
    # For so many hours: the traffic, and what is added to the log odds of the three rates.
    conditions: Callable[[Random, int], tuple[Floats, Floats]]
    # The share of confirmations that come within so many hours, for alerted and for missed incidents.
    delays: Callable[[Floats, bool], Floats]


def _autoregressive(random: Random, hours: int, spread: float, memory: float) -> Floats:
    keep = np.exp(-1 / memory)
    shocks = random.normal(0, spread * np.sqrt(1 - keep**2), (3, hours + 500))
    noise: Floats = lfilter([1], [1, -keep], shocks)[:, 500:]
    return noise


def _realistic(random: Random, hours: int) -> tuple[Floats, Floats]:
    def cycles(rows: int, daily: float, weekly: float) -> Floats:
        turns = 2 * np.pi * (np.arange(hours) / np.array([24, 168])[:, None, None] + random.random((2, rows, 1)))
        both: Floats = daily * np.sin(turns[0]) + weekly * np.sin(turns[1])
        return both

    bursts = np.zeros((3, hours))
    for row, first in zip(*np.nonzero(random.random((3, hours)) < 1 / 240), strict=True):
        bursts[row, first : first + random.integers(1, 7)] = np.log(4)
    odds = _autoregressive(random, hours, 0.2, 6) + cycles(3, 0.2, 0.2) + bursts
    return 1 + cycles(1, 0.4, 0.2)[0], odds


def _wandering(random: Random, hours: int) -> tuple[Floats, Floats]:
    traffic, odds = _realistic(random, hours)
    return traffic, odds + _autoregressive(random, hours, 0.15, 72)


def _office(random: Random, hours: int) -> tuple[Floats, Floats]:
    """Office hours far from UTC, holidays, growth, heavy-tailed days, and rougher nights."""
    local = np.arange(hours) + random.integers(0, 24)
    day = local // 24
    is_working = (day % 7 < 5) & (random.random(day.max() + 1) > 1 / 40)[day] & (local % 24 >= 8) & (local % 24 < 18)
    traffic = np.where(is_working, 5.0, 1.0) * np.exp(0.002 * day) * random.gamma(20, 1 / 20, hours)
    odds = 0.08 * random.standard_t(3, (3, day.max() + 1))[:, day] + random.laplace(0, 0.15, (3, hours))
    return traffic / traffic.mean(), odds + np.outer([0.4, -0.2, 0.2], ~is_working)


def _log_normal(hours: Floats, alerted: bool) -> Floats:
    share: Floats = ndtr(np.log(np.maximum(hours, 1e-9) / (12 if alerted else 72)))
    return share


def _review_or_dispute(hours: Floats, alerted: bool) -> Floats:
    reviewed = 0.6 if alerted else 0.1
    share: Floats = reviewed * -np.expm1(-hours / 3) + (1 - reviewed) * -np.expm1(-((hours / 130) ** 2))
    return share


WORLDS = {
    "realistic": World((0.1, 0.8, 0.1), _realistic, _log_normal),
    "wandering": World((0.1, 0.8, 0.1), _wandering, _log_normal),
    "office": World((0.02, 0.65, 0.015), _office, _review_or_dispute),
}


class Stream:
    def __init__(self, world: World, alerts_a_day: float, days: int, seed: list[int], change: Change) -> None:
        self._world, self._change = world, change
        self._random = random = np.random.default_rng(seed)
        self.hours = np.arange(days * 24)
        prevalence, found, false = world.rates
        moved = (prevalence * change.prevalence, 1 - (1 - found) * change.misses, false * change.false_alerts)
        rates = np.where(self.hours >= change.hour, np.array(moved)[:, None], np.array(world.rates)[:, None])
        traffic, odds = world.conditions(random, len(self.hours))
        shares = expit(logit(rates) + odds)
        items = random.poisson(traffic * alerts_a_day / 24 / (prevalence * found + (1 - prevalence) * false))
        incidents = random.binomial(items, shares[0])
        self.tp, self.fp = random.binomial(incidents, shares[1]), random.binomial(items - incidents, shares[2])
        self.fn, self.tn = incidents - self.tp, items - incidents - self.fp

    def counts(self, until: int | None = None) -> Counts:
        """As they stand at the start of an hour; by default with every confirmation in."""
        hours = self.hours[:until]
        ages = np.full(len(hours), np.inf) if until is None else until - hours - 0.5
        pace = np.where(hours >= self._change.hour, self._change.delays, 1)[:, None]
        counts = {}
        for alert, true, false in ((True, self.tp, self.fp), (False, self.fn, self.tn)):
            within = self._world.delays(np.minimum(_EDGES, ages[:, None]) / pace, alert)
            chances = np.diff(within / self._world.delays(_EDGES[-1:] / pace, alert), append=1).clip(0)
            by_bin = self._random.multinomial(true[hours], chances / chances.sum(axis=1, keepdims=True))
            hour, delay_bin = np.nonzero(by_bin[:, :-1])
            counts[Cell("decision", alert, "true")] = _rows(hour, delay_bin, by_bin[hour, delay_bin])
            silent = false[hours] + by_bin[:, -1]
            counts[Cell("decision", alert, "none")] = _rows(hours, np.full(len(hours), NO_DELAY), silent)
        return counts


def _rows(hours: np.ndarray, delay_bins: np.ndarray, n: np.ndarray) -> Rows:
    return Rows(START + hours * HOUR, delay_bins, *[n.astype(float)] * 3)
