"""Catch a caller's mistake early, and report it at the caller's own line."""

import operator
import sys
import warnings
from importlib import import_module
from typing import Any


def whole_number(name: str, value: Any, *, minimum: int) -> int:
    """Return `value` as an int, or say what is wrong with the argument called `name`.

    >>> whole_number("batch_size", 0, minimum=1)
    Traceback (most recent call last):
    ValueError: batch_size is 0. Pass a whole number of 1 or more.
    """
    message = f"{name} is {value!r}. Pass a whole number of {minimum} or more."
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(message)
    if value < minimum:
        raise ValueError(message)
    return operator.index(value)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Issue a warning that points at the first line outside this library."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("d2lloader."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def translate(options: dict[str, Any], theirs: str, **ours: Any) -> None:
    """Put a framework's argument into our `options`, unless they already say something else."""
    for name, value in ours.items():
        if options.get(name) not in (None, "auto", value):
            raise ValueError(f"{theirs} contradicts {name}={options[name]!r}. Pass only one.")
        options[name] = value


def extra(module: str, name: str) -> Any:
    """Import an optional library, or say which extra brings it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        package = module.partition(".")[0]
        message = f'this needs {package}, which is the "{name}" extra: run pip install {package}'
        raise ModuleNotFoundError(message, name=package) from error
