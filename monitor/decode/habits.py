"""How a source writes dates and numbers, where its own values prove it. Nothing is guessed."""

import re
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from monitor.sources.batch import Raw


@dataclass(frozen=True)
class Habits:
    day_first: bool | None = None
    decimal: str | None = None

    def with_decimal_of(self, raw: Raw) -> "Habits":
        """In a file with 0,5 or 12,50 and no 0.5 in it, 1.234 is over a thousand; and the other way round."""
        if self.decimal or raw.delimiter is None:
            return self
        cells = [raw.records[f"c{index}"][:5000] for index in range(len(raw.header or ()))]
        marks = {",": ".", ".": ","}
        proven = [mark for mark, other in marks.items() if any(_proves(column, mark, other) for column in cells)]
        return replace(self, decimal=proven[0]) if len(proven) == 1 else self

    def with_order_of(self, dates: list[str]) -> "Habits":
        """25/04/2026 shows that 03/04/2026 is in April."""
        numbers = [[int(number) for number in re.findall(r"\d+", date)[:2]] for date in dates]
        day_first, month_first = (any(12 < pair[at] <= 31 for pair in numbers) for at in (0, 1))
        return self if day_first == month_first else replace(self, day_first=day_first)


def _proves(column: pa.ChunkedArray, mark: str, other: str) -> bool:
    """Whether the column has a number in which `mark` can only be the decimal one."""
    fraction = rf"\d+\{mark}(\d\d?|\d{{4,}})|0\{mark}\d+|\d{{1,3}}(\{other}\d{{3}})+\{mark}\d+"
    return bool(pc.any(pc.match_substring_regex(column, rf"^\s*-?({fraction})\s*$")).as_py())
