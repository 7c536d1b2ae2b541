"""What a simulated stream is like."""

from dataclasses import dataclass
from typing import Literal

from monitor.times import DAY, HOUR


@dataclass(frozen=True)
class Phase:
    """The world and the detector, from `after` the stream's start on."""

    after: int = 0
    prevalence: float = 0.1
    true_positive_rate: float = 0.8
    false_positive_rate: float = 0.1


@dataclass(frozen=True)
class Scenario:
    # On a whole hour.
    start: int
    phases: tuple[Phase, ...] = (Phase(),)
    seed: int = 1
    per_day: float = 10_000
    by: Literal["id", "entity"] = "id"
    population: Literal["decisions", "alerts"] = "decisions"
    entities: int = 20
    horizon: int = DAY
    # The median delay of a confirmation. A missed incident takes three times as long to come to light.
    delay: int = HOUR
    seasons: bool = True
    bursts: bool = True
    duplicates: float = 0.0
