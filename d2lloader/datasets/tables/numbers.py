"""Turn a column of text into numbers, or say exactly which cell is not one."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from d2lloader.datasets.tables.cells import (
    BLANKS,
    CURRENCY,
    LARGEST,
    NUMBER,
    TRUTHS,
    Cells,
    Exact,
    bare,
    is_numeral,
)
from d2lloader.notices import warn

EITHER = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 is a thousand or so, or just over 1
QUANTITY = re.compile(  # 10%, 5 kg, 20 °C, USD 7 or ($3), but not 2nd
    rf"[-+−(]?(?:(?:[A-Z]{{0,2}}{CURRENCY}|USD|EUR|GBP|CHF|JPY|CNY|INR|Rs\.?)\s?)?"
    r"[-+−(]?[.,]?\d(?:[\d.,\s'’]*\d)?"
    rf"(?!(?:st|nd|rd|th)$)\s?(?:[^\W\d_]|{CURRENCY}|[%‰°/]){{0,8}}\.?\)?"
)
NUMBER_OR_PASS = (
    'Write a number there, or pass missing="drop" to leave out such rows, or a number to fill in.'
)


def holds_words(cells: Sequence[str]) -> bool:
    """Whether most of the filled cells are neither numbers nor numbers with units."""
    return _mostly(cells, lambda cell: not (is_numeral(cell) or QUANTITY.fullmatch(cell)))


def find_decimal(cells: Cells, columns: Sequence[int]) -> str:
    """The decimal mark, from the first number that can be read in only one way."""
    mark, doubt = _first_clear_mark(cells, columns)
    points_are_safe = not (mark or doubt) and cells.decimal == "." and cells.separator != ";"
    if cells.decimal not in (None, mark) and not points_are_safe:
        # pandas may have been given the wrong mark, so its fractions are read again as text.
        fractions = [cells.columns[k] for k in columns if not cells.columns[k].whole]
        cells.load_text(fractions)
        for column in fractions:
            column.numbers = None
        mark, doubt = _first_clear_mark(cells, columns)
    if doubt:
        raise cells.error(*doubt, "could be read in two ways", 'Pass decimal="." or decimal=",".')
    return mark or "."


def to_numbers(
    cells: Cells, column: int, decimal: str, *, allow_gaps: bool, remedy: str = NUMBER_OR_PASS
) -> np.ndarray:
    """The column as floats. With `allow_gaps`, what is not a number becomes NaN."""
    clean = cells.columns[column].numbers
    if clean is not None and (allow_gaps or not np.isnan(clean).any()):
        return clean
    written = cells.text(column)
    truths = _mostly(written, lambda cell: cell.lower() in TRUTHS)
    if len(signs := sorted(set(re.findall(CURRENCY, "".join(written))))) > 1:
        raise ValueError(
            f"{cells.source}, column {cells.names[column]!r}: the amounts are in "
            f"{' and '.join(signs)}. Convert them to one currency."
        )
    values = _parse(cells, column, decimal, truths)
    if (huge := np.flatnonzero(np.abs(values) > LARGEST)).size:
        raise cells.error(column, huge[0], "is too large for float32", "Rescale the column.")
    if not (gaps := np.flatnonzero(np.isnan(values))).size:
        return values
    odd = [row for row in gaps if written[row].lower() not in BLANKS]
    if len(odd) > len(values) - len(gaps):  # too many to be slips, so `allow_gaps` is no excuse
        if holds_words(written):
            remedy = f"Encode the column as numbers, or pass drop=[{cells.names[column]!r}]."
            raise cells.error(column, odd[0], "is not a number", remedy)
        row = next((row for row in odd if QUANTITY.fullmatch(written[row])), odd[0])
        remedy = "Save the column as plain numbers or, if these are classes, list them in classes=."
        raise cells.error(column, row, "looks like a number with a unit", remedy)
    if not allow_gaps:
        problem = "is not True or False" if truths else "is not a number"
        raise cells.error(column, gaps[0], problem, remedy)
    return values


def warn_of_overwritten_numbers(cells: Cells, column: int, values: np.ndarray) -> None:
    """A cell such as "5 kg" or "<0.1" holds a value, which filling in its gap throws away."""
    if cells.columns[column].numbers is not None:
        return
    written, gaps = cells.text(column), np.flatnonzero(np.isnan(values))
    if lost := [row for row in gaps if re.match(r"[^#\d]*\d", written[row])]:
        problem = f"is filled in as a gap, like every such cell here ({len(lost):,} in all)"
        warn(str(cells.error(column, lost[0], problem, "To keep it, save it as a plain number.")))


def _first_clear_mark(
    cells: Cells, columns: Sequence[int]
) -> tuple[str | None, tuple[int, int] | None]:
    """The mark or, failing that, the column and row of the first number that is in doubt."""
    doubt = None
    for k in columns:
        column = cells.columns[k]
        for row, cell in enumerate(cells.text(k) if column.numbers is None else column.top):
            if isinstance(cell, Exact) or not ("." in cell or "," in cell):
                continue
            if not NUMBER.fullmatch(cell := bare(cell)):
                continue
            marks = re.sub(r"[^.,]", "", cell)
            if len(set(marks)) == 2:  # 1,234.5
                return marks[-1], None
            if len(marks) > 1:  # 1,234,567
                return _other_mark(marks[0]), None
            if not EITHER.fullmatch(cell):
                return marks, None
            if marks == "," or cells.separator == ";":
                doubt = doubt or (k, row)
    return None, doubt


def _other_mark(mark: str) -> str:
    return "," if mark == "." else "."


def _parse(cells: Cells, column: int, decimal: str, truths: bool) -> np.ndarray:
    written, grouping = cells.text(column), _other_mark(decimal)
    point, group = re.escape(decimal), re.escape(grouping)
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+)"
    valid = re.compile(rf"[-+]?(?:{whole}(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][-+]?[0-9]+)?")

    @lru_cache(1024, typed=True)
    def number(cell: str) -> float:
        text = TRUTHS.get(cell.lower(), cell) if truths else cell
        text = text.replace(".", decimal) if isinstance(text, Exact) else bare(text)
        if valid.fullmatch(text := text.replace("−", "-")):
            return float(text.replace(grouping, "").replace(decimal, "."))
        if NUMBER.fullmatch(text):  # never a gap: that would throw real numbers away
            problem = f"is not a number whose decimal mark is {decimal!r}"
            remedy = "Use one mark in every cell, or pass decimal=."
            raise cells.error(column, written.index(cell), problem, remedy)
        return np.nan

    return np.fromiter(map(number, written), float, len(written))


def _mostly(cells: Sequence[str], test: Callable[[str], bool]) -> bool:
    counts = {cell: count for cell, count in Counter(cells).items() if cell.lower() not in BLANKS}
    return 2 * sum(count for cell, count in counts.items() if test(cell)) > sum(counts.values())
