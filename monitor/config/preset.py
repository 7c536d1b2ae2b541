"""Presets: the settings for a well-known feed, kept as data in presets/."""

from functools import cache
from pathlib import Path
from typing import Any

from monitor.config import yaml_text
from monitor.config.base import Section
from monitor.events import Kind

_FOLDER = Path(__file__).with_name("presets")
NAMES = sorted(path.stem for path in _FOLDER.glob("*.yaml"))


class Requirement(Section):
    why: str
    example: Any
    # It holds only for this join.
    by: str | None = None


class Preset(Section):
    extends: str | None = None
    kind: Kind | None = None
    # A feed that has every path of one of these lists is such a feed.
    recognise: list[list[str]]
    # It posts from the internet, so an `http:` source must check its signature.
    signed: bool = False
    # The fields that only the user can map.
    requires: dict[str, Requirement] = {}
    source: dict[str, Any]

    def under(self, given: dict[str, Any]) -> dict[str, Any]:
        """The given settings on top of the preset's. Fields merge, and filters add up."""
        merged = self.source | given
        if isinstance(given.get("fields"), dict):
            merged["fields"] = self.source.get("fields", {}) | given["fields"]
        if "where" in self.source and "where" in given:
            own = given["where"] if isinstance(given["where"], list) else [given["where"]]
            merged["where"] = [*own, self.source["where"]]
        return preset(self.extends).under(merged) if self.extends else merged


@cache
def preset(name: str) -> Preset:
    """Raises ValueError for an unknown one."""
    if name not in NAMES:
        raise ValueError(f"there is no preset {name!r}. There are {', '.join(NAMES)}")
    return Preset.model_validate(yaml_text.parse((_FOLDER / f"{name}.yaml").read_bytes()))


def preset_fields(name: str | None) -> dict[str, Any]:
    """The fields that a preset maps by itself, as it writes them. Without a preset there are none."""
    fields: dict[str, Any] = preset(name).under({}).get("fields", {}) if name else {}
    return fields
