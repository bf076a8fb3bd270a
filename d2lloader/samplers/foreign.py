"""Turn what a caller or a foreign sampler gives us into an array of indices."""

import reprlib
from collections.abc import Iterable
from itertools import islice
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt

from d2lloader.arrays import is_array, to_numpy

Indices: TypeAlias = npt.NDArray[np.int64]

NO_INDICES: Indices = np.empty(0, dtype=np.int64)
MAX_LISTED = 10_000_000


def as_indices(values: Any) -> Indices:
    """Copy whole numbers into an index array. Anything else is refused, never rounded."""
    if type(values) is np.ndarray and values.dtype == NO_INDICES.dtype and values.ndim == 1:
        return values.copy()
    if type(values) is range:
        return np.arange(values.start, values.stop, values.step, dtype=np.int64)
    array = to_numpy(values if is_array(values) else list(values))
    if array.dtype == bool:
        raise TypeError("the indices are True and False. Turn a mask into np.flatnonzero(mask).")
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise TypeError(
            f"indices must be a flat list of whole numbers, not {array.dtype} values of shape "
            f"{array.shape}. Pass positions in the dataset, such as [0, 5, 7]."
        )
    return array.astype(np.int64)


def as_keys(values: list[Any]) -> np.ndarray:
    """Like `as_indices`, but let through the strings and tuples that some datasets are keyed on."""
    if not values or not isinstance(values[0], str | tuple | list | dict):
        return as_indices(values)
    return np.fromiter(values, dtype=object, count=len(values))


def refuse_data(key: Any) -> None:
    """Catch the sampler that yields samples where it should yield their positions."""
    fields = key if isinstance(key, tuple | list) else [key]
    if isinstance(key, float) or any(is_array(field) and field.ndim > 0 for field in fields):
        raise TypeError(
            f"the sampler gave {reprlib.repr(key)}, which is not an index. A sampler yields "
            "positions in the dataset, one at a time; pass lists of them as batch_sampler=."
        )


def claimed_length(thing: Any) -> int | None:
    """`len(thing)`, or None if it has none. Wrappers often have a `__len__` that only fails."""
    try:
        return len(thing)
    except (TypeError, NotImplementedError):
        return None


def list_epoch(sampler: Iterable[Any], claimed: int, *, per_item: int = 1) -> list[Any]:
    """List one epoch of a foreign sampler whose length is `claimed`, unless it never ends."""
    limit = max(MAX_LISTED // per_item, 2 * claimed)
    items = list(islice(sampler, limit + 1))
    if len(items) > limit:
        raise ValueError(
            f"the sampler gave more than {limit:,} items in one epoch and seems endless. Make it "
            "stop after an epoch and loop over the loader, or give it a true __len__."
        )
    return items
