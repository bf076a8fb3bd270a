"""Make an error say which samples it is about, without changing its type."""

import os
import reprlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from d2lloader.datasets.base import Transformed


def name_samples(keys: Sequence[Any]) -> str:
    """
    >>> name_samples([3]), name_samples(range(100))
    ('sample 3', 'samples 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 and 84 more')
    """
    names = ", ".join(map(reprlib.repr, keys[:16]))
    more = f" and {len(keys) - 16:,} more" if len(keys) > 16 else ""
    return f"sample{'s' if len(keys) > 1 else ''} {names}{more}"


def file_of(dataset: Any, key: Any) -> str | None:
    """The file behind a sample, if the dataset lists (path, label) as torchvision's do."""
    with suppress(Exception):  # this is only a courtesy, and must not hide the real error
        for name in "samples", "items":
            if isinstance(listing := getattr(dataset, name, None), list):
                return os.fspath(listing[key][0])
        if (inner := getattr(dataset, "dataset", None)) is not None:  # a view, ours or torch's
            if hasattr(dataset, "indices"):
                return file_of(inner, dataset.indices[key])
            return file_of(inner, key) if isinstance(dataset, Transformed) else None
    return None


def naming(function: Callable[..., Any], *arguments: Any, where: Callable[[], str]) -> Any:
    """Call `function`, and if it fails make the error say `where()`."""
    try:
        return function(*arguments)
    except StopIteration as error:  # left alone, it could pass for the end of the epoch
        raise RuntimeError(f"StopIteration {where()}") from error
    except Exception as error:
        place, _, file = where().partition(" (")
        explain(error, place if file[:-1] in str(error) else where())  # no need to name it twice
        raise


def explain(error: BaseException, where: str) -> None:
    """Put `where` at the start of the error's message, or failing that in a note beneath it."""
    if isinstance(error, OSError) and error.strerror:  # its message is built from this field
        error.strerror = f"{where}: {error.strerror}"
        error.args = (error.errno, error.strerror)
    elif len(error.args) <= 1:
        error.args = (": ".join([where, *map(str, error.args)]),)
    if where not in str(error):
        vars(error).setdefault("__notes__", []).append(where)
