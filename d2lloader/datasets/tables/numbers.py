"""Turn a column of text into numbers, or say exactly which cell is not one."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from d2lloader.datasets.tables.cells import (
    BLANKS,
    CURRENCY,
    NUMBER,
    TRUTHS,
    Cells,
    Exact,
    bare,
    is_numeral,
)
from d2lloader.notices import warn

EITHER = r"[-+−]?[1-9]\d{{0,2}}{mark}\d{{3}}"  # 1,234 is a thousand or so, or just over one
QUANTITY = re.compile(  # 10%, 5 kg, 20 °C, USD 7 or ($3), but not 2nd
    rf"[-+−(]?(?:(?:[A-Z]{{0,2}}{CURRENCY}|USD|EUR|GBP|CHF|JPY|CNY|INR|Rs\.?)\s?)?"
    r"[-+−(]?[.,]?\d(?:[\d.,\s'’]*\d)?"
    rf"(?!(?:st|nd|rd|th)$)\s?(?:[^\W\d_]|{CURRENCY}|[%‰°/]){{0,8}}\.?\)?"
)
MEND_OR_PASS = 'Mend it, or pass missing="drop" to leave out such rows, or a number to fill in.'


def holds_words(cells: Sequence[str]) -> bool:
    """Whether most of the filled cells are neither numbers nor numbers with units."""
    return _mostly(cells, lambda cell: not (is_numeral(cell) or QUANTITY.fullmatch(cell)))


def find_decimal(cells: Cells, columns: Sequence[int]) -> str:
    """The decimal mark, from the first number that can be read in only one way."""
    doubt = None
    for column in columns:
        for row, cell in enumerate(cells.columns[column]):
            if isinstance(cell, Exact):
                continue
            cell = bare(cell)
            if (marks := re.sub(r"[^.,]", "", cell)) and NUMBER.fullmatch(cell):
                if len(marks) > 1:  # the last of two kinds; or, if one kind is repeated, the other
                    return marks[-1] if len(set(marks)) == 2 else ".,"[marks[0] == "."]
                if not re.fullmatch(EITHER.format(mark=re.escape(marks)), cell):
                    return marks
                if marks == "," or cells.separator == ";":
                    doubt = doubt or (column, row)
    if doubt:
        raise cells.error(*doubt, "could be read in two ways", 'Pass decimal="." or decimal=",".')
    return "."


def to_numbers(
    cells: Cells, column: int, decimal: str, *, allow_gaps: bool = False, remedy: str = MEND_OR_PASS
) -> np.ndarray:
    """The column as float64. With `allow_gaps`, what is not a number becomes NaN."""
    written = cells.columns[column]
    truths = _mostly(written, lambda cell: cell.lower() in TRUTHS)
    if len(signs := sorted(set(re.findall(CURRENCY, "".join(written))))) > 1:
        raise ValueError(
            f"{cells.source}, column {cells.names[column]!r}: the amounts are in "
            f"{' and '.join(signs)}. Convert them to one currency."
        )
    values = _parse(cells, column, decimal, truths)
    if (huge := np.flatnonzero(np.abs(values) > float(np.finfo(np.float32).max))).size:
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
    gaps = np.flatnonzero(np.isnan(values))
    if lost := [row for row in gaps if re.match(r"[^#\d]*\d", cells.columns[column][row])]:
        problem = f"is filled in as a gap, like every such cell here ({len(lost):,} in all)"
        warn(str(cells.error(column, lost[0], problem, "To keep it, save it as a plain number.")))


def _parse(cells: Cells, column: int, decimal: str, truths: bool) -> np.ndarray:
    import pandas as pd

    def plain(cell: str) -> str:
        if truths:
            cell = TRUTHS.get(cell.lower(), cell)
        return cell.replace(".", decimal) if isinstance(cell, Exact) else bare(cell)

    text = pd.Series(
        [plain(cell).replace("−", "-") for cell in cells.columns[column]], dtype=object
    )
    grouping = ".,"[decimal == "."]
    point, group = re.escape(decimal), re.escape(grouping)
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+)"
    valid = text.str.fullmatch(
        rf"[-+]?(?:{whole}(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][-+]?[0-9]+)?"
    )
    other_style = np.flatnonzero(~valid & text.str.fullmatch(NUMBER))
    if other_style.size:  # never a gap: that would throw real numbers away
        problem = f"is not a number whose decimal mark is {decimal!r}"
        raise cells.error(column, other_style[0], problem, "Mend it, or pass decimal=.")
    text = text.where(valid, "nan").str.replace(grouping, "", regex=False)
    return text.str.replace(decimal, ".", regex=False).to_numpy().astype(float)


def _mostly(cells: Sequence[str], test: Callable[[str], bool]) -> bool:
    filled = [cell for cell in cells if cell.lower() not in BLANKS]
    return 2 * sum(map(test, filled)) > len(filled)
