"""How deep JSON is nested, found without a parser, because parsers give up at different depths."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from monitor.sources.batch import bytes_of

MAX_DEPTH = 200


def _depths(text: bytes) -> NDArray[np.int32]:
    """For each byte, how many arrays and objects are around it. A bracket is inside its own."""
    codes = np.frombuffer(text.replace(b"\\\\", b"__").replace(b'\\"', b"__"), np.uint8)
    unquoted = ~np.logical_xor.accumulate(codes == ord('"'))
    opens, closes = (((codes == one) | (codes == other)) & unquoted for one, other in (b"[{", b"]}"))
    depths = np.cumsum(opens.view(np.int8) - closes.view(np.int8), dtype=np.int32)
    depths += closes
    return depths


def too_deep(texts: pa.ChunkedArray, longest: int) -> NDArray[np.bool_]:
    """Which records are nested too deep. Those over `longest` bytes are not looked at."""
    found = np.zeros(len(texts), np.bool_)
    lengths = pc.binary_length(texts).fill_null(0).to_numpy()
    # Each level takes two brackets, which rules out most feeds at next to no cost.
    suspected = (lengths > 2 * MAX_DEPTH) & (lengths <= longest)
    if suspected.any():
        suspected &= np.concatenate([_openings(chunk) for chunk in texts.chunks if len(chunk)]) > MAX_DEPTH
    for row in np.flatnonzero(suspected):
        found[row] = _depths(texts[row].as_py().encode()).max() > MAX_DEPTH
    return found


def _openings(texts: pa.StringArray) -> NDArray[np.intp]:
    """How many `[` and `{` each has. On the bytes themselves, this is several times quicker than a pattern."""
    data, bounds = bytes_of(texts)
    codes, piece = np.frombuffer(data, np.uint8), 2**18
    # The two differ in one bit. Small pieces stay in the processor's cache.
    found = [np.flatnonzero(codes[at : at + piece] | 0x20 == ord("{")) + at for at in range(0, bounds[-1], piece)]
    return np.diff(np.searchsorted(np.concatenate([np.empty(0, np.intp), *found]), bounds))


def pruned(array: bytes) -> bytes:
    """The array with its deepest parts emptied. It can then be parsed, and the same elements are still too deep."""
    kept = _depths(array) <= MAX_DEPTH + 1
    # The first and last byte of each part that goes are its brackets, which stay.
    kept[1:-1] |= kept[:-2] | kept[2:]
    return np.frombuffer(array, np.uint8)[kept].tobytes()
