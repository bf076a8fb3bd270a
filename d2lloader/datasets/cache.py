"""Read a slow dataset once and keep its samples in memory."""

import sys
from typing import Any

import numpy as np

from d2lloader.arguments import whole_number
from d2lloader.arrays import copy_arrays, fields_of, is_array, is_number, to_numpy


def read_columns(dataset: Any, max_bytes: int) -> list[Any]:
    """Read every sample into a column for each field, stacked where its values have one shape."""
    whole_number("max_bytes", max_bytes, minimum=1)
    samples, used = [], 0
    for sample in dataset:
        samples.append(copy_arrays(sample))
        used += _bytes_in(sample)
        if used > max_bytes:
            raise MemoryError(
                f"the first {len(samples):,} of {len(dataset):,} samples take more than "
                f"{max_bytes:,} bytes. Cache before a step that enlarges them, such as ToTensor, "
                "or raise max_bytes."
            )
    widths = {len(sample) if type(sample) is tuple else 0 for sample in samples}
    columns = list(zip(*samples)) if len(widths) == 1 and min(widths) > 1 else [tuple(samples)]
    return list(map(_stack_if_alike, columns))


def _bytes_in(sample: Any) -> int:
    return sum(to_numpy(f).nbytes if is_array(f) else sys.getsizeof(f) for f in fields_of(sample))


def _stack_if_alike(column: tuple[Any, ...]) -> Any:
    if all(map(is_number, column)):
        return list(column)
    kinds = {(f.shape, f.dtype) if type(f) is np.ndarray else None for f in column}
    if len(kinds) == 1 and None not in kinds:
        return np.stack(column)
    return np.fromiter(column, dtype=object, count=len(column))
