"""The ledger's DuckDB connection, with the settings that its SQL templates need."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import duckdb
import pyarrow as pa

from monitor import sql, times
from monitor.config.settings import Settings
from monitor.events import TIMELESS, column_of


class Database:
    def __init__(self, connection: duckdb.DuckDBPyConnection, settings: Settings) -> None:
        self.connection = connection
        # Where the decisions begin, if the ledger joined their stream in the middle; otherwise 0.
        self.beginning = 0
        self._values = {
            "join": settings.join,
            "population": settings.population,
            "slots": settings.slots,
            "volume": bool(settings.volume),
            "segments": [column_of(name) for name in settings.segments],
            "extra": [column_of(name) for name in settings.extra_fields],
            "covered": [column_of(name) for name in settings.covered_fields],
            "HOUR": times.HOUR,
            "MINUTE": times.MINUTE,
            "TIMELESS": TIMELESS,
            "FOREVER": times.FOREVER,
        }

    def run(
        self, template: str, parameters: Mapping[str, object] | None = None, folder: str = "ledger", **values: Any
    ) -> list[Any]:
        """Runs a template's statements in turn, and gives the rows of the last."""
        script = sql.render(f"{folder}/sql/{template}.sql", **self._values, beginning=self.beginning, **values)
        if not parameters:
            return self.rows(script)
        for statement in self.connection.extract_statements(script):
            self.connection.execute(statement, {name: parameters[name] for name in statement.named_parameters})
        return self.connection.fetchall()

    def table(self, template: str, **values: Any) -> pa.Table:
        return self.connection.sql(sql.render(f"ledger/sql/{template}.sql", **self._values, **values)).to_arrow_table()

    def rows(self, query: str, *parameters: object) -> list[Any]:
        return self.connection.execute(query, parameters).fetchall()

    @contextmanager
    def lent(self, **tables: pa.Table) -> Iterator[None]:
        """Makes Arrow tables readable under these names."""
        for name, table in tables.items():
            self.connection.register(name, table)
        try:
            yield
        finally:
            for name in tables:
                self.connection.unregister(name)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.connection.begin()
        try:
            yield
        except BaseException:
            self.connection.rollback()
            raise
        self.connection.commit()
