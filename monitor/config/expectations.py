"""What detectors are held to: their baselines and their objectives."""

from fnmatch import fnmatchcase
from typing import Annotated, Self, TypeVar

from pydantic import BeforeValidator, Field, field_validator, model_validator

from monitor.config.base import Duration, Section, Text
from monitor.times import DAY, parse_time

T = TypeVar("T")


def _share(given: object) -> object:
    try:
        share = float(str(given).removesuffix("%")) / (100 if str(given).endswith("%") else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise ValueError("write a share such as 0.8 or 80%")
    return share


Share = Annotated[float, BeforeValidator(_share)]


class Stated(Section):
    """Figures from an offline evaluation. Those that are left out, and do not follow from the others, are learned."""

    prevalence: Share | None = None
    precision: Share | None = None
    recall: Share | None = None
    false_positive_rate: Share | None = None

    @model_validator(mode="after")
    def _can_all_hold(self) -> Self:
        given, implied = self.precision, self.model_copy(update={"precision": None}).levels().get("precision")
        if given is not None and implied is not None and abs(given - implied) > 0.02:
            raise ValueError(f"the other three figures make precision {implied:.1%}, not {given:.1%}. Leave it out")
        if self.levels().get("false_positive_rate", 0) > 1:
            raise ValueError("no detector can have this precision and recall at this prevalence")
        return self

    def levels(self, itemwise: bool = True) -> dict[str, float]:
        """With what follows from them, where recall is a share of the decisions."""
        figures: dict[str, float] = self.model_dump(exclude_none=True)
        if not itemwise or self.prevalence is None or self.recall is None or self.prevalence == 1:
            return figures
        found, clean = self.prevalence * self.recall, 1 - self.prevalence
        if self.precision and self.false_positive_rate is None:
            figures["false_positive_rate"] = found * (1 / self.precision - 1) / clean
        if alerts := "false_positive_rate" in figures and found + clean * figures["false_positive_rate"]:
            figures = {"precision": found / alerts, "alert_rate": alerts} | figures
        return figures


class Baseline(Section):
    learn: Duration = 28 * DAY
    since: Annotated[int, BeforeValidator(lambda given: parse_time(str(given)))] | None = None
    stated: dict[Text, Stated] = {}

    @field_validator("learn")
    @classmethod
    def _whole_days(cls, learn: int) -> int:
        if not DAY <= learn <= 366 * DAY or learn % DAY:
            raise ValueError("a baseline is learned from 1 to 366 whole days, such as 28d")
        return learn


class Objective(Section):
    min_precision: Share | None = None
    min_recall: Share | None = None
    max_alerts_per_day: float | None = Field(None, ge=0)
    window: Duration = Field(7 * DAY, gt=0)

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if not self.targets:
            raise ValueError("give `min_precision`, `min_recall` or `max_alerts_per_day`")
        return self

    @property
    def targets(self) -> dict[str, float]:
        return self.model_dump(exclude_none=True, exclude={"window"})


def entry_for(entries: dict[str, T], scope: str, name: str) -> T | None:
    """The entry under this name, or for a detector under the first pattern that fits it."""
    if scope != "detector":
        return entries.get(name or "combined")
    fitting = (entry for pattern, entry in entries.items() if fnmatchcase(name, pattern))
    return entries.get(name) or next(fitting, None)
