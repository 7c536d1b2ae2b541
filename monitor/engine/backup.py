"""Backs a state up while its daemon runs, and puts a backup back."""

import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from monitor import times
from monitor.config.settings import Settings
from monitor.errors import UserError
from monitor.ledger import format
from monitor.ledger.ledger import Ledger
from monitor.queries.orders import Backup
from monitor.queries.question import Answer, Question

_INBOX = "inbox.sqlite"


def back_up(settings: Settings, folder: Path, ask: Callable[[Question], Answer]) -> None:
    """The folder becomes a state directory, and appears only when it is whole. Raises UserError."""
    if folder.exists():
        raise UserError(f"{folder} exists. Choose a new folder for the backup.")
    partial = folder.with_name(f"{folder.name}.partial")
    try:
        partial.mkdir(mode=0o700, parents=True)
    except OSError as error:
        raise UserError(f"Cannot make {partial}: {error.strerror}.") from None
    try:
        # The inbox goes first, because a post that leaves it later is in the ledger by then.
        if (settings.state / _INBOX).exists():
            _copy_inbox(settings.state / _INBOX, partial / _INBOX)
        ask(Backup())
        shutil.move(settings.state / Backup.folder / format.FILE, partial)
        partial.rename(folder)
    except (OSError, sqlite3.Error) as error:
        raise UserError(f"The backup failed: {error}.") from None
    finally:
        shutil.rmtree(partial, ignore_errors=True)
        shutil.rmtree(settings.state / Backup.folder, ignore_errors=True)


def _copy_inbox(source: Path, target: Path) -> None:
    with closing(sqlite3.connect(source)) as live, closing(sqlite3.connect(target)) as copy:
        live.backup(copy)
        # The ledger may have read past its last post. Under a new name it is read from its start, which counts
        # nothing twice.
        with copy:
            copy.execute("UPDATE identity SET name = hex(randomblob(8))")


def restore(settings: Settings, folder: Path) -> Path | None:
    """Gives where the state that was there has been put. Raises UserError, and then changes nothing."""
    if not (folder / format.FILE).exists():
        raise UserError(f"{folder} is no backup: it has no {format.FILE}.")
    if format.is_in_use(settings):
        raise UserError(f"{settings.state} is in use. Stop its daemon, or restore to another `state`.")
    # Within the state, which may be a volume of its own.
    stamp = times.now() // times.SECOND
    staged, aside = (settings.state / f"{name}-{stamp}" for name in ("restoring", "replaced"))
    try:
        staged.mkdir(mode=0o700, parents=True)
        settings.state.chmod(0o700)
        for file in (*folder.glob(f"{format.FILE}*"), *folder.glob(f"{_INBOX}*")):
            shutil.copyfile(file, staged / file.name)
        Ledger(staged, settings).close()
        old = [
            path for pattern in (f"{format.FILE}*", f"{_INBOX}*", "backfill") for path in settings.state.glob(pattern)
        ]
        for path in old:
            aside.mkdir(exist_ok=True)
            path.rename(aside / path.name)
        for file in staged.glob("*.*"):
            file.rename(settings.state / file.name)
    except OSError as error:
        raise UserError(f"Cannot restore into {settings.state}: {error.strerror}.") from None
    finally:
        shutil.rmtree(staged, ignore_errors=True)
    return aside if old else None
