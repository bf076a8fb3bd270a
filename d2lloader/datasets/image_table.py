"""A dataset of images whose names and labels are in a table."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from d2lloader.datasets.folders import Folder, ImageFiles, number_classes
from d2lloader.datasets.listing import checked_folder, some
from d2lloader.datasets.table_cells import Cells, read_cells
from d2lloader.datasets.table_numbers import find_decimal, is_mostly_numbers, to_numbers


class ImageTableDataset(ImageFiles):
    """Images under `root`, named by the column `file` of a CSV file or DataFrame.

    `label` is by default the column after it. Words become class numbers, whole numbers stay as
    they are, and fractions become float32. For several labels an image, pass a list of columns, or
    the `separator` between words in one column; the label is then a float32 vector. `suffix` is
    added to each name, for tables that leave out ".jpg".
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
            return any(os.path.isfile(path_of(cell)) for cell in row)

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
    if isinstance(label, list | tuple):
        columns = list(map(cells.find, label))
        flags = [to_numbers(cells, k, find_decimal(cells, columns)) for k in columns]
        return [cells.names[k] for k in columns], np.column_stack(flags).astype(np.float32)
    column = cells.find(label)
    if separator is not None:
        tags = [
            [t.strip() for t in cell.split(separator) if t.strip()]
            for cell in cells.columns[column]
        ]
        listed, numbers = number_classes([tag for row in tags for tag in row], classes)
        cells.refuse_near_twins(listed if classes is None else [])
        labels = np.zeros((len(tags), len(listed)), np.float32)
        labels[np.repeat(np.arange(len(tags)), list(map(len, tags))), numbers] = 1
        return listed, labels
    if classes is not None or not is_mostly_numbers(cells.columns[column]):
        listed, numbers = number_classes(cells.filled(column), classes)
        cells.refuse_near_twins(listed if classes is None else [])
        return listed, numbers
    values = to_numbers(cells, column, find_decimal(cells, [column]))
    return None, values.astype(np.float32 if (values % 1).any() else np.int64)
