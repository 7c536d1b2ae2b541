"""Files followed as they grow, are rotated, or are replaced by a fresh export.

Reading a file again counts nothing twice, so whenever there is doubt it is read from its start.
"""

import io
import json
import os
import time
import zlib
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from monitor.config.source import Source
from monitor.sources.batch import MAX_RECORD_BYTES, Batch, Positions, Raw, new_origin
from monitor.sources.files import matching, no_file
from monitor.sources.formats import OpenFile, explained
from monitor.sources.text_file import Cursor, TextFile

# A last line without its ending may be half written. It is taken in any case after the longer of these.
_SHORT_QUIET_SECONDS = 2
_LONG_QUIET_SECONDS = 600
_CHECKED_BYTES = 2**20


@dataclass(frozen=True)
class _Mark:
    """How far one file has been read. It is stored under the file's inode, which survives a rename."""

    path: str
    edition: int = 0
    origin: int = field(default_factory=new_origin)
    offset: int = 0
    line: int = 1
    checksum: int = 0
    # The size and modification time when it was last looked at, and whether anything was left to read.
    seen: list[int] | None = None
    finished: bool = False
    # Whether a program is seen to append to it.
    grows: bool = False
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
        # A time, because a count would start again whenever the source is read afresh, and lose to stored ones.
        editions = {mark.path: max(began, mark.edition + 1) for mark in sorted(marks.values(), key=lambda m: m.edition)}
        rotated = _renamed({inode: mark for inode, mark in marks.items() if inode not in matched})
        for inode, path in (rotated | matched).items():
            with explained(path), path.open("rb") as stream:
                status = os.fstat(stream.fileno())
                if str(status.st_ino) != inode:
                    return  # Replaced just now. The next round sees it.
                file = OpenFile(path, stream, self._source, self._expected)
                for batch, mark in self._follow(file, status, marks.get(inode), editions.get(str(path), 0)):
                    raw = batch.raw and replace(batch.raw, edition=mark.edition)
                    yield replace(batch, raw=raw, positions={inode: asdict(mark)})
        if not matched:
            raise no_file(self._pattern)
        gone = marks.keys() - rotated.keys() - matched.keys()
        yield Batch(positions=dict.fromkeys(gone), complete_at=began)

    def _follow(
        self, file: OpenFile, status: os.stat_result, mark: _Mark | None, next_edition: int
    ) -> Iterator[tuple[Batch, _Mark]]:
        state, before = [status.st_size, status.st_mtime_ns], mark
        if mark and mark.seen == state and mark.finished:
            return
        if mark and mark.seen and mark.seen != state:
            appended = status.st_size > mark.seen[0] and _checksum(file.stream, mark.offset) == mark.checksum
            mark = replace(mark, grows=True) if appended else None
        mark = replace(mark or _Mark(str(file.path), next_edition), seen=state, finished=False)
        layout = file.text_file(mark.origin)
        if layout is None:
            mark = _Mark(str(file.path), next_edition, seen=state)
            for raw in file.whole(mark.origin):
                yield Batch(raw, lag=max(status.st_size - file.stream.tell(), 0)), mark
            yield Batch(), replace(mark, finished=True)
            return
        # Until something follows the header, the header itself may be half written.
        if status.st_size <= layout.start.offset:
            yield Batch(), replace(mark, finished=True)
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
        raw_or_none, mark = _last_line(file.stream, layout, status, _moved(mark, cursor, file.stream, mark.taken))
        if mark != before:
            yield Batch(raw_or_none), mark

    def stored(self, positions: Positions) -> None:
        """Files need no acknowledgement."""

    def reset(self) -> None:
        """Nothing stays open between rounds."""


def _last_line(
    stream: io.BufferedIOBase, layout: TextFile, status: os.stat_result, mark: _Mark
) -> tuple[Raw | None, _Mark]:
    """People save files without a last line ending, and programs leave lines half written."""
    stream.seek(mark.offset)
    rest = stream.read(max(status.st_size - mark.offset, 0))
    if not rest.strip() or zlib.crc32(rest.strip()) == mark.taken:
        return None, replace(mark, finished=True)
    quiet = time.time() - status.st_mtime
    if quiet < _LONG_QUIET_SECONDS and not (layout.dialect or _is_json(rest)):
        return None, mark
    if quiet < _LONG_QUIET_SECONDS and layout.dialect:
        # Half a JSON object is never valid, but half a CSV line may be.
        earlier = os.pread(stream.fileno(), 4096, max(mark.offset - 4096, layout.start.offset))[
            : mark.offset - layout.start.offset
        ]
        if mark.grows or not layout.dialect.looks_whole(rest, earlier):
            return None, mark
        time.sleep(min(max(_SHORT_QUIET_SECONDS - quiet, 0), _SHORT_QUIET_SECONDS))
        if os.fstat(stream.fileno()).st_mtime_ns != status.st_mtime_ns:
            return None, mark
    raw, _, lines = layout.parse(memoryview(rest), mark.line, final=True)
    if lines > 1:  # A stray quote held these back.
        return raw, _moved(replace(mark, finished=True), Cursor(status.st_size, mark.line + lines), stream)
    return raw, replace(mark, finished=True, taken=zlib.crc32(rest.strip()))


def _is_json(text: bytes) -> bool:
    try:
        json.loads(text.decode("utf-8", "replace"))
    except (ValueError, RecursionError):
        return False
    return True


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
    for folder in filter(Path.is_dir, {Path(mark.path).parent for mark in marks.values()}):
        for entry in os.scandir(folder):
            mark = marks.get(str(entry.inode()))
            if mark and mark.offset and entry.is_file():
                with explained(Path(entry)), Path(entry).open("rb") as stream:
                    # An inode may have been reused for a file that is none of ours.
                    if _checksum(stream, mark.offset) == mark.checksum:
                        found[str(entry.inode())] = Path(entry)
    return found
