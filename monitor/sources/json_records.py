"""Bytes as a column of JSON records, without a Python object for each."""

import json
from codecs import BOM_UTF8
from typing import Any

import numpy as np
import pyarrow as pa
import stringzilla

from monitor.errors import UserError
from monitor.sources.nesting import pruned


def as_text(records: pa.Array) -> tuple[pa.Array, bool]:
    """Binary values as text, and whether any was damaged. One bad byte would fail the cast of them all."""
    try:
        return records.cast(pa.string()), False
    except pa.ArrowInvalid:
        texts = [None if value is None else value.decode("utf-8", "replace") for value in records.to_pylist()]
        return pa.array(texts, pa.string()), True


def split_lines(data: bytes | memoryview) -> pa.Array:
    """The lines, with their endings, as binary values that share the memory of `data`."""
    view = np.frombuffer(data, np.uint8)
    # Small pieces keep the comparison's result in the processor's cache.
    piece = 2**20
    ends = [np.flatnonzero(view[at : at + piece] == 10) + at + 1 for at in range(0, len(view), piece)]
    unfinished = [[len(view)]] if len(view) and view[-1] != 10 else []
    offsets = np.concatenate([[0], *ends, *unfinished]).astype(np.int32)
    return pa.Array.from_buffers(pa.binary(), len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)])


def count_lines(data: bytes) -> int:
    """Those that are ended."""
    return int(stringzilla.count(data, b"\n"))


def as_lines(data: bytes) -> bytes:
    """One object, an array of them, or JSON Lines, as JSON Lines. Raises UserError for a broken array."""
    data = data.removeprefix(BOM_UTF8)
    if data.lstrip().startswith(b"["):
        try:
            return _elements(data)
        except (ValueError, RecursionError) as error:
            raise UserError(f"this is not a valid JSON array: {error}") from None
    try:
        _parsed(data)
    except (ValueError, RecursionError):
        return data if data.endswith(b"\n") else data + b"\n"
    return data.replace(b"\n", b" ") + b"\n"


def _parsed(data: bytes) -> Any:
    # The standard parser keeps long integers whole, and reads the NaN that Python programs write.
    return json.loads(data.decode("utf-8", "surrogateescape"))


def _elements(array: bytes) -> bytes:
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    try:
        records = list(map(encode, _parsed(array)))
    except RecursionError:
        # One element that is too deep must not cost the others.
        records = list(map(encode, _parsed(pruned(array))))
    return "\n".join([*records, ""]).encode("utf-8", "surrogatepass")


def numbered(first: int, count: int) -> pa.Array:
    return pa.array(np.arange(first, first + count, dtype=np.int64))
