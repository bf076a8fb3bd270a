"""The exercises' checks. Each tries an answer on many inputs, and knows the usual wrong ones."""

from typing import Any

from d2lloader.course.checks import batches, files, gluon, images, loaders, scale, speed, training  # noqa: F401
from d2lloader.course.checks.grading import CHECKS


def check(name: str, answer: Any) -> None:
    """Say that the answer to an exercise is correct or not attempted, or raise WrongAnswer."""
    if name not in CHECKS:
        raise ValueError(f"there is no exercise {name!r}. The exercises are: {', '.join(CHECKS)}.")
    try:
        CHECKS[name](answer)
    except NotImplementedError:
        print(f"{name}: not attempted yet.")
    else:
        print(f"{name}: correct.")
