"""Finds the pair of columns on which two feeds join."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from monitor.errors import UserError
from monitor.onboarding.profile import WORDS, Column, Profile

_SEPARATORS = (",", ";", " ")
_ENOUGH_SHARED = 100


@dataclass(frozen=True)
class Key:
    by: Literal["id", "entity"]
    decisions: Column
    confirmations: Column
    # How many of the confirmations' distinct values the decisions have too, and how many there are.
    shared: int = 0
    total: int = 1
    # The confirmations' cells hold several values, with this between them.
    split: str | None = None
    # They are shared only in lower case; or only without a prefix, which may be what tells two series of ids apart.
    lower: bool = False
    prefixed: bool = False
    # Only the first of the decisions were looked at, so more may be shared.
    sampled: bool = False

    @property
    def coverage(self) -> float:
        return self.shared / self.total

    def covers(self, share: float) -> bool:
        return self.coverage >= share or (self.sampled and self.shared >= _ENOUGH_SHARED)

    @property
    def named(self) -> int:
        return sum(column.rank(self.by) is not None for column in (self.decisions, self.confirmations))

    @property
    def accidental(self) -> bool:
        """Any two tables that number their rows share their numbers."""
        return self.decisions.counts_rows and self.confirmations.counts_rows

    @property
    def score(self) -> float:
        # Beside `payment_id`, a plain `id` is the confirmation's own.
        own = self.confirmations.words == ["id"]
        return self.coverage * math.log(2 + self.shared) * (1 + self.named) * (0.7 if own else 1)


def find_key(decisions: Profile, confirmations: Profile) -> tuple[Key, Key | None]:
    """The likeliest key, and a rival if there is one. Raises UserError if nothing suggests any."""
    ours, theirs = ([column for column in side.columns if _may_be_key(column)] for side in (decisions, confirmations))
    detector = decisions.named("detector")
    detectors = min(len(detector.values), 20) if detector else 1
    keys = [key for left in ours for right in theirs if (key := _pair(left, right, detectors))]
    keys = sorted((replace(key, sampled=not decisions.complete) for key in keys), key=lambda key: -key.score)

    by_id = [key for key in keys if key.by == "id" and key.covers(0.05) and not _is_own_id(key)]
    by_entity = [key for key in keys if key.by == "entity" and key.coverage >= 0.3]
    named = [key for key in by_entity if key.confirmations.rank("entity") is not None]
    lasting = confirmations.named("end", confirmations.times) or confirmations.named("duration", confirmations.others)
    # Incidents that last are not about single items, and neither are two row counters a likelier key than a service.
    entity_first = lasting or all(key.accidental for key in by_id)
    likely = [*named, *by_id] if entity_first else [*by_id, *named]
    if likely := likely or (by_entity if lasting else []):
        rivals = (key for key in likely[1:] if key.by == likely[0].by or likely[0].accidental or key.by == "id")
        return likely[0], next(rivals, None) or _unproven_id(likely[0], ours, theirs)

    roles: list[Literal["id", "entity"]] = ["entity", "id"] if lasting else ["id", "entity"]
    for role in roles:
        left_named, right_named = decisions.named(role, ours), confirmations.named(role, theirs)
        if left_named and right_named:
            return Key(role, left_named, right_named), None
    raise UserError(
        "Found nothing to join on: no column of one feed shares its values with a column of the other.\n"
        f"{decisions.source.name} has: {decisions.paths}\n{confirmations.source.name} has: {confirmations.paths}"
    )


def _unproven_id(key: Key, ours: list[Column], theirs: list[Column]) -> Key | None:
    """Ids that the first decisions do not share with the confirmations, but that later ones may."""
    ids = (
        Key("id", left, right, sampled=True)
        for left in ours
        for right in theirs
        if key.sampled and key.by == "entity" and left.holds_ids and right.holds_ids
    )
    others = (
        each for each in ids if key.decisions is not each.decisions and key.confirmations is not each.confirmations
    )
    return next((each for each in others if each.decisions.words == each.confirmations.words), None)


def _may_be_key(column: Column) -> bool:
    # A long number may look like an epoch time.
    is_time = column.typical_time and (not column.numeric or column.named_as_time)
    return not (is_time or column.fractional or (column.boolean and column.rank("id") is None))


def _is_own_id(key: Key) -> bool:
    """Such as `Case Number` against a plain `id`."""
    own = set(WORDS["own_ids"])
    return key.confirmations.numeric and bool(own & {*key.confirmations.words}) and not own & {*key.decisions.words}


def _pair(left: Column, right: Column, detectors: int) -> Key | None:
    ours, theirs = left.folded, right.folded
    is_alike = left.words == right.words or (left.is_named("id") and right.is_named("id"))
    if prefixed := is_alike and not ours & theirs:
        ours, theirs = _without_prefix(ours), _without_prefix(theirs)
    readings: dict[str | None, set[str]] = {None: theirs}
    for separator in _SEPARATORS:
        if any(separator in value for value in theirs - ours):
            readings[separator] = _parts(theirs, separator)
    split, values = max(readings.items(), key=lambda reading: len(reading[1] & ours) / len(reading[1] or {""}))
    many = len(left.values) * detectors >= left.filled / 2
    per_item = many and (left.rank("entity") is None or left.rank("id") is not None)
    if not (shared := len(values & ours)):
        return None
    key = Key("id" if per_item else "entity", left, right, shared, len(values), split, prefixed=prefixed)
    spelt = _parts(right.values, split)
    exact = len(spelt & left.values.keys())
    if prefixed or exact == sum(value.lower() in ours for value in spelt):
        return key
    # Where case alone tells two of the decisions' ids apart, it matters.
    if per_item and len(ours) < len(left.values):
        return replace(key, shared=exact, total=len(spelt))
    return replace(key, lower=True)


def _parts(values: Iterable[str], separator: str | None) -> set[str]:
    return {part.strip() for value in values for part in (value.split(separator) if separator else [value])} - {""}


def _without_prefix(exact: set[str]) -> set[str]:
    """A difference that `check` can name, and the mapping can undo."""
    bare = {re.sub(r"^\D+0*|^0+", "", value) for value in exact} - {""}
    return bare if len(bare) == len(exact) else exact
