"""Let a framework's argument stand for one of ours, such as `drop_last` for `last_batch`."""

from typing import Any


def agreed(name: str, given: Any, theirs: str, *, means: Any) -> Any:
    """The value that `theirs` means for our argument `name`, unless that was `given` another.

    >>> agreed("last_batch", "rollover", "drop_last=True", means="discard")
    Traceback (most recent call last):
    ValueError: drop_last=True contradicts last_batch='rollover'. Pass only one.
    """
    if given not in (None, "auto", means):
        raise ValueError(f"{theirs} contradicts {name}={given!r}. Pass only one.")
    return means
