"""Reading the cells of an Excel sheet as text."""

import warnings
import zipfile
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

import pyarrow as pa

from bilink._checks import check_choice, check_memory, listing
from bilink._options import Option, Refusal, Use
from bilink.data.labels import MERGED, NOT_COMPUTED, label_key
from bilink.data.settings import Settings
from bilink.io.layout import ROWS_EXAMINED, Rows, find_header, names_found

SHEET = Option("sheet", None, "The sheet of an Excel file, by its name or place.")


def _open(file: Path, **how: bool) -> Any:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # about styles and drawings, which are not read
        return openpyxl.load_workbook(file, keep_links=False, **how)


def _chosen(book: Any, wanted: Sequence[Any], sheet: Any, name: str) -> Any:
    sheets = {page.title: page for page in book.worksheets}
    if sheet is not None:
        by_place = dict(enumerate(book.worksheets)) | {
            str(n): s for n, s in enumerate(book.worksheets)
        }
        if sheet not in by_place or sheet in sheets:
            check_choice("sheet", sheet := str(sheet), sheets)
        return (by_place | sheets)[sheet]
    merits = {}
    for title, page in sheets.items():
        rows = page.iter_rows(max_row=min(page.max_row, ROWS_EXAMINED), values_only=True)
        head = [[str(cell) for cell in row if cell is not None] for row in rows]
        if any(head):
            merits[title] = max(names_found(row, wanted) for row in head), max(map(len, head)) > 1
    fitting = [title for title in merits if merits[title] == max(merits.values())]
    if len(fitting) > 1:
        raise Refusal(
            f"{name} has tables in the sheets {listing(fitting)}: choose one with ", Use("sheet"),
            ".",
        )  # fmt: skip
    return sheets[fitting[0]] if fitting else book.worksheets[0]


class Sheet:
    """The table in a workbook. `exact` holds the texts of the cells that are stored as numbers."""

    def __init__(self, file: Path, wanted: Sequence[Any], how: Settings) -> None:
        with zipfile.ZipFile(file) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        advice = "Save the sheet that you need as CSV."
        check_memory(f"Reading {file.name}", 12 * unpacked, advice)
        page = _chosen(_open(file), wanted, how.sheet, file.name)
        check_memory(f"Reading {file.name}", 200 * page.max_row * page.max_column, advice)
        if formulas := [cell for row in page.rows for cell in row if cell.data_type == "f"]:
            stored = _open(file, data_only=True)[page.title]
            for cell in formulas:
                result = stored[cell.coordinate]
                cell.value = (
                    NOT_COMPUTED
                    if (result.value, result.data_type) == (None, "n")
                    else result.value
                )
        self.exact = tuple(
            {str(value) for row in page.values for value in row if isinstance(value, float)}
        )
        self.rows: Rows = [
            [
                "" if value is None else label_key(value) if isinstance(value, date) else str(value)
                for value in row
            ]
            for row in page.values
        ]
        if not any(cell.strip() for row in self.rows[:ROWS_EXAMINED] for cell in row):
            raise ValueError(f"{file.name} is empty.")
        self.header = find_header(self.rows[:ROWS_EXAMINED], wanted, how.header)
        for span in page.merged_cells.ranges:
            row = self.rows[span.min_row - 1]
            is_note = span.min_row == span.max_row and not any(row[: span.min_col - 1])
            if span.min_row > self.header.n_rows and row[span.min_col - 1] and not is_note:
                for down, across in list(span.cells)[1:]:
                    self.rows[down - 1][across - 1] = MERGED

    def cells(self, kept: dict[int, bool]) -> pa.Table:
        """The rows below the header, in the `kept` columns."""
        body = self.rows[self.header.n_rows :]
        return pa.table({str(at): pa.array([row[at] for row in body], pa.string()) for at in kept})
