"""Find the table in a text file as people save it: its encoding, separator, header and rows."""

import codecs
import csv
import io
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from d2lloader.datasets.listing import some
from d2lloader.mistakes import extra, warn

MAX_BYTES = 2**30
SEPARATORS = ("\t", ";", "|", ",", " ")  # in a tie the first wins, as commas may be decimal ones
NUMBER = re.compile(r"[-+−]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
BLANKS = {"", "?", "-", "na", "n/a", "nan", "null", "none", "#n/a"}
Row = tuple[int, list[str]]  # its number in the file, and its cells


@dataclass
class Cells:
    """A table of text, by column. Rows are numbered as an editor shows them."""

    source: str
    names: list[str]
    columns: list[list[str]]
    row_numbers: list[int]
    separator: str = ","

    def find(self, column: str | int) -> int:
        """A column's position, from a position or from a name in any letter case."""
        if isinstance(column, str):
            found = [k for k, name in enumerate(self.names) if name == column]
            found = found or [
                k for k, name in enumerate(self.names) if _plain(name) == _plain(column)
            ]
        else:
            found = (
                [column % len(self.names)] if -len(self.names) <= column < len(self.names) else []
            )
        if len(found) != 1:
            raise ValueError(
                f"{self.source} has {'several columns' if found else 'no column'} {column!r}. "
                f"Pass a position, or one of: {some(self.names)}."
            )
        return found[0]

    def filled(self, column: int) -> list[str]:
        if "" in (cells := self.columns[column]):
            raise self.error(column, cells.index(""), "is empty", "Fill it in, or remove the row.")
        return cells

    def refuse_near_twins(self, classes: list[str]) -> None:
        """One class typed in two ways would silently become two."""
        seen: dict[str, str] = {}
        for name in classes:
            if (twin := seen.setdefault(_plain(name).rstrip(".,;"), name)) != name:
                raise ValueError(
                    f"{self.source} has the classes {twin!r} and {name!r}, which look like one. "
                    "Spell it one way or, if they do differ, list them in classes=."
                )

    def error(self, column: int, row: int, problem: str, remedy: str) -> ValueError:
        where = f"row {self.row_numbers[row]}, column {self.names[column]!r}"
        return ValueError(
            f"{self.source}, {where}: {self.columns[column][row]!r} {problem}. {remedy}"
        )


def read_cells(
    table: Any,
    *,
    header: bool | None = None,
    separator: str | None = None,
    is_data: Callable[[list[str]], bool] | None = None,
) -> Cells:
    """Read a file or a DataFrame. `is_data` can recognise a row of a table that has no numbers."""
    extra("pandas", "tables")
    if hasattr(table, "iloc"):
        text = table.astype(object).where(table.notna(), "")
        columns = [[str(cell).strip() for cell in column] for _, column in text.items()]
        cells = Cells("the DataFrame", list(map(str, table.columns)), columns, list(table.index))
        return _without_index(cells, named=True)
    source, text = os.fspath(table), _decode(Path(table).expanduser())
    if hint := re.match(r'"?sep=(.)"?\n', text):  # Excel's way to say it
        separator, text = separator or hint[1], text[hint.end() - 1 :]
    try:
        separator = separator or max(SEPARATORS, key=lambda candidate: _fit(text, candidate))
        rows = list(_rows(text, separator, strict=True))
    except csv.Error as error:
        raise ValueError(
            f"{source} has a quotation mark out of place ({error}). Mend it."
        ) from error
    names, rows = _split_header(source, rows, header, is_data) if rows else (None, [])
    if not rows:
        raise ValueError(f"{source} has no rows of data. Check that it was saved whole.")
    width = len(names) if names else _usual_width(rows)
    for number, cells_in_row in rows:
        if len(cells_in_row) < width or any(cells_in_row[width:]):
            raise ValueError(
                f"{source}, row {number}: there are {len(cells_in_row)} cells, and not {width}. "
                "Mend or remove the row; or, if the separator was misjudged, pass separator=."
            )
    columns = [[row[k] for _, row in rows] for k in range(width)]
    numbers = [number for number, _ in rows]
    cells = Cells(source, names or list(map(str, range(width))), columns, numbers, separator)
    return _without_index(cells, named=names is not None)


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


def _fit(text: str, separator: str) -> int:
    """How many of the first rows this separator cuts into the same number of cells."""
    rows = list(islice(_rows(text[: 2**22], separator, strict=False), 200))
    width = _usual_width(rows) if rows else 0
    return sum(len(row) == width for _, row in rows) if width > 1 else 0


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row) for _, row in rows[:200])
    return max(widths, key=lambda width: (widths[width], width == len(rows[:200][-1][1])))


