"""The exercises' checks. Each tries an answer on many inputs, and knows the usual wrong ones."""

import os
from typing import Any

from d2lloader.course.checks import (  # noqa: F401
    batches,
    capstone,
    files,
    gluon,
    images,
    loaders,
    scale,
    speed,
    training,
)
from d2lloader.course.checks.grading import CHECKS, WrongAnswer


def check(name: str, answer: Any) -> None:
    """Say that the answer to an exercise is correct or not attempted, or raise WrongAnswer."""
    if name not in CHECKS:
        raise ValueError(f"there is no exercise {name!r}. The exercises are: {', '.join(CHECKS)}.")
    try:
        CHECKS[name](answer)
    except NotImplementedError:
        if "NBGRADER_EXECUTION" in os.environ:  # which gives full marks to any cell that runs
            raise WrongAnswer(f"{name} is not attempted.") from None
        print(f"{name}: not attempted yet.")
    else:
        print(f"{name}: correct.")
