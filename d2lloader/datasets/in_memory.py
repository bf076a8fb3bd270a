"""A dataset of arrays that are already in memory."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from d2lloader.arrays import (
    copy_arrays,
    is_array,
    is_mxnet,
    is_number,
    is_numeric_array,
    take_rows,
    to_numpy,
)
from d2lloader.datasets.base import Dataset, single_index
from d2lloader.fast_paths import gather, works_on_batches
from d2lloader.samplers.foreign import Indices, as_indices


class ArrayDataset(Dataset):
    """Sample `i` is row `i` of each array. One array gives bare samples; several give tuples.

    An array may be NumPy's, torch's or MXNet's, a pandas table, a list, or a dict of these.
    Samples are copies, so a transform that works in place cannot damage the data.

    >>> dataset = ArrayDataset(np.arange(6).reshape(3, 2), [7, 8, 9])
    >>> [field.tolist() for field in dataset[1]]
    [[2, 3], 8]
    >>> [field.tolist() for field in dataset.get_batch([2, 0])]
    [[[4, 5], [0, 1]], [9, 7]]
    """

    def __init__(self, *arrays: Any) -> None:
        self.arrays = tuple(_column(array) for array in arrays)
        lengths = [len(column) for column in self._parts()]
        if not lengths:
            raise ValueError("there are no arrays. Call ArrayDataset(features, labels).")
        if len(set(lengths)) > 1:
            raise ValueError(
                f"the arrays have different lengths: {', '.join(map(str, lengths))}. Each needs "
                "one row per sample, so check that they were cut alike and none is transposed."
            )
        if lengths[0] == 0:
            raise ValueError("the arrays are empty. Check the path, filter or split behind them.")
        self._length = lengths[0]

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return self.get_batch(np.arange(len(self))[index])
        if isinstance(index, list) or getattr(index, "ndim", 0) > 0:
            return self.get_batch(index)
        index = single_index(index)
        if not -len(self) <= index < len(self):
            raise IndexError(f"there is no sample {index}: the dataset has {len(self)}.")
        return self._read(lambda column: copy_arrays(column[index]))

    def get_batch(self, indices: Any) -> Any:
        """The samples at `indices`, stacked, with one gather for each array."""
        rows = as_indices(indices)
        return self._read(lambda column: _rows(column, rows))

    def _read(self, read: Any) -> Any:
        fields = [_each(read, column) for column in self.arrays]
        return fields[0] if len(fields) == 1 else tuple(fields)

    def _parts(self) -> list[Any]:
        columns: list[Any] = []
        self._read(columns.append)
        return columns


class LabelledImages(ArrayDataset):
    """What the named datasets share: `.images` as N×H×W×C bytes, `.labels` and `.classes`."""

    def __init__(
        self, images: np.ndarray, labels: np.ndarray, classes: Sequence[str], source: object
    ) -> None:
        fits = images.dtype == np.uint8 and images.ndim == 4 and labels.shape == (len(images),)
        if not fits or not np.isin(labels, range(len(classes))).all() or not len(labels):
            raise ValueError(
                f"{source} does not hold images with one label each, from 0 to {len(classes) - 1}. "
                "Delete it, or copy it again."
            )
        self.images, self.labels, self.classes = images, labels.astype(np.int64), tuple(classes)
        super().__init__(self.images, self.labels)


def _each(read: Any, column: Any) -> Any:
    if type(column) is dict:
        return {name: _each(read, inner) for name, inner in column.items()}
    return read(column)


def _rows(column: Any, rows: Indices) -> Any:
    if type(column) is np.ndarray and column.dtype.kind in "biufc":
        return take_rows(column, rows)
    if works_on_batches(column):
        return gather(column, rows)
    return [copy_arrays(column[row]) for row in rows.tolist()]


def _column(data: Any) -> Any:
    """Put one argument in a form whose row `i` is `data[i]`, and that gathers if it can."""
    if isinstance(data, Mapping):
        return {name: _column(inner) for name, inner in data.items()}
    if hasattr(data, "iloc"):  # pandas would look `i` up among its labels, not its rows
        data = _from_pandas(data)
    if isinstance(data, str | set) or not hasattr(data, "__len__") or getattr(data, "ndim", 1) == 0:
        raise TypeError(
            f"this {type(data).__name__} has no rows. Pass an array or a list of samples."
        )
    if isinstance(data, np.ma.MaskedArray):
        raise TypeError("batches cannot carry a masked array's mask. Pass array.filled(value).")
    if isinstance(data, tuple) and data and all(map(is_array, data)):
        raise TypeError("the arrays are inside a tuple. Unpack it: ArrayDataset(*arrays).")
    if is_mxnet(data) and data.ndim == 1:  # its rows would have shape (1,)
        return to_numpy(data)
    if isinstance(data, range) or (isinstance(data, list | tuple) and _shape(data) is not None):
        return to_numpy(data)
    return data


def _from_pandas(table: Any) -> np.ndarray:
    """`to_numpy` alone gives an array of objects when a table mixes numbers and booleans."""
    if table.ndim == 1:
        array = table.to_numpy()
        numbers = array.dtype == object and all(map(is_number, array))
        return to_numpy(array.tolist()) if numbers else array
    columns = [_from_pandas(column) for _, column in table.items()]
    for name, column in zip(table.columns, columns):
        if not is_numeric_array(column):
            raise TypeError(f"column {name!r} is not all numbers. Encode it, or drop it.")
    return np.column_stack(columns)


def _shape(rows: Any) -> tuple[int, ...] | None:
    """The shape of nested lists of numbers, or None if they are ragged or hold anything else."""
    shapes = {() if is_number(r) else _shape(r) if isinstance(r, list) else None for r in rows}
    inner = shapes.pop() if len(shapes) == 1 else None
    return None if inner is None else (len(rows), *inner)
