"""Tell the index that pandas or R saves with a table from a real first column."""

import re
from collections.abc import Callable, Sequence
from itertools import takewhile

import numpy as np

from d2lloader.datasets.tables.cells import TRUTHS, Cells
from d2lloader.datasets.tables.numbers import holds_words
from d2lloader.notices import warn

UNNAMED = re.compile(r"(Unnamed: \d+(\.\d+)?)?")  # pandas reads a blank name as "Unnamed: 0"


def whole_numbers(column: Sequence[str]) -> np.ndarray:
    """The column as numbers, or nothing if any cell could not be a row's number."""
    whole = all(cell.isdecimal() and len(cell) < 19 for cell in column)
    return np.fromiter(map(int, column if whole else []), np.int64)


def counts_rows(values: np.ndarray) -> bool:
    """Whether they count from 0 or 1: in any order, or starting again as after `pd.concat`.

    >>> [counts_rows(np.array(values)) for values in ([2, 0, 1], [0, 1, 2, 0, 1], [7])]
    [True, True, False]
    """
    if not len(values) or (start := values.min()) > 1:
        return False
    before, after = values[:-1], values[1:]
    starts_again = (after == start) & (before != start)
    if values[0] == start and ((after == before + 1) | starts_again).all():
        return True
    return bool(values.max() == start + len(values) - 1) and _all_differ(values)


def names_rows(column: Sequence[str]) -> bool:
    """Whether it has a different word for each row."""
    distinct = len(set(column)) == len(column)
    return distinct and holds_words(column) and column[0].lower() not in TRUTHS


def without_index(
    cells: Cells, is_data: Callable[[list[str]], bool] | None, *, named: bool
) -> Cells:
    """Drop empty columns, and the index that pandas saves unless told not to."""
    cells.load_text(column for column in cells.columns if column.numbers is None)
    keep: list[int] = []
    for k, (name, column) in enumerate(zip(cells.names, cells.columns)):
        empty = column.numbers is None and not any(cells.text(k))
        if empty and (not named or UNNAMED.fullmatch(name)):
            continue
        if keep or not named or not _is_index(cells, k, is_data):
            keep.append(k)
    if not keep or not len(cells.row_numbers):
        raise ValueError(f"{cells.source} has no data. Check that it was saved whole.")
    cells.names, cells.columns = [cells.names[k] for k in keep], [cells.columns[k] for k in keep]
    return cells


def check_features(cells: Cells, features: Sequence[int]) -> None:
    """Speak up if a column that might still be an index is about to become a feature."""
    unnamed = len(list(takewhile(UNNAMED.fullmatch, cells.names)))
    if doubtful := [k for k in features if k < unnamed]:
        raise ValueError(
            f"{cells.source}: column {doubtful[0]} has no name, so it could be data or a saved "
            f"index. Give it a name, or pass drop={doubtful} to leave it out."
        )
    first = _row_counts(cells, 0)
    # Only a warning, as a time step counts too; and 0, 1, 0, 1 or 1, 2, 3 is likely to be chance.
    if 0 in features and counts_rows(first) and first.max() > (1 if 0 in first else 3):
        warn(
            f"column {cells.names[0]!r} of {cells.source} only counts the rows. "
            "If it is an index, pass drop=[0]."
        )


def _is_index(cells: Cells, column: int, is_data: Callable[[list[str]], bool] | None) -> bool:
    from_reset_index = cells.names[column] in ("index", "level_0")
    if not (from_reset_index or UNNAMED.fullmatch(cells.names[column])):
        return False
    values = _row_counts(cells, column)
    if counts_rows(values):
        return True
    if len(values) and _all_differ(values):
        sparse = values.max() >= 10 * len(values)  # more so than a split or a filter leaves it
        if sparse and not from_reset_index:
            warn(
                f"left out the unnamed first column of {cells.source} as an index. "
                "If it is data, name it."
            )
        return True
    if from_reset_index:
        return False
    return names_rows(cells.text(column)) and not (is_data and is_data(cells.text(column)))


def _row_counts(cells: Cells, column: int) -> np.ndarray:
    """`whole_numbers` of a column, from its text only where float32 may have rounded them."""
    numbers = cells.columns[column].numbers
    if numbers is not None and not (cells.columns[column].whole and numbers.min() >= 0):
        return whole_numbers([])
    if numbers is not None and numbers.max() < 2**24:
        return numbers.astype(np.int32)
    return whole_numbers(cells.text(column))


def _all_differ(values: np.ndarray) -> bool:
    return bool(np.diff(np.sort(values)).all())
