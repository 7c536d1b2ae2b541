"""Seeded streams by id, as columns that a test can alter before they are written."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyarrow import csv

from monitor.times import SECOND, parse_time
from tests.support.inputs import BY_ID, DAY, HOUR, T0, report, write_settings


def step(day, before, after):
    return lambda days: np.where(days < day, before, after)


@dataclass
class World:
    """Each rate is a number, or a function of the day."""

    days: float
    per_day: int = 2400
    prevalence: object = 0.1
    tpr: object = 0.8
    fpr: object = 0.1
    # The median, in seconds, of delays that are cut off at `horizon`. A miss takes three times as long.
    delay: object = 300
    horizon: int = 3600
    seed: int = 1

    def __post_init__(self):
        self.random = np.random.default_rng(self.seed)
        self.day = np.sort(self.random.random(int(self.days * self.per_day))) * self.days
        self.time = T0 + (self.day * DAY).astype(int)
        self.id = np.arange(len(self.day))
        self.incident = self.chance(self.prevalence)
        self.alert = self.alerts()
        delays = self.at(self.delay) * np.where(self.alert, 1, 3) * self.random.lognormal(0, 1, len(self.day))
        self.known = self.time + np.minimum(delays, self.horizon).astype(int)
        self.end = T0 + int(self.days * DAY)

    def at(self, rate):
        return rate(self.day) if callable(rate) else rate

    def chance(self, rate):
        return self.random.random(len(self.day)) < self.at(rate)

    def alerts(self):
        return np.where(self.incident, self.chance(self.tpr), self.chance(self.fpr))

    def in_office_hours(self):
        """Puts off each confirmation until a weekday, from 9 to 17. The first day is a Thursday."""
        hours = np.arange(T0, self.end + self.horizon + 7 * DAY, HOUR)
        working = hours[((hours // DAY + 3) % 7 < 5) & (hours % DAY >= 9 * HOUR) & (hours % DAY < 17 * HOUR)]
        self.known = working[np.searchsorted(working, self.known)] + self.known % HOUR

    def decisions(self, where=None, **more):
        table = pa.table({"id": self.id, "time": self.time, "alert": self.alert} | more)
        return table if where is None else table.filter(where)

    def confirmations(self, where=None, **more):
        """Of the incidents, unless `where` picks the items that get a verdict."""
        table = pa.table({"id": self.id, "time": self.known, "incident": self.incident} | more)
        return table.filter((self.incident if where is None else where) & (self.known < self.end))

    def write(self, folder, settings=None, **tables):
        tables = {"decisions": self.decisions(), "confirmations": self.confirmations()} | tables
        for kind, table in tables.items():
            csv.write_csv(table, folder / f"{kind}.csv")
        join = BY_ID["join"] | {"horizon": f"{self.horizon}s"} | (settings or {}).get("join", {})
        sources = {kind: {"file": f"{kind}.csv"} for kind in tables}
        return write_settings(folder, BY_ID | sources | (settings or {}) | {"join": join})

    def report(self, folder, settings=None, *options, **tables):
        return report(self.write(folder, settings, **tables), "--as-of", self.end, *options)


def alarms(result, *keys):
    return sorted(
        {tuple(alarm[key] for key in keys or ("metric", "direction", "cause")) for alarm in result["drift"]}, key=str
    )


def hours_after(day, time):
    return (parse_time(time) / SECOND - T0 - day * DAY) / 3600
