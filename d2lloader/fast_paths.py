"""Decide which shortcuts are safe for a dataset or a transform.

Each of our classes that wraps other objects lists them in `_parts()`, so that both questions
below can be asked of a whole pipeline.
"""

from typing import Any

import numpy as np

from d2lloader.arrays import is_array, is_mxnet, is_numeric_array, take_rows


def is_ours(thing: Any) -> bool:
    """Whether `thing` runs no foreign code, which might draw random numbers or keep arrays."""
    if is_array(thing) or type(thing) in (list, tuple, range):
        return True
    return _defined_here(type(thing)) and all(map(is_ours, _parts(thing)))


def works_on_batches(thing: Any) -> bool:
    """Whether `thing` can read or transform a whole batch in one call."""
    if is_array(thing):
        # A row of a flat mx.nd array has shape (1,), so stacking and gathering would disagree.
        return is_numeric_array(thing) and not (is_mxnet(thing) and thing.ndim == 1)
    owner = shortcut_owner(thing, "get_batch", "__getitem__")
    owner = owner or shortcut_owner(thing, "_apply_to_batch", "__call__")
    if owner is None:
        return False
    return not _defined_here(owner) or all(map(works_on_batches, _parts(thing)))


def shortcut_owner(thing: Any, shortcut: str, plain: str) -> type | None:
    """The class that gives `thing` the method `shortcut`, unless a subclass overrides `plain`.

    An inherited shortcut knows nothing of such an override, and would silently bypass it.
    """
    for cls in type(thing).__mro__:
        if shortcut in vars(cls):
            return cls if vars(cls)[shortcut] else None
        if plain in vars(cls):
            return None
    return None


def gather(dataset: Any, indices: np.ndarray) -> Any:
    """Read a whole batch from something that `works_on_batches`."""
    read = getattr(dataset, "get_batch", None)
    return take_rows(dataset, indices) if read is None else read(indices)


def _defined_here(cls: type) -> bool:
    return cls.__module__.startswith("d2lloader.")


def _parts(thing: Any) -> list[Any]:
    return thing._parts() if hasattr(thing, "_parts") else []
