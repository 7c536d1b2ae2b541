"""Files followed as they grow, are rotated, or are replaced by a fresh export.

Reading a file again counts nothing twice, so whenever there is doubt it is read from its start.
"""

import io
import os
import time
import zlib
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from monitor.config.source import Source
from monitor.sources.batch import MAX_RECORD_BYTES, Batch, Positions, new_origin
from monitor.sources.files import matching, no_file
from monitor.sources.formats import OpenFile, explained
from monitor.sources.text_file import Cursor, TextFile

# A CSV line without its ending is taken once the file has been quiet for so many seconds.
# A writer that is known to end its lines is more likely to be in the middle of one.
_QUIET = 2
_QUIET_IF_LINES_END = 600
_CHECKED_BYTES = 2**20


@dataclass(frozen=True)
class _Mark:
    """How far one file has been read. It is stored under the file's inode, which survives a rename."""

    folder: str
    origin: int = field(default_factory=new_origin)
    offset: int = 0
    line: int = 1
    checksum: int = 0
    # The size and modification time at which nothing was left to read.
    finished: list[int] | None = None
    ends_lines: bool = False
    # The checksum of a last line that was taken without its ending.
    taken: int | None = None


class FollowedFiles:
    def __init__(self, pattern: Path, source: Source, expected: set[str], now: Callable[[], int]) -> None:
        self._pattern = pattern
        self._source = source
        self._expected = expected
        self._now = now

    def read(self, positions: Positions) -> Iterator[Batch]:
        began = self._now()
        marks = {inode: _Mark(**mark) for inode, mark in positions.items()}
        matched = {str(path.stat().st_ino): path for path in matching(self._pattern)}
        if not matched and not marks:
            raise no_file(self._pattern)
        rotated = _renamed({inode: mark for inode, mark in marks.items() if inode not in matched})
        for inode, path in (rotated | matched).items():
            with explained(path), path.open("rb") as stream:
                status = os.fstat(stream.fileno())
                if str(status.st_ino) != inode:
                    return  # Replaced just now. The next round sees it.
                file = OpenFile(path, stream, self._source, self._expected)
                for batch, mark in self._follow(file, status, marks.get(inode)):
                    yield replace(batch, positions={inode: asdict(mark)})
        gone = marks.keys() - rotated.keys() - matched.keys() if matched else set()
        yield Batch(positions=dict.fromkeys(gone), complete_at=began)

    def _follow(self, file: OpenFile, status: os.stat_result, mark: _Mark | None) -> Iterator[tuple[Batch, _Mark]]:
        state = [status.st_size, status.st_mtime_ns]
        if mark and mark.finished == state:
            return
        rewritten = mark and mark.finished and mark.finished[0] >= status.st_size
        if not mark or rewritten or not mark.offset or _checksum(file.stream, mark.offset) != mark.checksum:
            mark = _Mark(str(file.path.parent))
        layout = file.text_file(mark.origin)
        if layout is None:
            for raw in file.whole(mark.origin):
                yield Batch(raw, lag=max(status.st_size - file.stream.tell(), 0)), mark
            yield Batch(), replace(mark, finished=state)
            return
        # Until something follows the header, the header itself may be half written.
        if status.st_size <= layout.start.offset:
            file.stream.seek(max(status.st_size - 1, 0))
            yield Batch(), replace(mark, finished=state, ends_lines=file.stream.read(1) == b"\n")
            return

        cursor = Cursor(mark.offset, mark.line) if mark.offset else layout.start
        file.stream.seek(cursor.offset)
        if mark.taken is not None:
            # The line that was taken early is not read twice, unless it has turned out to be only a part.
            line = file.stream.readline(MAX_RECORD_BYTES)
            if zlib.crc32(line.strip()) == mark.taken and line.endswith(b"\n"):
                cursor = Cursor(cursor.offset + len(line), cursor.line + 1)
                mark = _moved(mark, cursor, file.stream)
            file.stream.seek(cursor.offset)
        for raw, cursor in layout.pieces(file.stream, cursor, final=False):  # noqa: B020
            mark = _moved(mark, cursor, file.stream)
            yield Batch(raw, lag=max(status.st_size - cursor.offset, 0)), mark
            # A file that grows as fast as it is read would never end the round.
            if cursor.offset > status.st_size:
                return
        yield from self._last_line(file, layout, status, _moved(mark, cursor, file.stream, mark.taken))

    def _last_line(
        self, file: OpenFile, layout: TextFile, status: os.stat_result, mark: _Mark
    ) -> Iterator[tuple[Batch, _Mark]]:
        """People save files without a last line ending, and programs leave lines half written."""
        finished = replace(mark, finished=[status.st_size, status.st_mtime_ns])
        file.stream.seek(mark.offset)
        rest = file.stream.read(max(status.st_size - mark.offset, 0))
        if not rest.strip() or zlib.crc32(rest.strip()) == mark.taken:
            yield Batch(), replace(finished, ends_lines=mark.ends_lines or not rest)
            return
        # Half a JSON object is never valid, but half a CSV line may be.
        if layout.dialect:
            wait = status.st_mtime + (_QUIET_IF_LINES_END if mark.ends_lines else _QUIET) - time.time()
            if wait > 0 and mark.ends_lines:
                return
            time.sleep(min(max(wait, 0), _QUIET))
            if os.fstat(file.stream.fileno()).st_mtime_ns != status.st_mtime_ns:
                return
        raw, _, lines = layout.parse(memoryview(rest), mark.line, final=True)
        if lines > 1:  # A stray quote held these back.
            yield Batch(raw), _moved(finished, Cursor(status.st_size, mark.line + lines), file.stream)
        elif not layout.dialect or rest.count(layout.dialect.delimiter.encode()) + 1 >= len(layout.dialect.header):
            yield Batch(replace(raw, provisional=True)), replace(finished, taken=zlib.crc32(rest.strip()))
        else:
            yield Batch(), finished

    def stored(self, positions: Positions) -> None:
        """Files need no acknowledgement."""

    def reset(self) -> None:
        """Nothing stays open between rounds."""


def _moved(mark: _Mark, cursor: Cursor, stream: io.BufferedIOBase, taken: int | None = None) -> _Mark:
    return replace(mark, **asdict(cursor), checksum=_checksum(stream, cursor.offset), taken=taken)


def _checksum(stream: io.BufferedIOBase, offset: int) -> int:
    """Of both ends of what has been read, to notice a file that was written afresh in place."""
    length = min(offset, _CHECKED_BYTES)
    start, end = (os.pread(stream.fileno(), length, at) for at in (0, offset - length))
    return zlib.crc32(end, zlib.crc32(start))


def _renamed(marks: dict[str, _Mark]) -> dict[str, Path]:
    """Where these files are now, if still in their folders: a rotated file may have lines not yet read."""
    found = {}
    for folder in {mark.folder for mark in marks.values() if Path(mark.folder).is_dir()}:
        for entry in os.scandir(folder):
            mark = marks.get(str(entry.inode()))
            if mark and mark.offset and entry.is_file():
                with explained(Path(entry)), Path(entry).open("rb") as stream:
                    # An inode may have been reused for a file that is none of ours.
                    if _checksum(stream, mark.offset) == mark.checksum:
                        found[str(entry.inode())] = Path(entry)
    return found
