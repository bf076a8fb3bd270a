"""Turn a column of text into numbers, or say exactly which cell is not one."""

import re
from collections.abc import Sequence

import numpy as np

from d2lloader.datasets.table_cells import BLANKS, NUMBER, Cells

TRUTHS = {"true": 1.0, "false": 0.0}
EITHER = r"[-+−]?[1-9]\d{{0,2}}{mark}\d{{3}}"  # 1,234 is a thousand or so, or just over one


def is_mostly_numbers(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell.lower() not in BLANKS]
    return 2 * sum(NUMBER.fullmatch(cell) is not None for cell in filled) >= len(filled)


def find_decimal(cells: Cells, columns: Sequence[int]) -> str:
    """The decimal mark, from the first number that can be read in only one way."""
    doubt = None
    for column in columns:
        for row, cell in enumerate(cells.columns[column]):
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


def to_numbers(cells: Cells, column: int, decimal: str, *, allow_gaps: bool = False) -> np.ndarray:
    """The column as float64. With `allow_gaps`, what is not a number becomes NaN."""
    import pandas as pd

    text = pd.Series(cells.columns[column], dtype=object).str.replace("−", "-", regex=False)
    if text.str.lower().isin([*TRUTHS, *BLANKS]).all():
        values = text.str.lower().map(TRUTHS).to_numpy(float)
    else:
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
        values = text.str.replace(decimal, ".", regex=False).to_numpy().astype(float)
    if (huge := np.flatnonzero(np.abs(values) > float(np.finfo(np.float32).max))).size:
        raise cells.error(column, huge[0], "is too large for float32", "Rescale the column.")
    gaps = np.flatnonzero(np.isnan(values))
    if gaps.size and not is_mostly_numbers(cells.columns[column]) and gaps.size * 2 > len(values):
        remedy = f"Encode the column as numbers, or pass drop=[{cells.names[column]!r}]."
        raise cells.error(column, gaps[0], "is not a number", remedy)
    if gaps.size and not allow_gaps:
        remedy = 'Mend it, or pass missing="drop" to leave out such rows, or a number to fill in.'
        raise cells.error(column, gaps[0], "is not a number", remedy)
    return values
