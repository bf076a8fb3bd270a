"""Turn one seed into as many independent random streams as a run needs."""

import numpy as np

from d2lloader.arguments import whole_number

# What a stream is for: the first part of its key. Changing a value changes every seeded run.
ORDER, FETCH, WEIGHTS, DATA, READ, WORKER, AUGMENT, SPLIT = range(8)


def stream(seed: int, *key: int) -> np.random.Generator:
    """The generator for one purpose, such as `stream(seed, ORDER, epoch)`. Lesson 2 says why.

    With `seed + epoch` as the seed, run 0's second epoch would be run 1's first.
    """
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


def draw_seed() -> int:
    """Draw a seed from NumPy's global generator, so that `np.random.seed` fixes it."""
    return int(np.random.randint(2**53, dtype=np.int64))  # any JSON reader keeps 53 bits


def checked_seed(seed: int | None) -> int | None:
    return None if seed is None else whole_number("seed", seed, minimum=0)
