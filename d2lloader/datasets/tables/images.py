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

MEND = "Mend it, or remove the row."


@built_in
class ImageTableDataset(ImageFiles):
    """Images under `root`, named by the column `file` of a CSV file or DataFrame.

    `label` is by default the column after it. Words become class numbers, whole numbers stay as
    they are, and fractions become float32. For several labels an image, pass a list of columns, or
    a column of lists, or the `separator` between words in one column; the label is then a float32
    vector. `suffix` is added to each name, for tables that leave out ".jpg".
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
    ) -> None:
        root = checked_folder(root)

        def path_of(name: str) -> str:
            return os.path.join(root, name.replace("\\", "/") + suffix)

        def is_data(row: list[str]) -> bool:
            # The ending counts too, or a first row whose file is missing would pass for a header.
            endings = {os.path.splitext(cell)[1].lower() for cell in row}
            return bool(endings & IMAGES) or any(os.path.isfile(path_of(cell)) for cell in row)

        cells = read_cells(table, header=header, is_data=is_data)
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
    if separator is not None or holds_lists(cells.columns[column]):
        return to_tags(cells, column, separator, classes)
    if classes is not None or holds_words(cells.columns[column]):
        return to_classes(cells, column, classes, remedy=MEND)
    values = to_numbers(cells, column, find_decimal(cells, [column]), remedy=MEND)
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
    flags = [to_numbers(cells, k, decimal, remedy=MEND) for k in columns]
    return [cells.names[k] for k in columns], np.column_stack(flags).astype(np.float32)
