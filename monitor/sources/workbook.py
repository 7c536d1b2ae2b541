"""One sheet of an Excel or OpenDocument workbook, as rows of text."""

import io
import zipfile
import zlib
from collections.abc import Sequence
from datetime import timedelta

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from monitor.errors import UserError
from monitor.sources.csv_records import as_table, find_header
from monitor.sources.json_records import numbered

_LARGEST_UNPACKED = 2**30
_MOST_CELLS = 50_000_000


def read_sheet(content: bytes, place: str, name: str | None, expected: set[str]) -> tuple[pa.Table, tuple[str, ...]]:
    """The records and their header. Without a name, the sheet is the one that has the expected columns."""
    try:
        _check_unpacked_size(content, place)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if name and name not in workbook.sheet_names:
            raise UserError(f'{place}: no sheet "{name}" (found: {", ".join(workbook.sheet_names)}).')
        shown = [
            sheet.name
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
        sheets = {
            each: [list(map(_as_text, row)) for row in _cells(workbook, each, place)]
            for each in ([name] if name else shown)
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise UserError(f"{place}: cannot be read as a workbook: {error}") from None
    found = {each: find_header(rows, expected) for each, rows in sheets.items() if rows}
    if not found:
        raise UserError(f"{place}: the workbook is empty.")
    fits = {each: (named, words > 1) for each, ((named, words), _) in found.items()}
    likeliest = [each for each, fit in fits.items() if fit == max(fits.values())]
    if len(likeliest) > 1:
        raise UserError(f"{place}: the sheets {', '.join(likeliest)} could all be meant. Choose one with `sheet`.")
    rows, index = sheets[likeliest[0]], found[likeliest[0]][1]
    header, body = tuple(cell.strip() for cell in rows[index]), rows[index + 1 :]
    return as_table(body, numbered(index + 2, len(body)), header, {}), header


def _check_unpacked_size(content: bytes, place: str) -> None:
    """All but the old xls are zip archives, which the reader would unpack whatever their size."""
    if not content.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > _LARGEST_UNPACKED:
            raise UserError(f"{place}: unpacked, a workbook can be 1 GiB at most. Save the sheet as CSV.")
        # This reads no more than the stated sizes, so a part that is larger fails its checksum.
        if damaged := archive.testzip():
            raise zipfile.BadZipFile(f"{damaged} is damaged")


def _cells(workbook: CalamineWorkbook, name: str, place: str) -> Sequence[Sequence[object]]:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    last_row, last_column = sheet.end or (0, 0)
    if (last_row + 1) * (last_column + 1) > _MOST_CELLS:
        raise UserError(
            f'{place}: the sheet "{name}" reaches to row {last_row + 1:,} and column {last_column + 1:,}, which is '
            f"over {_MOST_CELLS:,} cells. Delete any stray cell there, or save it as CSV."
        )
    return sheet.to_python(skip_empty_area=False)


def _as_text(cell: object) -> str:
    if isinstance(cell, timedelta):
        return f"{cell.total_seconds()} seconds"
    # A spreadsheet keeps 15 digits. In this form, a longer id is known for one that was cut.
    if isinstance(cell, float) and abs(cell) >= 1e15:
        return f"{cell:.14E}"
    return str(cell)
