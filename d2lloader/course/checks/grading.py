"""How a check tries a student's answer and says what is wrong with it."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

import numpy as np

from d2lloader.arrays import to_numpy

Check = Callable[[Any], None]
CHECKS: dict[str, Check] = {}


class WrongAnswer(AssertionError):
    """An exercise's answer is wrong. The message is a hint."""

    def _render_traceback_(self) -> list[str]:
        """Jupyter shows this in place of a traceback through the check, which would not help."""
        return [f"Not yet: {self}"]


def exercise(check: Check) -> Check:
    """Register a check under its own name, which the student's answer has too."""
    CHECKS[check.__name__] = check
    return check


def require(condition: Any, hint: str) -> None:
    if not condition:
        raise WrongAnswer(hint)


def listed(items: Any, what: str) -> list[Any]:
    """What an answer yields or returns, as a list, without waiting for ever on an endless one."""
    require(
        isinstance(items, Iterable), f"expected {what}, but got {items!r}. Return or yield them."
    )
    result = list(islice(items, 10_001))
    require(len(result) <= 10_000, f"{what} never end. Stop after one pass.")
    return result


def close(actual: Any, expected: Any, tolerance: float = 1e-5) -> bool:
    """Whether two numbers or arrays have one shape and nearly the same values."""
    try:
        actual, expected = to_numpy(actual).astype(float), to_numpy(expected).astype(float)
    except (TypeError, ValueError):
        return False
    return actual.shape == expected.shape and np.allclose(actual, expected, tolerance, tolerance)


def same(actual: Any, expected: Any) -> bool:
    return close(actual, expected, tolerance=0)
