"""Let pandas read the rows below a table's header, and keep the columns of clean numbers."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from d2lloader.datasets.tables.cells import BLANKS, LARGEST, Column, Row

GAPS = sorted({"NaN", *BLANKS, *map(str.upper, BLANKS), *map(str.title, BLANKS)})


def as_grid(lines: bytes, separator: str, width: int) -> bytes | None:
    r"""The lines, if each is plainly one row of `width` cells. pandas would pad a short one.

    >>> as_grid(b' 1  2\n3 "a"\n', " ", 2), as_grid(b"1,2\n3\n", ",", 2)
    (b'1 2\n3 "a"\n', None)
    """
    mark = separator.encode()
    if separator == " ":
        lines = lines.replace(b"\t", b" ")
        while b"  " in lines:
            lines = lines.replace(b"  ", b" ")
        lines = lines.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" ")
    lines = lines.rstrip(b"\n") + b"\n"
    contents = bytes(set(range(256)) - set(mark + b'"\n'))
    outline = lines.translate(None, contents).replace(b'""', b"")
    if len(mark) > 1 or outline != (mark * (width - 1) + b"\n") * outline.count(b"\n"):
        return None
    blank_row = rb'\n[\s"%b\x1c-\x1f\x80-\xff]*\n' % re.escape(mark)
    text_after_quotes = rb'"[^"\n%b]*"[^\n%b]' % (re.escape(mark), re.escape(mark))
    return None if re.search(blank_row, lines) or re.search(text_after_quotes, lines) else lines


def rewrite_as_grid(source: str, rows: Iterable[Row], width: int) -> tuple[bytes, np.ndarray]:
    """The slow way to a grid, cut at tabs, and the number that each of its rows has in the file."""
    grid = io.BytesIO()
    text = io.TextIOWrapper(grid, "utf-8", newline="")
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")

    def write(row: Row) -> int:
        number, cells = row
        if len(cells) < width or any(cells[width:]):
            raise ValueError(
                f"{source}, row {number}: there are {len(cells)} cells, and not {width}. "
                "Give the row one cell for each column, or remove it; "
                "or, if the separator was misjudged, pass separator=."
            )
        writer.writerow(cells[:width])
        return number

    numbers = np.fromiter(map(write, rows), np.int64)
    text.flush()
    return grid.getvalue(), numbers


def parse_numbers(grid: bytes, separator: str, decimal: str, width: int) -> Any:
    """DataFrames of a few rows each, so that the whole table is never held as float64."""
    rows = max(500, 2**17 // width)
    return _read_csv(grid, separator, decimal=decimal, na_values=GAPS, chunksize=rows)


def would_lose_digits(grid: bytes, decimal: str) -> bool:
    """Older pandas keeps 17 digits and counts leading zeros, so it reads a long 0.00...01 as 0."""
    zeros = re.escape(decimal) + "0{7}"
    return re.search(rf"{zeros}(?<![1-9]{zeros})(?=\d{{10}})0*[1-9]".encode(), grid) is not None


def parse_text(grid: bytes, separator: str, places: list[int]) -> list[list[str]]:
    """The cells of these columns, as they were written."""
    chunks = _read_csv(
        grid, separator, usecols=places, dtype=object, na_filter=False, chunksize=2**14
    )
    texts: dict[int, list[str]] = {place: [] for place in places}
    for chunk in chunks:
        for place, cells in zip(chunk.columns, chunk.to_numpy().T):
            texts[place] += map(str.strip, cells.tolist())
    return list(texts.values())


def keep_clean_numbers(columns: Sequence[Column], chunks: Iterable[Any], length: int) -> None:
    """Give each column its numbers, if pandas found nothing but finite ones and gaps in it."""
    values = np.zeros((len(columns), length), np.float32)
    clean, whole = np.ones(len(columns), bool), np.ones(len(columns), bool)
    start = 0
    for chunk in chunks:
        kinds = np.array([dtype.kind for dtype in chunk.dtypes])
        clean &= np.isin(kinds, ["i", "u", "f"])
        whole &= kinds != "f"
        numeric = chunk if clean.all() else chunk.iloc[:, clean]
        with np.errstate(over="ignore"):
            block = numeric.to_numpy(np.float32, na_value=np.nan)
        values[clean, start : start + len(chunk)] = block.T
        start += len(chunk)
    # These two pass over gaps, and give NaN for a column of nothing else.
    lowest = np.fmin.reduce(values, axis=1, initial=np.nan)
    highest = np.fmax.reduce(values, axis=1, initial=np.nan)
    for k in np.flatnonzero(clean & (lowest > -LARGEST) & (highest < LARGEST)).tolist():
        columns[k].numbers, columns[k].whole = values[k], whole[k]


def _read_csv(grid: bytes, separator: str, **options: Any) -> Any:
    import pandas as pd

    return pd.read_csv(
        io.BytesIO(grid),
        sep=separator,
        header=None,
        skipinitialspace=True,
        skip_blank_lines=False,
        keep_default_na=False,
        low_memory=False,
        **options,
    )
