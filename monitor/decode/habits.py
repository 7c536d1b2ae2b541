"""How a source writes dates and numbers, where its own values prove it."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

# As a decimal mark: even 1.234 is ambiguous, as it is between semicolons.
UNSURE = "?"
_READINGS_KEPT = 200
_ENOUGH_TO_PROVE = 20_000
_THOUSANDS = r"[1-9]\d{0,2}\.\d{3}"


class Habits(NamedTuple):
    day_first: bool | None = None
    decimal: str | None = None
    # Whether a number such as 1.234 was read as about one, with nothing to prove it.
    assumed_point: bool = False

    @property
    def is_refuted(self) -> bool:
        return self.assumed_point and self.decimal == ","

    def with_decimal_of(self, numbers: Iterable[pa.ChunkedArray], delimiter: str) -> "Habits":
        """Where numbers are written 0,5 or 12,50 and never 0.5, 1.234 is over a thousand; and the other way round."""
        if self.decimal not in (None, UNSURE):
            return self
        columns = list(numbers)
        proven = [mark for mark, other in (",.", ".,") if any(_proves(column, mark, other) for column in columns)]
        decimal = proven[0] if len(proven) == 1 else UNSURE if delimiter == ";" else None
        is_open = not (proven or decimal)
        assumed = self.assumed_point or (is_open and any(_has(column, ".", _THOUSANDS) for column in columns))
        return self._replace(decimal=decimal, assumed_point=assumed)

    def with_order_of(self, dates: list[str]) -> "Habits":
        """25/04/2026 shows that 03/04/2026 is in April."""
        numbers = [[int(number) for number in re.findall(r"\d+", date)[:2]] for date in dates]
        day_first, month_first = (any(12 < pair[at] <= 31 for pair in numbers) for at in (0, 1))
        return self if day_first == month_first else self._replace(day_first=day_first)


class Memory:
    """The habits of each reading of a file, so that its later lines are read like its first."""

    def __init__(self) -> None:
        self._habits: dict[str, Habits] = {}

    def of(self, reading: str) -> Habits:
        return self._habits.get(reading, Habits())

    def keep(self, reading: str, habits: Habits) -> None:
        if habits != Habits():
            self._habits.pop(reading, None)
            self._habits = dict([*self._habits.items(), (reading, habits)][-_READINGS_KEPT:])

    def saved(self) -> dict[str, Any]:
        return {reading: list(habits) for reading, habits in self._habits.items()}

    def restore(self, saved: dict[str, Any]) -> None:
        self._habits = {reading: Habits(*habits) for reading, habits in saved.items()}


def _proves(column: pa.ChunkedArray, mark: str, other: str) -> bool:
    """Whether the column has a number in which `mark` can only be the decimal one."""
    fraction = rf"\d+\{mark}(\d\d?|\d{{4,}})|(0|\d{{4,}})\{mark}\d+|\d{{1,3}}(\{other}\d{{3}})+\{mark}\d+"
    return _has(column, mark, fraction)


def _has(column: pa.ChunkedArray, mark: str, number: str) -> bool:
    marked = column.filter(pc.match_substring(column, mark))[:_ENOUGH_TO_PROVE]
    return bool(pc.any(pc.match_substring_regex(marked, rf"^\s*-?({number})\s*$")).as_py())
