"""One input: where it is, and how it is read."""

import codecs
from typing import Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import Field, field_validator, model_validator

from monitor.config.base import Duration, LocalPath, Section, Text
from monitor.config.mapping import Condition, Value
from monitor.times import DAY

_RESERVED_PATHS = ("/-/", "/api/", "/metrics/")


class Source(Section):
    kafka: str | None = Field(None, pattern=r"^[A-Za-z0-9._-]{1,249}$")
    file: LocalPath | None = None
    http: str | None = Field(None, pattern=r"^(/[A-Za-z0-9._~-]+)+$")
    name: Text = ""

    fields: dict[str, Value] = {}
    where: Condition = {}
    explode: str | None = None
    open_for: Duration = Field(DAY, le=366 * DAY)
    duration_unit: Literal["ms", "s", "m", "h", "d"] = "s"

    timezone: str = "UTC"
    time_format: str | None = None
    decimal: Literal[".", ","] | None = None
    delimiter: str | None = Field(None, min_length=1, max_length=1)
    encoding: str = "utf-8"

    @model_validator(mode="before")
    @classmethod
    def _named_for_its_place(cls, given: object) -> object:
        if not isinstance(given, dict):
            raise ValueError("write a source as `kafka: TOPIC`, `file: PATH` or `http: /PATH`")
        places = [given[key] for key in ("kafka", "file", "http") if given.get(key)]
        if len(places) != 1:
            raise ValueError("a source has exactly one of `kafka: TOPIC`, `file: PATH` and `http: /PATH`")
        return {"name": str(places[0]), **given}

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, zone: str) -> str:
        try:
            ZoneInfo(zone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError("give a zone's IANA name, such as Europe/Berlin") from None
        return zone

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            return codecs.lookup(encoding).name
        except LookupError:
            raise ValueError("give an encoding that Python knows, such as cp1252 or utf-16") from None

    @model_validator(mode="after")
    def _settings_fit_the_place(self) -> Self:
        if self.http and f"{self.http}/".startswith(_RESERVED_PATHS):
            raise ValueError(f"the daemon keeps {self.http} for itself; choose another path")
        if not self.file and self.model_fields_set & {"delimiter", "encoding"}:
            raise ValueError("`delimiter` and `encoding` apply only to files")
        return self
