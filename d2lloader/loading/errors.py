"""Make an error say which samples it is about, without changing its type."""

import reprlib
from collections.abc import Sequence
from typing import Any


def name_samples(keys: Sequence[Any]) -> str:
    """
    >>> name_samples([3]), name_samples(range(100))
    ('sample 3', 'samples 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 and 84 more')
    """
    names = ", ".join(map(reprlib.repr, keys[:16]))
    more = f" and {len(keys) - 16:,} more" if len(keys) > 16 else ""
    return f"sample{'s' if len(keys) > 1 else ''} {names}{more}"


def explain(error: BaseException, where: str) -> None:
    """Put `where` at the start of the error's message, or failing that in a note beneath it."""
    if isinstance(error, OSError) and error.strerror:  # its message is built from this field
        error.strerror = f"{where}: {error.strerror}"
        error.args = (error.errno, error.strerror)
    elif len(error.args) <= 1:
        error.args = (": ".join([where, *map(str, error.args)]),)
    if where not in str(error):
        vars(error).setdefault("__notes__", []).append(where)
