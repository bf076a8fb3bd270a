"""Turn what a foreign sampler gives us into an array of indices."""

import reprlib
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from d2lloader.arguments import as_indices, checked_length, claimed_length
from d2lloader.arrays import is_array

MAX_LISTED = 10_000_000


def nested_samplers(sampler: Any) -> Iterator[Any]:
    """A batch sampler, the sampler inside that, and so on."""
    while sampler is not None:
        yield sampler
        sampler = getattr(sampler, "sampler", None)


def list_order(sampler: Any) -> np.ndarray:
    """One epoch's order. Listing it advances the sampler."""
    claimed = checked_length(claimed_length(sampler) or 0)
    if is_array(sampler) or type(sampler) is range:
        return as_indices(sampler)
    keys = list_epoch(sampler, claimed)
    if keys:
        refuse_data(keys[0])
    return as_keys(keys)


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


def list_epoch(sampler: Iterable[Any], claimed: int, *, per_item: int = 1) -> list[Any]:
    """List one epoch of a foreign sampler whose length is `claimed`, unless it never ends."""
    checked_length(claimed * per_item)
    limit = max(MAX_LISTED // per_item, 2 * claimed)
    items = list(islice(sampler, limit + 1))
    if len(items) > limit:
        raise ValueError(
            f"the sampler gave more than {limit:,} items in one epoch and seems endless. Make it "
            "stop after an epoch and loop over the loader, or give it a true __len__."
        )
    return items
