"""What a feed's records hold, before any mapping: their columns, and the preset that fits."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from monitor import sql, times
from monitor.config import preset, yaml_text
from monitor.config.kafka import Kafka
from monitor.config.source import Source
from monitor.decode.decoder import open_workspace
from monitor.errors import UserError
from monitor.events import Kind
from monitor.onboarding import sampling
from monitor.sources.batch import Raw

WORDS: dict[str, Any] = yaml_text.parse(Path(__file__).with_name("words.yaml").read_bytes())

_RECORDS = 200_000
_MOST_COLUMNS = 300
_WHOLE_NUMBER = re.compile(r"-?\d+\.0")


def words_of(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


@dataclass(frozen=True)
class Column:
    path: str
    values: Counter[str]
    # The middle one of its times, if it holds times.
    typical_time: float | None
    boolean: bool
    numeric: bool
    fractional: bool
    # Those of its first values that read as true or false.
    truths: dict[str, bool]

    @cached_property
    def filled(self) -> int:
        return self.values.total()

    @cached_property
    def folded(self) -> set[str]:
        return set(map(str.lower, self.values))

    @property
    def examples(self) -> str:
        return ", ".join(value[:40] for value, _ in self.values.most_common(3))

    @cached_property
    def words(self) -> list[str]:
        *parents, last = self.path.split(".")
        # `service.name` is named for the service.
        return words_of(f"{parents[-1]} {last}" if parents and last in ("name", "summary") else last)

    def rank(self, role: str) -> int | None:
        """How well its name fits the role; lower is better. None if it does not fit."""
        known = WORDS["columns"][role]
        ranks = [2 * known.index(word) + (len(self.words) > 1) for word in self.words if word in known]
        return min(ranks) + 100 * (not self.is_named(role)) if ranks else None

    def is_named(self, role: str) -> bool:
        """Whether all of its name says the role."""
        known = {*WORDS["columns"][role], *(WORDS["own_ids"] if role == "id" else ())}
        # `Incident severity` is a severity.
        whose = (*WORDS["own_ids"], "alert", "code") if role == "description" else ()
        return bool(known & {*self.words}) and {*self.words} <= {*known, *whose, *WORDS["fillers"]}

    @property
    def holds_ids(self) -> bool:
        """Such as `Alert ID` with 1, 2, 3, or `Incident` with INC-1; but not a few codes that many records share."""
        is_code = self.numeric and (2 * len(self.values) <= self.filled or "0" in self.values)
        is_named = self.rank("id") is not None or self.is_named("id")
        return is_named and not is_code and all(re.search(r"\d", value) for value in self.values)

    @property
    def named_as_time(self) -> bool:
        return any(self.rank(role) is not None for role in ("time", "known", "start", "end"))

    @property
    def says_the_opposite(self) -> bool:
        return bool({*self.words} & {*WORDS["opposites"]})

    @cached_property
    def counts_rows(self) -> bool:
        """Whether it holds a run of whole numbers with hardly a gap."""
        numbers = [int(value) for value in self.values if value.isdecimal() and len(value) < 20]
        return len(numbers) == len(self.values) and max(numbers) - min(numbers) < 1.2 * len(numbers)


@dataclass(frozen=True)
class Profile:
    source: Source
    preset: str | None
    columns: list[Column]
    # How many records were looked at.
    size: int
    # Whether those are all that the source has.
    complete: bool
    # The array that holds the records, if neither the user nor a preset has named it.
    array: str | None

    def named(self, role: str, among: list[Column] | None = None) -> Column | None:
        fitting = [column for column in (self.columns if among is None else among) if column.rank(role) is not None]
        return min(fitting, key=lambda column: column.rank(role) or 0, default=None)

    @property
    def times(self) -> list[Column]:
        return [column for column in self.columns if column.typical_time]

    @property
    def others(self) -> list[Column]:
        return [column for column in self.columns if not column.typical_time]

    @property
    def lacks_zone(self) -> bool:
        """Whether its times are written without a zone."""
        texts = [next(iter(column.values)) for column in self.times if not column.numeric]
        return any(":" in text and not re.search(r"(Z|UTC|GMT|:\d\d[.,\d]* ?[+-]\d\d)", text) for text in texts)

    @property
    def paths(self) -> str:
        return ", ".join(column.path for column in self.columns)


def profile(source: Source, kind: Kind, kafka: Kafka) -> Profile:
    """Raises UserError if the source cannot be read, or is empty."""
    # With no columns expected, the header is the row with the most words.
    sample = sampling.take(source, kafka, {"$key"}, _RECORDS)
    records = [record for raw in sample.batches for record in _records(raw)]
    if not records:
        raise UserError(f"{source.name}: found no records. They must be JSON objects, or rows under a header.")
    name = _recognise(records[:200], kind)
    inside = source.explode or Source.model_validate({"http": "/x", "preset": name, "secret": None}).explode
    array = None if name or inside else _wrapped_array(records)
    items = [item for record in records for item in _items(record, [array] if array else inside) if item]
    if not items:
        raise UserError(f"{source.name}: its records are empty, or have nothing at the path that `explode` names.")
    texts: dict[str, list[str]] = {}
    for item in items:
        _add_leaves(item, "", texts)
    values = {path: Counter(column) for path, column in texts.items()}
    name = name or _recognise(items[:200], kind)
    return Profile(source, name, _classified(values, source.time_format), len(items), sample.complete, array)


def _wrapped_array(records: list[dict[str, Any]]) -> str | None:
    """An API's answer, such as `{"data": [...]}`: a lone record, or ones that hold nothing else."""
    if len(records) > 1 and any(len(record) > 1 for record in records):
        return None
    arrays = {key: len(v) for key, v in records[0].items() if v and isinstance(v, list) and isinstance(v[0], dict)}
    return max(arrays, key=arrays.__getitem__, default=None)