def _split_header(
    source: str, rows: list[Row], header: bool | None, is_data: Any
) -> tuple[list[str] | None, list[Row]]:
    """The names, if any, and the rows of data. Titles and notes above them are dropped."""
    width = _usual_width(rows)
    sample = [row for _, row in rows[:200] if len(row) == width]
    sample = sample[len(sample) // 3 :] if len(sample) > 2 else sample[-1:]
    numeric = [k for k in range(width) if 2 * sum(_is_number(r[k]) for r in sample) > len(sample)]

    def holds_data(row: list[str]) -> bool:
        cells = [row[k] for k in numeric if k < len(row)]
        return is_data(row) if is_data else any(map(_is_number, cells))

    def is_title(position: int) -> bool:
        row = rows[position][1]
        if _is_number(row[0]) or (is_data and is_data(row)):
            return False
        filled = sum(map(bool, row))
        below = rows[position + 1][1] if position + 1 < len(rows) else []
        if len(row) in (width, width - 1) and filled > 1 and holds_data(below):
            return False  # it is directly above the data, so it is data or the header
        if len(row) == width and holds_data(row) and holds_data(below):
            return False
        unnamed_index = len(row) == width and not row[0] and filled == width - 1
        return not unnamed_index and (len(row) != width or filled < sum(map(bool, below)))

    start = next((k for k in range(len(rows)) if not is_title(k)), 0)
    (number, first), below = rows[start], rows[start + 1 :]
    if header is None:
        header = _is_header(first, below, numeric, is_data)
    if header is None:
        raise ValueError(
            f"{source}, row {number}: cannot tell whether {some(first)} is names or data. "
            "Pass header=True or header=False."
        )
    if not header:
        return None, rows[start:]
    if first[0].startswith("#"):  # NumPy writes its header as a comment
        first = (
            first[1:]
            if first[0] == "#" and len(first) > width
            else [first[0][1:].strip(), *first[1:]]
        )
    if (
        len(first) == width - 1
    ):  # R leaves the row names unnamed; others end each row in a separator
        first = ["", *first] if any(row[-1] for _, row in below) else [*first, ""]
    return first, below


def _is_header(first: list[str], below: list[Row], numeric: list[int], is_data: Any) -> bool | None:
    """None where it could be either."""
    if is_data:
        return not is_data(first)
    counting = list(map(str, range(len(first))))
    if not numeric or (len(first) > 1 and first == ["", *counting[:-1]]):
        return True if numeric else None
    cells = [first[k] for k in numeric if k < len(first)]
    words = [cell for cell in cells if not _is_number(cell) and cell.lower() not in BLANKS]
    if words:
        return None if any(map(_is_number, cells)) else True
    if len(first) > 1 and first == counting:  # pandas' names for columns that have none
        return None
    texts = [k for k in range(len(first)) if k not in numeric]
    others = [Counter(row[k] for _, row in below if k < len(row)) for k in texts]
    # Years as names, say, betrayed only by a word that no other row has where all others repeat.
    lone = any(c and first[k] not in c and min(c.values()) > 1 for k, c in zip(texts, others))
    return None if lone else False


def _without_index(cells: Cells, *, named: bool) -> Cells:
    """Drop empty columns, and the row numbers that pandas saves unless told not to."""
    keep: list[int] = []
    for k, (name, column) in enumerate(zip(cells.names, cells.columns)):
        leading = named and not keep and len(set(column)) == len(column)
        counter = name in ("index", "level_0") and all(map(str.isdigit, column))
        unnamed = not name or re.fullmatch(r"Unnamed: \d+(\.\d+)?", name)
        if not ((leading and (unnamed or counter)) or ((unnamed or not named) and not any(column))):
            keep.append(k)
    if not keep or not cells.row_numbers:
        raise ValueError(f"{cells.source} has no data. Check that it was saved whole.")
    count = len(cells.row_numbers)
    if not named and count > 4 and cells.columns[0] == list(map(str, range(count))):
        warn(f"column 0 of {cells.source} only counts the rows. If it is an index, pass drop=[0].")
    cells.names, cells.columns = [cells.names[k] for k in keep], [cells.columns[k] for k in keep]
    return cells


def _is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None


def _plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
