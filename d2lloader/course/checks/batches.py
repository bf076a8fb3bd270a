"""Checks for lessons 1 and 2: counting, cutting and shuffling batches."""

from typing import Any

import numpy as np

from d2lloader.course.checks.grading import exercise, listed, require, same

SIZES = [(1503, 10), (600, 60), (600, 7), (3, 8), (1, 1), (10, 3), (11, 5)]


@exercise
def count_batches(answer: Any) -> None:
    for n, size in SIZES:
        full, left = divmod(n, size)
        kept, dropped = answer(n, size, False), answer(n, size, True)
        got = f"for {n:,} rows in batches of {size} you gave"
        require(
            not left or not same(kept, full),
            f"{got} {kept}, but those batches hold only {full * size:,} rows. "
            f"The other {left} need a batch too, so round up.",
        )
        require(
            left or not same(kept, full + 1),
            f"{got} {kept}, but nothing is left over, so there is no short batch to add.",
        )
        require(same(kept, full + bool(left)), f"{got} {kept}. Count whole batches, then the rest.")
        require(same(dropped, full), f"{got} {dropped} with drop_last. Only full batches count.")


@exercise
def full_batches(answer: Any) -> None:
    for n, size in SIZES:
        rows = np.arange(2 * n).reshape(n, 2)
        got = listed(answer(rows.copy(), size), "the batches")
        sizes = [len(batch) for batch in got]
        case = f"for {n:,} rows in batches of {size}"
        require(
            set(sizes) <= {size},
            f"{case}, one of yours has {min(sizes, default=0)} rows. Stop before the short batch.",
        )
        require(
            len(got) != n // size - 1,
            f"{case}, you dropped a full batch. Drop the last one only if it is short.",
        )
        expected = [rows[k * size : (k + 1) * size] for k in range(n // size)]
        require(
            len(got) == len(expected) and all(map(same, got, expected)),
            f"{case}, batch k should hold rows k * {size} up to (k + 1) * {size}.",
        )


@exercise
def shuffle_together(answer: Any) -> None:
    features, labels = np.arange(100.0).reshape(50, 2), np.arange(50)
    results = []
    for seed in (0, 0, 1):
        X, y = features.copy(), labels.copy()
        pair = listed(answer(X, y, np.random.default_rng(seed)), "the features and the labels")
        require(len(pair) == 2, "return two arrays: the features, then the labels.")
        require(
            same(X, features) and same(y, labels),
            "you changed the caller's arrays. Index with a permutation, which makes copies.",
        )
        require(
            np.shape(pair[1]) == labels.shape,
            f"the labels now have shape {np.shape(pair[1])}. Is your order None? rng.shuffle works "
            "in place and returns nothing; rng.permutation returns the order.",
        )
        require(
            same(np.sort(pair[1]), labels),
            "some labels are missing or repeated. Use a permutation, not random choices.",
        )
        require(
            same(pair[0], features[np.asarray(pair[1], dtype=int)]),
            "rows no longer have their own labels. Draw one order, and use it for both arrays.",
        )
        require(not same(pair[1], labels), "the order has not changed. Draw one from rng.")
        results.append(pair[1])
    require(
        same(results[0], results[1]) and not same(results[0], results[2]),
        "the order does not follow the generator passed in. Draw from rng, and from nothing else.",
    )


@exercise
def Reshuffled(answer: Any) -> None:
    def epochs(seed: int) -> list[list[int]]:
        rows = np.arange(100, 150)
        batches, orders = answer(rows, 8, seed), []
        for number in (1, 2, 3):
            got = listed(batches, "the batches")
            require(
                got or number == 1,
                f"epoch {number} is empty. A generator runs once, so make a new one in __iter__.",
            )
            sizes = [len(batch) for batch in got]
            require(sizes == [8] * 6 + [2], f"50 rows in batches of 8 gave the sizes {sizes}.")
            orders.append(np.concatenate(got).tolist())
            require(max(orders[-1]) >= 50, "those are indices. Gather the rows with them.")
            require(
                same(rows, range(100, 150)), "you shuffled the caller's array. Shuffle indices."
            )
            require(same(sorted(orders[-1]), rows), "an epoch must hold every row once.")
        return orders

    first, again, other = epochs(0), epochs(0), epochs(1)
    require(
        first[0] != first[1] != first[2],
        "two epochs have the same order. Each pass needs a new draw, or a new epoch number.",
    )
    require(first == again, "the same seed gave different orders. Draw only from that seed.")
    require(first[0] != other[0], "seeds 0 and 1 gave the same order. Use the seed.")
    require(
        first[1] != other[0],
        "seed 0's second epoch is seed 1's first. Keep seed and epoch apart; do not add them.",
    )
