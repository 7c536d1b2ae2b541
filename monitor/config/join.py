"""How decisions and confirmations are matched."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from monitor.config.base import Duration, Section
from monitor.times import MINUTE

Silence = Literal["negative", "unknown"]


class Unconfirmed(Section):
    """What it means that no verdict came, for alerts and for the other decisions."""

    alerts: Silence
    others: Silence


class Join(Section):
    by: Literal["id", "entity"]
    horizon: Duration
    unconfirmed: Unconfirmed
    before: Duration = 0
    after: Duration = 0
    collapse: Duration = 0

    @field_validator("unconfirmed", mode="before")
    @classmethod
    def _both_sides(cls, given: object) -> object:
        if isinstance(given, dict):
            return given
        if given not in ("negative", "unknown"):
            raise ValueError("write `negative`, `unknown` or `{alerts: ..., others: ...}`")
        return {"alerts": given, "others": given}

    @model_validator(mode="after")
    def _margins_need_entities(self) -> Self:
        if self.by == "id" and (self.before or self.after or self.collapse):
            raise ValueError("`before`, `after` and `collapse` apply only to `by: entity`")
        return self


class Slots(Section):
    """The denominator of an alerts-only feed joined by entity: so many entities, looked at so often."""

    every: Duration
    entities: int = Field(gt=0)

    @field_validator("every")
    @classmethod
    def _at_least_a_minute(cls, every: int) -> int:
        if every < MINUTE:
            raise ValueError("a slot lasts 1m or more")
        return every
