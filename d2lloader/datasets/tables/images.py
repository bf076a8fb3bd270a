"""A dataset of images whose names and labels are in a table."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from d2lloader.core.pipeline import built_in
from d2lloader.datasets.images.folders import Folder, ImageFiles, number_classes
from d2lloader.datasets.images.listing import IMAGES, checked_folder, some
from d2lloader.datasets.tables.cells import Cells
from d2lloader.datasets.tables.file import read_cells
from d2lloader.datasets.tables.labels import holds_lists, to_classes, to_tags
from d2lloader.datasets.tables.numbers import find_decimal, holds_words, to_numbers

REMEDY = "Write a label there, or remove the row."


@built_in
class ImageTableDataset(ImageFiles):
    """Images under `root`, named by the column `file` of a CSV file or DataFrame.

    Args:
        table: A text file, laid out in any way that `read_table` takes, or a DataFrame.
        root: The folder that the names start from.
        file: The column of names, by name or position.
        label: The labels' column, by default the one after `file`. Words become class numbers,
            whole numbers stay as they are, and fractions become float32. A list of columns, or a
            column of lists, gives each image a float32 vector.
        separator: What stands between several labels in one cell. They too become a vector.
        classes: The classes in the order of their numbers. By default they are sorted.
        suffix: Added to each name, for tables that leave out ".jpg".
        header: Whether a row of names comes first. By default it is worked out.
        grey: Whether to give one channel, and not three.
        encoding: The table's encoding, such as "gbk". By default it is Unicode or, with a warning,
            a guess.
    """

    def __init__(
        self,
        table: Any,
        root: Folder,
        file: str | int = 0,
        label: str | int | Sequence[str | int] | None = None,
        *,
        separator: str | None = None,
        classes: Sequence[str] | None = None,
        suffix: str = "",
        header: bool | None = None,
        grey: bool = False,
        encoding: str | None = None,
    ) -> None:
        root = checked_folder(root)

        def path_of(name: str) -> str:
            return os.path.join(root, name.replace("\\", "/") + suffix)

        def is_data(row: list[str]) -> bool:
            # The ending counts too, or a first row whose file is missing would pass for a header.
            endings = {os.path.splitext(cell)[1].lower() for cell in row}
            return bool(endings & IMAGES) or any(os.path.isfile(path_of(cell)) for cell in row)

        # As text, so that the name 007 keeps its zeros, and a large whole label all its digits.
        cells = read_cells(table, header=header, encoding=encoding, is_data=is_data, as_text=True)
        column = cells.find(file)
        paths = list(map(path_of, cells.filled(column)))
        rows = zip(cells.row_numbers, paths)
        if absent := [f"{path} (row {row})" for row, path in rows if not os.path.isfile(path)]:
            raise FileNotFoundError(
                f"{len(absent):,} file(s) in the table are missing: {some(absent)}. Check root and "
                'the file column; if the names lack an ending, pass suffix=".jpg".'
            )
        label = column + 1 if label is None else label
        self.classes, labels = _labels(cells, label, separator, classes)
        super().__init__(paths, labels, grey)


def _labels(
    cells: Cells, label: Any, separator: str | None, classes: Sequence[str] | None
) -> tuple[list[str] | None, np.ndarray]:
    if isinstance(label, set | frozenset):
        raise TypeError("label is a set, which has no order. Pass a list of columns.")
    if isinstance(label, Iterable) and not isinstance(label, str):
        return _flags(cells, list(map(cells.find, label)), classes)
    column = cells.find(label)
    if separator is not None or holds_lists(cells.text(column)):
        return to_tags(cells, column, separator, classes)
    if classes is not None or holds_words(cells.text(column)):
        return to_classes(cells, column, classes, remedy=REMEDY)
    values = to_numbers(
        cells, column, find_decimal(cells, [column]), allow_gaps=False, remedy=REMEDY
    )
    return None, values.astype(np.float32 if (values % 1).any() else np.int64)


def _flags(
    cells: Cells, columns: list[int], classes: Sequence[str] | None
) -> tuple[list[str], np.ndarray]:
    """A vector from several columns, in the order of `classes` if that is given."""
    if not columns:
        raise ValueError(f"label lists no columns. Pass some of: {some(cells.names)}.")
    if classes is not None:
        listed, places = number_classes([cells.names[k] for k in columns], classes)
        if absent := [name for place, name in enumerate(listed) if place not in places]:
            raise ValueError(
                f"label has no column for {some(absent)}. Name the same in label= and classes=."
            )
        columns = [columns[k] for k in np.argsort(places)]
    decimal = find_decimal(cells, columns)
    flags = [to_numbers(cells, k, decimal, allow_gaps=False, remedy=REMEDY) for k in columns]
    return [cells.names[k] for k in columns], np.column_stack(flags).astype(np.float32)
