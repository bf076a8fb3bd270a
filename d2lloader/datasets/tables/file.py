"""Cut a DataFrame, or a text file as people save it, into cells."""

import csv
import io
import os
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from numbers import Number
from pathlib import Path
from statistics import median_low
from typing import Any

import numpy as np

from d2lloader.datasets.tables import body
from d2lloader.datasets.tables.cells import Cells, Column, Exact, Row, is_numeral
from d2lloader.datasets.tables.encoding import read_utf8
from d2lloader.datasets.tables.header import Recogniser, line_up, split_header, usual_width
from d2lloader.datasets.tables.index import without_index
from d2lloader.extras import extra

MAX_BYTES = 2**30
SEPARATORS = ("\t", ";", "|", ",", " ")  # in a tie the first wins, as commas may be decimal ones
PANDAS_SEPARATORS = {r"\s+": " ", r"\s": " ", " +": " ", r"\t": "\t"}


def read_cells(
    table: Any,
    *,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    is_data: Recogniser | None = None,
    as_text: bool = False,
) -> Cells:
    """Read a file or a DataFrame. `is_data` can recognise a row of a table that has no numbers."""
    extra("pandas", "tables")
    if hasattr(table, "iloc"):
        columns = [Column(place) for place in range(table.shape[1])]
        titles = list(map(str, table.columns))
        cells = Cells("the DataFrame", titles, columns, table.index, partial(_frame_text, table))
        if not as_text:
            body.keep_clean_numbers(columns, [table], len(table))
        return without_index(cells, is_data, named=True)
    if separator and len(separator := PANDAS_SEPARATORS.get(separator, separator)) != 1:
        raise ValueError(f'separator is {separator!r}. Pass one character; " " is any white space.')
    source, path = os.fspath(table), Path(table).expanduser()
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is over {MAX_BYTES:,} bytes. Read it in parts, with pandas.")
    data = read_utf8(path, encoding)
    if hint := re.match(r'"?sep=(.)"?\n', data[:16].decode(errors="ignore")):  # from Excel
        separator, data = separator or hint[1], data[data.index(b"\n") :]
    separator = separator or _find_separator(source, data)
    try:
        names, top = _read_top(source, data, header, separator, is_data)
        width, first = len(names) if names else usual_width(top), top[0][0]
        cut_at = separator
        if grid := body.as_grid(data.split(b"\n", first - 1)[-1], separator, width):
            row_numbers: Any = range(first, first + grid.count(b"\n"))
        else:
            grid, row_numbers = body.rewrite_as_grid(source, _rows(data, separator, first), width)
            cut_at = "\t"
    except csv.Error as error:
        raise ValueError(
            f"{source} has a quotation mark out of place ({error}). "
            "Close each quoted cell, and double any quotation mark inside one."
        ) from error
    del data  # the grid is a copy

    tops = zip(*(row[:width] for _, row in top))
    columns = [Column(place, cells) for place, cells in enumerate(tops)]
    decimal = decimal or _likely_decimal(top)
    if not as_text and not body.would_lose_digits(grid, decimal):
        chunks = body.parse_numbers(grid, cut_at, decimal, width)
        body.keep_clean_numbers(columns, chunks, len(row_numbers))
    read_text = partial(body.parse_text, grid, cut_at)
    shown = names or list(map(str, range(width)))
    cells = Cells(source, shown, columns, row_numbers, read_text, separator, decimal)
    return without_index(cells, is_data, named=names is not None)


def _read_top(
    source: str, data: bytes, header: bool | None, separator: str, is_data: Recogniser | None
) -> tuple[list[str] | None, list[Row]]:
    """The names, if any, and the first rows of data."""
    rows = list(islice(_rows(data, separator), _rows_to_look_at(data)))
    names, top = split_header(source, rows, header, separator, is_data) if rows else (None, [])
    if not top:
        raise ValueError(f"{source} has no rows of data. Check that it was saved whole.")
    if names is None:
        return None, top
    return line_up(source, names, top, _rows(data, separator, top[0][0])), top


def _rows_to_look_at(data: bytes) -> int:
    """Enough to show the layout: many short rows, or a few long ones that outnumber any titles."""
    for count in 10, 20, 50, 100, 200:
        lengths = [len(line.strip(b",;|\t\n")) for line in islice(io.BytesIO(data), count)]
        if count * median_low(lengths or [0]) > 2**15:
            return count
    return 1000


def _likely_decimal(top: list[Row]) -> str:
    """The mark for pandas to try. A wrong one costs time only, as `find_decimal` checks it."""
    cells = "\n".join("\n".join(row) for _, row in top)
    return "," if cells.count(",") > cells.count(".") and re.search(r"\d,\d", cells) else "."


def _frame_text(table: Any, places: list[int]) -> list[list[str]]:
    frame = table.iloc[:, places]
    frame = frame.astype(object).where(frame.notna(), "")
    return [list(map(_as_text, column)) for column in frame.to_numpy().T]


def _as_text(cell: Any) -> str:
    if type(cell) is str:
        return cell.strip()
    if isinstance(cell, list | tuple | set | frozenset | np.ndarray):
        return repr(list(map(str, cell)))  # as in a saved file, so that one reader serves both
    return Exact(cell) if isinstance(cell, Number) else str(cell).strip()


def _rows(data: bytes, separator: str, first: int = 1, *, strict: bool = True) -> Iterator[Row]:
    """The rows that are not blank, from line `first` on."""
    lines: Iterator[str] = map(bytes.decode, io.BytesIO(data))
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    else:  # a space after a closing quote is harmless, but the csv module would refuse it
        stray = re.compile(rf'" +(?={re.escape(separator)}|$)')
        lines = (stray.sub('"', line) if '"' in line else line for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    for row in reader:
        if reader.line_num >= first and any(cells := list(map(str.strip, row))):
            yield reader.line_num, cells


def _find_separator(source: str, data: bytes) -> str:
    count = min(200, _rows_to_look_at(data))
    fitting = {separator: _fitting_rows(data, separator, count) for separator in SEPARATORS}
    best = max(SEPARATORS, key=lambda separator: len(fitting[separator]))
    if best != "," or not 0 < len(fitting[","]) <= len(fitting[" "]):
        return best
    # "1,5 2,5" is cut as evenly at its commas as at its spaces, so see which cut leaves numbers.
    by_comma, by_space = (
        [cell for _, row in rows[len(rows) // 2 :] for cell in row]  # below any title
        for rows in (fitting[","], fitting[" "])
    )
    if not all(is_numeral(cell) and cell.count(",") == 1 for cell in by_space if "," in cell):
        return ","
    if all(map(is_numeral, by_comma)):
        raise ValueError(
            f"{source} could be cut at its commas or at its spaces. "
            'Pass separator="," or separator=" ".'
        )
    return " "


def _fitting_rows(data: bytes, separator: str, count: int) -> list[Row]:
    """Those of the first rows that this separator cuts into the same number of cells."""
    try:
        rows = list(islice(_rows(data, separator, strict=False), count))
    except csv.Error:  # it left a long line as one cell, which is more than the csv module takes
        return []
    width = usual_width(rows) if rows else 0
    if separator == " ":  # the spaces in "1, 2, 3" only pad another separator
        rows = [row for row in rows if not any(cell.endswith(SEPARATORS) for cell in row[1])]
    return [row for row in rows if len(row[1]) == width > 1]
