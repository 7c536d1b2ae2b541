"""A whole copy of an open ledger."""

import shutil
from pathlib import Path

from monitor.ledger import format
from monitor.ledger.database import Database


def copy(database: Database, folder: Path) -> None:
    """Replaces the folder with one that holds the ledger as it stands. Raises OSError and duckdb.Error."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700)
    [(own,)] = database.rows("SELECT current_database()")
    # ATTACH takes no parameters.
    path = str(folder / format.FILE).replace("'", "''")
    database.rows(f"ATTACH '{path}' AS backup (STORAGE_VERSION '{format.STORAGE_VERSION}')")
    try:
        database.rows(f'COPY FROM DATABASE "{own}" TO backup')
    finally:
        database.rows("DETACH backup")
