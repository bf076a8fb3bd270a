"""Turn a column of words into class numbers, or a column of tags into vectors."""

import ast
import re
from collections.abc import Sequence

import numpy as np

from d2lloader.datasets.images.folders import number_classes
from d2lloader.datasets.tables.cells import NO_VALUE, Cells, is_numeral

BRACKETED = re.compile(r"[\[({].*[\])}]", re.DOTALL)
QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
IF_A_CLASS = "If it is a class, list it in classes=."


def to_classes(
    cells: Cells,
    column: int,
    classes: Sequence[str] | None,
    *,
    remedy: str,
    allow_gaps: bool = False,
) -> tuple[list[str], np.ndarray]:
    """The classes, and each row's number among them, or -1 where it has none."""
    written, given = cells.text(column), _given(classes)
    distinct = dict.fromkeys(written)
    names = [name for name in distinct if _is_label(name, given)]
    if len(names) < len(distinct) and not allow_gaps:
        row = next(row for row, name in enumerate(written) if not _is_label(name, given))
        raise cells.error(column, row, "is not a label", f"{remedy} {IF_A_CLASS}")
    listed, numbers = _number(cells, names, given)
    number_of = dict.fromkeys(distinct, -1) | dict(zip(names, numbers.tolist()))
    return listed, np.fromiter(map(number_of.get, written), np.int64, len(written))


def holds_lists(cells: Sequence[str]) -> bool:
    """Whether cells are written as Python lists. A lone class such as "[other]" is not one."""
    filled = list(filter(None, cells))
    lists = list(filter(BRACKETED.fullmatch, filled))
    return len(lists) == len(filled) > 0 or any(map(QUOTED.search, lists))


def to_tags(
    cells: Cells, column: int, separator: str | None, classes: Sequence[str] | None
) -> tuple[list[str], np.ndarray]:
    """The classes, and a float32 vector for each row, with a 1 for each of its tags."""
    given, lists = _given(classes), holds_lists(cells.text(column))
    tags = []
    for row, cell in enumerate(cells.text(column)):
        try:
            tags.append(_split(cell, separator, lists))
        except (SyntaxError, ValueError) as error:
            remedy = "Write it as ['cat', 'dog']."
            raise cells.error(column, row, "is not a list of names", remedy) from error
        if not all(_is_label(tag, given) for tag in tags[-1]):
            remedy = f"Remove the mark; an empty cell means no tags. {IF_A_CLASS}"
            raise cells.error(column, row, "holds a mark for a missing value", remedy)
    names = [tag for row in tags for tag in row]
    if lists and names and all(map(is_numeral, names)) and len(set(map(len, tags))) == 1:
        repeats = any(len(set(row)) < len(row) for row in tags)
        if given is None or repeats:
            remedy = "Give each entry of a vector its own column, or list the tags in classes=."
            raise cells.error(column, 0, "could be a vector and not tags", remedy)
    listed, numbers = _number(cells, names, given)
    labels = np.zeros((len(tags), len(listed)), np.float32)
    labels[np.repeat(np.arange(len(tags)), list(map(len, tags))), numbers] = 1
    return listed, labels


def _split(cell: str, separator: str | None, lists: bool) -> list[str]:
    if not (lists and BRACKETED.fullmatch(cell)):
        tags = cell.split(separator) if separator else [cell]
    elif quoted := QUOTED.findall(cell):  # one by one, as NumPy writes no commas between them
        tags = list(map(ast.literal_eval, quoted))
    elif re.search(r"[^\W\d]", cell):
        tags = cell[1:-1].split("," if "," in cell else separator or ",")
    else:
        tags = re.split(r"[,;\s]", cell[1:-1])
    return [tag.strip() for tag in tags if tag.strip()]


def _given(classes: Sequence[str] | None) -> list[str] | None:
    return None if classes is None else number_classes([], classes)[0]


def _is_label(name: str, given: list[str] | None) -> bool:
    return name.lower() not in NO_VALUE or name in (given or ())


def _number(
    cells: Cells, names: list[str], given: list[str] | None
) -> tuple[list[str], np.ndarray]:
    listed, numbers = number_classes(names, given)
    if given is None:
        cells.refuse_near_twins(listed)
    return listed, numbers
