"""Warn at the caller's own line."""

import sys
import warnings


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Issue a warning that points at the first line outside this library."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("d2lloader."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
