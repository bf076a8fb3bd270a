"""Tests of an answer's random draws: that they follow the seed, and that a shuffle is fair.

Each limit here is so wide that fewer than one right answer in 100,000 would miss it.
"""

import random
import sys
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from d2lloader.course.checks.grading import WrongAnswer, require

FEW, TIMES = 12, 240  # `require_fair` looks at this many items, shuffled this many times.


def _global_states() -> dict[str, Any]:
    numpy_state: Any = np.random.get_state()
    states = {"random": random.getstate(), "np.random": (numpy_state[1].tobytes(), numpy_state[2])}
    if torch := sys.modules.get("torch"):
        states["torch"] = torch.get_rng_state().numpy().tobytes()
    return states


def without_global_generators(action: Callable[[], Any], instead: str) -> Any:
    """Run `action`, and refuse it if it seeds a global generator or draws from one."""
    before = _global_states()
    result = action()
    after = _global_states()
    for name, state in before.items():
        require(
            after[name] == state,
            f"you use the global generator of `{name}`, which the whole program shares. "
            f"Draw only from {instead}.",
        )
    return result


def require_seeded(draw: Callable[[int], Any], instead: str = "rng") -> None:
    """`draw(seed)` must depend on the seed, and on nothing else."""
    results = without_global_generators(lambda: [draw(seed) for seed in (0, 1, 0, 1)], instead)
    require(
        results[:2] == results[2:],
        f"the same seed gave different results. Draw only from {instead}.",
    )
    require(results[0] != results[1], f"two seeds gave the same result. Draw from {instead}.")


def require_far_moves(order: Sequence[int]) -> None:
    """One order of 200 or more items must mix them all, and not only those that were close."""
    count = len(order)
    moved = np.abs(np.array(order) - np.arange(count)).mean()
    apart = np.abs(np.diff(order)).mean()
    require(
        moved > count / 5,
        f"{count} rows moved by only {moved:.0f} places on average, and a full shuffle moves them "
        f"by about {count // 3}. Any row should be able to land anywhere.",
    )
    require(
        apart > count / 5,
        "rows that were close together are still close together. Shuffle single rows.",
    )


def require_fair(orders: Sequence[Sequence[int]]) -> None:
    """In TIMES orders of FEW items, each item must reach each place, and follow each other item."""
    places, follows = np.zeros((2, FEW, FEW), dtype=int)
    for order in orders:
        places[order, np.arange(FEW)] += 1
        for first, second in pairwise(order):
            follows[first, second] += 1
    np.fill_diagonal(follows, TIMES // FEW)
    for counts, event in [
        (places, "item {} was in place {}"),
        (follows, "item {} came just before item {}"),
    ]:
        for row, column in np.argwhere((counts == 0) | (counts > 50)):
            raise WrongAnswer(
                f"in {TIMES} shuffles of {FEW} items, {event.format(row, column)} in "
                f"{counts[row, column]} of them, and about {TIMES // FEW} would be fair. "
                "Every order should be equally likely."
            )
