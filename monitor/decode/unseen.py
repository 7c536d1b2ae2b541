"""The paths that no JSON record of a source has had. Leaving them out saves a quarter to a half of the decoding."""

import re
from collections.abc import Iterator
from itertools import pairwise

import pyarrow as pa
import stringzilla

from monitor.sources.batch import bytes_of

_WORD = re.compile(r"[A-Za-z_]\w*", re.ASCII)
# Such a letter may be part of any key.
_ESCAPED_LETTER = re.compile(rb"\\u00(3\d|[46][1-9a-fA-F]|[57][\daA]|5[fF])")
_PIECE_RECORDS = 1024


class Unseen:
    def __init__(self, paths: set[str]) -> None:
        lasts = {path: path.rpartition(".")[2] for path in paths if not path.startswith("$")}
        # However a path is nested, a record that has it has the end of its last key.
        self._endings = {path: f'{last}"'.encode() for path, last in lasts.items() if _WORD.fullmatch(last)}

    def among(self, texts: pa.ChunkedArray) -> frozenset[str]:
        """Those that these records cannot have. A path that was seen stays so, or each batch might need a new plan."""
        is_escaped = False
        for piece in _pieces(texts) if self._endings else ():
            # StringZilla searches ten times as fast as Python does.
            self._endings = {path: end for path, end in self._endings.items() if not stringzilla.contains(piece, end)}
            is_escaped = is_escaped or (stringzilla.contains(piece, b"\\u00") and bool(_ESCAPED_LETTER.search(piece)))
        return frozenset(() if is_escaped else self._endings)


def _pieces(texts: pa.ChunkedArray) -> Iterator[memoryview]:
    """Whole records, few enough to stay in the processor's cache from one search to the next."""
    for data, bounds in map(bytes_of, filter(len, texts.chunks)):
        yield from (data[start:end] for start, end in pairwise([*bounds[::_PIECE_RECORDS], bounds[-1]]))
