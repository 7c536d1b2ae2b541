"""Finds the pair of columns on which two feeds join."""

import math
import re
from dataclasses import dataclass
from typing import Literal

from monitor.errors import UserError
from monitor.onboarding.profile import Column, Profile


@dataclass(frozen=True)
class Key:
    by: Literal["id", "entity"]
    decisions: Column
    confirmations: Column
    # How many of the confirmations' distinct values the decisions have too.
    shared: int

    @property
    def coverage(self) -> float:
        return self.shared / len(self.confirmations.values)

    @property
    def score(self) -> float:
        named = sum(column.rank(self.by) is not None for column in (self.decisions, self.confirmations))
        # Beside `payment_id`, a plain `id` is the confirmation's own, and may match by counting from 1 too.
        own = self.confirmations.path.lower() == "id"
        return self.coverage * math.log(2 + self.shared) * (1 + named) * (0.7 if own else 1)


def _without_prefix(exact: set[str]) -> set[str]:
    """A difference that `check` can name, and the mapping can undo."""
    bare = {re.sub(r"^\D+0*|^0+", "", value) for value in exact} - {""}
    return bare if len(bare) == len(exact) else exact


def find_key(decisions: Profile, confirmations: Profile) -> Key:
    """Raises UserError if nothing suggests one."""
    ours, theirs = (
        [
            column
            for column in side.others
            if not column.fractional and (not column.boolean or column.rank("id") is not None)
        ]
        for side in (decisions, confirmations)
    )
    detector = decisions.named("detector")
    detectors = min(len(detector.values), 20) if detector else 1
    folded = {id(column): set(map(str.lower, column.values)) for column in (*ours, *theirs)}
    keys = []
    for left in ours:
        per_item = len(left.values) * detectors >= left.filled / 2 and (
            left.rank("entity") is None or left.rank("id") is not None
        )
        for right in theirs:
            shared = len(folded[id(left)] & folded[id(right)])
            if not shared and left.path.lower() == right.path.lower():
                shared = len(_without_prefix(folded[id(left)]) & _without_prefix(folded[id(right)]))
            if shared:
                keys.append(Key("id" if per_item else "entity", left, right, shared))

    by_entity = [key for key in keys if key.by == "entity" and key.coverage >= 0.3]
    named = [key for key in by_entity if key.confirmations.rank("entity") is not None]
    lasting = confirmations.named("end", confirmations.times) or confirmations.named("duration", confirmations.others)
    # Incidents that last, on something that has a name, are not about single items, whatever their ids match.
    likely = named if lasting and named else [key for key in keys if key.by == "id" and key.coverage >= 0.05]
    if likely := likely or named or (by_entity if lasting else []):
        return max(likely, key=lambda key: key.score)

    roles: list[Literal["id", "entity"]] = ["entity", "id"] if lasting else ["id", "entity"]
    for role in roles:
        left_named, right_named = decisions.named(role, ours), confirmations.named(role, theirs)
        if left_named and right_named:
            return Key(role, left_named, right_named, 0)
    raise UserError(
        "Found nothing to join on: no column of one feed shares its values with a column of the other.\n"
        f"{decisions.source.name} has: {decisions.paths}\n{confirmations.source.name} has: {confirmations.paths}"
    )
