"""A progress bar for long inputs, on a terminal only."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_LONG_BYTES = 16 * 2**20


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with the bytes done and the bytes in all."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    with Progress(
        *Progress.get_default_columns(), DownloadColumn(), console=Console(stderr=True), transient=True
    ) as bar:
        task = bar.add_task("Counting", visible=False)
        yield lambda done, total: bar.update(task, completed=done, total=total, visible=total > _LONG_BYTES)
