"""Tell the index that pandas or R saves with a table from a real first column."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise, takewhile

from d2lloader.datasets.tables.cells import TRUTHS, Cells
from d2lloader.datasets.tables.numbers import holds_words
from d2lloader.notices import warn

UNNAMED = re.compile(r"(Unnamed: \d+(\.\d+)?)?")  # pandas reads a blank name as "Unnamed: 0"


def counts_rows(column: Sequence[str]) -> bool:
    """Whether it counts from 0 or 1: in any order, or starting again as after `pd.concat`.

    >>> counts_rows(["2", "0", "1"]), counts_rows(["0", "1", "2", "0", "1"]), counts_rows(["7"])
    (True, True, False)
    """
    if not (values := _whole_numbers(column)) or (start := min(values)) > 1:
        return False
    if sorted(values) == list(range(start, start + len(values))):
        return True
    return values[0] == start and all(b == a + 1 or b == start != a for a, b in pairwise(values))


def names_rows(column: Sequence[str]) -> bool:
    """Whether it has a different word for each row."""
    distinct = len(set(column)) == len(column)
    return distinct and holds_words(column) and column[0].lower() not in TRUTHS


def without_index(
    cells: Cells, is_data: Callable[[list[str]], bool] | None, *, named: bool
) -> Cells:
    """Drop empty columns, and the index that pandas saves unless told not to."""
    keep: list[int] = []
    for k, (name, column) in enumerate(zip(cells.names, cells.columns)):
        if not any(column) and (not named or UNNAMED.fullmatch(name)):
            continue
        if keep or not named or not _is_index(cells.source, name, column, is_data):
            keep.append(k)
    if not keep or not cells.row_numbers:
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
    first = cells.columns[0]
    # Only a warning, as a time step counts too; and 0, 1, 0, 1 or 1, 2, 3 is likely to be chance.
    if 0 in features and counts_rows(first) and len(set(first)) > (2 if "0" in first else 3):
        warn(
            f"column {cells.names[0]!r} of {cells.source} only counts the rows. "
            "If it is an index, pass drop=[0]."
        )


def _is_index(
    source: str, name: str, column: list[str], is_data: Callable[[list[str]], bool] | None
) -> bool:
    values = _whole_numbers(column)
    distinct = len(set(values)) == len(column) > 0
    if name in ("index", "level_0"):  # from reset_index()
        return distinct or counts_rows(column)
    if not UNNAMED.fullmatch(name):
        return False
    if not distinct:
        return counts_rows(column) or (names_rows(column) and not (is_data and is_data(column)))
    if max(values) >= 10 * len(values):  # sparser than the usual split or filter leaves it
        warn(f"left out the unnamed first column of {source} as an index. If it is data, name it.")
    return True


def _whole_numbers(column: Sequence[str]) -> list[int]:
    """The column as numbers, or nothing if any cell could not be a row's number."""
    whole = all(cell.isdecimal() and len(cell) < 19 for cell in column)
    return list(map(int, column)) if whole else []
