"""Files read once, to their end: for reports and for history."""

import glob
from collections.abc import Iterator
from pathlib import Path

from monitor.config.source import Source
from monitor.errors import UserError
from monitor.sources.batch import Batch, new_origin
from monitor.sources.formats import OpenFile, explained


def matching(pattern: Path) -> list[Path]:
    if pattern.is_file():
        return [pattern]
    # The folders that exist as written are not patterns, whatever brackets their names have.
    base = next(parent for parent in pattern.absolute().parents if parent.is_dir())
    names = glob.glob(str(pattern.absolute().relative_to(base)), root_dir=base, recursive=True)  # noqa: PTH207
    return [path for name in sorted(names) if (path := base / name).is_file()]


def no_file(pattern: Path) -> UserError:
    if pattern.is_dir():
        return UserError(f"{pattern} is a folder. Name its files with a pattern, such as {pattern / '*.csv'}.")
    return UserError(f"{pattern}: no such file. A path is relative to the settings file.")


def read_once(pattern: Path, source: Source, expected: set[str]) -> Iterator[Batch]:
    """Raises UserError if no file matches, or one cannot be read."""
    if not (paths := matching(pattern)):
        raise no_file(pattern)
    left = sum(path.stat().st_size for path in paths)
    for path in paths:
        with explained(path), path.open("rb") as stream:
            for raw in OpenFile(path, stream, source, expected).whole(new_origin()):
                yield Batch(raw, lag=max(left - stream.tell(), 0))
            left -= path.stat().st_size