def _records(raw: Raw) -> Iterator[dict[str, Any]]:
    if raw.header is not None:
        columns = {name: raw.records[f"c{at}"].to_pylist() for at, name in enumerate(raw.header) if name}
        yield from (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
        return
    keys = raw.records["$key"].to_pylist() if "$key" in raw.records.column_names else [None] * len(raw.records)
    for text, key in zip(raw.records["text"].to_pylist(), keys, strict=True):
        with suppress(ValueError, TypeError, RecursionError):
            if isinstance(record := json.loads(text), dict):
                yield record if key is None or key in map(str, record.values()) else record | {"$key": key}


def _at(value: Any, path: str) -> Any:
    for key in path.split("."):
        if isinstance(value, list):
            value = dict(enumerate(value)).get(int(key) if key.isdigit() else -1)
        else:
            value = value.get(key) if isinstance(value, dict) else None
    return value


def _recognise(records: list[dict[str, Any]], kind: Kind) -> str | None:
    fitting = {
        name: len(paths)
        for name in preset.NAMES
        for paths in preset.preset(name).recognise
        if preset.preset(name).kind in (None, kind)
        and any(all(_at(record, path) is not None for path in paths) for record in records)
    }
    return max(fitting, key=fitting.__getitem__, default=None)


def _items(record: dict[str, Any], inside: list[str]) -> list[Any]:
    parts = [_at(record, path) for path in inside] or [record]
    found = next(filter(None, parts), None)
    return found if isinstance(found, list) else [found]


def _add_leaves(value: Any, path: str, texts: dict[str, list[str]]) -> None:
    if isinstance(value, dict):
        for key, inner in value.items():
            _add_leaves(inner, f"{path}.{key}" if path else key, texts)
    elif isinstance(value, list):
        for inner in value:
            if not isinstance(inner, dict | list):
                _add_leaves(inner, path, texts)
    elif value is not None and (text := str(value).strip()) and (path in texts or len(texts) < _MOST_COLUMNS):
        is_whole = text.endswith(".0") and _WHOLE_NUMBER.fullmatch(text)
        texts.setdefault(path, []).append(text[:-2] if is_whole else text)


def _classified(values: dict[str, Counter[str]], time_format: str | None) -> list[Column]:
    """By the decoder's own reading of some of each column's values."""
    pairs = [(path, text) for path, counts in values.items() for text in islice(counts, 300)]
    parameters = {
        "paths": [path for path, _ in pairs] or [""],
        "texts": [text for _, text in pairs] or [""],
        "format": time_format or "%Y-%m-%d",
        "earliest": times.parse_time("2000-01-01"),
        "latest": times.now() + times.DAY,
    }
    with closing(open_workspace()) as workspace:
        kinds = {
            path: kind for path, *kind in workspace.execute(sql.render("onboarding/kinds.sql"), parameters).fetchall()
        }
    columns = []
    for path in values:
        if path in kinds:
            timelike, typical, boolean, numeric, fractional, truths = kinds[path]
            # A ten-digit id looks like an epoch time.
            is_time = timelike >= 0.8 and not (numeric == 1 and {*words_of(path)} & {"id", "number", "ref", "phone"})
            time = typical if is_time else None
            columns.append(
                Column(path, values[path], time, boolean == 1, numeric >= 0.8, fractional, dict(truths or ()))
            )
    return columns
