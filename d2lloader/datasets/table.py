"""Read a table of numbers as a dataset (lesson 10)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from d2lloader.arrays import is_number
from d2lloader.datasets.folders import number_classes
from d2lloader.datasets.in_memory import ArrayDataset
from d2lloader.datasets.table_cells import Cells, read_cells
from d2lloader.datasets.table_numbers import find_decimal, is_mostly_numbers, to_numbers
from d2lloader.mistakes import warn

NO_CLASS = ("", "?", "NA", "N/A", "NaN", "nan", "#N/A", "NULL")  # "none" can be a real class


class Table(ArrayDataset):
    """A dataset with `.features`, `.labels`, `.columns`, `.target` and `.classes`."""

    def __init__(
        self, features: np.ndarray, labels: Any, columns: list[str], target: Any, classes: Any
    ) -> None:
        super().__init__(*([features] if labels is None else [features, labels]))
        self.features, self.labels = features, labels
        self.columns, self.target, self.classes = columns, target, classes


def read_table(
    path: Any,
    target: str | int | None = None,
    *,
    drop: Sequence[str | int] = (),
    missing: str | float | None = None,
    classes: Sequence[str] | None = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
) -> Table:
    """Read a CSV, TSV or whitespace table, or a DataFrame, into float32 features and labels.

    `target` names the labels' column: by default the last, and with False none. Words there become
    int64 numbers into `.classes`. The columns in `drop` are left out. A word or an empty cell among
    numbers is an error, unless `missing` is "drop", to leave out its row, or a number to fill in.
    `header`, `separator` and `decimal` are worked out, and are asked for if that cannot be done.
    """
    if not (missing is None or missing == "drop" or is_number(missing)):
        raise ValueError(f'missing is {missing!r}. Pass "drop", or a number to fill in.')
    if decimal not in (None, ".", ","):
        raise ValueError(f'decimal is {decimal!r}. Pass "." or ",".')
    cells = read_cells(path, header=header, separator=separator)
    dropped = set(map(cells.find, [drop] if isinstance(drop, str | int) else drop))
    kept = [k for k in range(len(cells.names)) if k not in dropped]
    goal = (
        None if target is False or not kept else kept[-1] if target is None else cells.find(target)
    )
    if not (inputs := [k for k in kept if k != goal]):
        raise ValueError(
            f"{cells.source} has no column left for features. Check separator= and target=."
        )
    words = goal is not None and (classes is not None or not is_mostly_numbers(cells.columns[goal]))
    decimal = decimal or find_decimal(cells, inputs if goal is None or words else [*inputs, goal])

    columns = [to_numbers(cells, k, decimal, allow_gaps=missing is not None) for k in inputs]
    features, labels = np.column_stack(columns).astype(np.float32), None
    complete = ~np.isnan(features).any(axis=1)
    if is_number(missing):
        features[np.isnan(features)], complete[:] = missing, True
    if goal is not None:  # a label is never filled in: that would be making up the answer
        if words:
            classes, labels = _class_numbers(cells, goal, classes, allow_gaps=missing == "drop")
        else:
            labels = to_numbers(cells, goal, decimal, allow_gaps=missing == "drop").astype(
                np.float32
            )
        complete &= labels >= 0 if words else ~np.isnan(labels)
        labels = labels[complete]
    if not complete.all():
        warn(f"left out {(~complete).sum():,} of the {len(complete):,} rows of {cells.source}.")
    names = [cells.names[k] for k in inputs]
    return Table(
        features[complete], labels, names, None if goal is None else cells.names[goal], classes
    )


def _class_numbers(
    cells: Cells, column: int, classes: Sequence[str] | None, *, allow_gaps: bool
) -> tuple[list[str], np.ndarray]:
    """The classes, and each row's number among them, or -1 where it has none."""
    names = cells.columns[column]
    known = np.array([name not in NO_CLASS or name in (classes or ()) for name in names])
    if not known.all() and not allow_gaps:
        remedy = 'Mend it, list it in classes=, or pass missing="drop".'
        raise cells.error(column, int(known.argmin()), "is not a label", remedy)
    listed, numbers = number_classes([name for name, ok in zip(names, known) if ok], classes)
    if classes is None:
        cells.refuse_near_twins(listed)
    labels = np.full(len(names), -1, dtype=np.int64)
    labels[known] = numbers
    return listed, labels
