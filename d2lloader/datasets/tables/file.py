"""Cut a DataFrame, or a text file as people save it, into cells."""

import codecs
import csv
import io
import os
import re
from itertools import islice
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np

from d2lloader.datasets.tables.cells import Cells, Exact, is_numeral
from d2lloader.datasets.tables.header import Recogniser, Row, split_header, usual_width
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
    is_data: Recogniser | None = None,
) -> Cells:
    """Read a file or a DataFrame. `is_data` can recognise a row of a table that has no numbers."""
    extra("pandas", "tables")
    if hasattr(table, "iloc"):
        text = table.astype(object).where(table.notna(), "")
        columns = [list(map(_as_text, column)) for _, column in text.items()]
        cells = Cells("the DataFrame", list(map(str, table.columns)), columns, list(table.index))
        return without_index(cells, is_data, named=True)
    if separator and len(separator := PANDAS_SEPARATORS.get(separator, separator)) != 1:
        raise ValueError(f'separator is {separator!r}. Pass one character; " " is any white space.')
    source, text = os.fspath(table), _decode(Path(table).expanduser())
    if hint := re.match(r'"?sep=(.)"?\n', text):  # Excel's way to say it
        separator, text = separator or hint[1], text[hint.end() - 1 :]
    try:
        separator = separator or _find_separator(source, text)
        rows = list(_rows(text, separator, strict=True))
    except csv.Error as error:
        raise ValueError(
            f"{source} has a quotation mark out of place ({error}). Mend it."
        ) from error
    names, rows = split_header(source, rows, header, separator, is_data) if rows else (None, [])
    if not rows:
        raise ValueError(f"{source} has no rows of data. Check that it was saved whole.")
    width = len(names) if names else usual_width(rows)
    for number, cells_in_row in rows:
        if len(cells_in_row) < width or any(cells_in_row[width:]):
            raise ValueError(
                f"{source}, row {number}: there are {len(cells_in_row)} cells, and not {width}. "
                "Mend or remove the row; or, if the separator was misjudged, pass separator=."
            )
    columns = [[row[k] for _, row in rows] for k in range(width)]
    numbers = [number for number, _ in rows]
    cells = Cells(source, names or list(map(str, range(width))), columns, numbers, separator)
    return without_index(cells, is_data, named=names is not None)


def _as_text(cell: Any) -> str:
    if isinstance(cell, list | tuple | set | frozenset | np.ndarray):
        return repr(list(map(str, cell)))  # as in a saved file, so that one reader serves both
    return Exact(cell) if isinstance(cell, Number) else str(cell).strip()


def _decode(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"{path} is over {MAX_BYTES:,} bytes. Read it in parts, with pandas.")
    raw = path.read_bytes()
    encodings = ["utf-8-sig", "cp1252"]
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encodings = ["utf-32" if raw.startswith(codecs.BOM_UTF32_LE) else "utf-16"]
    elif b"\0" in raw[:2]:
        encodings = ["utf-16-be" if raw[0] == 0 else "utf-16-le"]
    for encoding in encodings:
        try:
            text = raw.decode(encoding).rstrip("\x1a")
        except UnicodeError:
            continue
        if "\0" not in text:
            return text.replace("\r\n", "\n").replace("\r", "\n")
    raise ValueError(f"{path} is not text. Unpack it, or save it from your spreadsheet as CSV.")


def _rows(text: str, separator: str, *, strict: bool) -> Any:
    lines: Any = io.StringIO(text)
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    else:  # a space after a closing quote is harmless, but the csv module would refuse it
        stray = re.compile(rf'" +(?={re.escape(separator)}|$)')
        lines = (stray.sub('"', line) if '"' in line else line for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    for row in reader:
        if any(cells := [cell.strip() for cell in row]):
            yield reader.line_num, cells


def _find_separator(source: str, text: str) -> str:
    fitting = {separator: _fitting_rows(text, separator) for separator in SEPARATORS}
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


def _fitting_rows(text: str, separator: str) -> list[Row]:
    """Those of the first rows that this separator cuts into the same number of cells."""
    rows = list(islice(_rows(text[: 2**22], separator, strict=False), 200))
    width = usual_width(rows) if rows else 0
    if separator == " ":  # the spaces in "1, 2, 3" only pad another separator
        rows = [row for row in rows if not any(cell.endswith(SEPARATORS) for cell in row[1])]
    return [row for row in rows if len(row[1]) == width > 1]
