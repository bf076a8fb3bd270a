"""Checks for lessons 13 and 15: seeds, resuming and shards."""

from collections import Counter
from itertools import product
from typing import Any

import numpy as np

from d2lloader.course.checks.grading import close, exercise, listed, require, same


@exercise
def sample_rng(answer: Any) -> None:
    def draw(*numbers: int) -> float:
        rng = answer(*numbers)
        require(hasattr(rng, "random"), "return a generator, from np.random.default_rng.")
        return rng.random()

    draws = {
        numbers: draw(*numbers)
        for numbers in product(range(3), range(3), [*range(12), 100, 1000, 10_000, 10**6])
    }
    require(
        all(draw(*numbers) == value for numbers, value in draws.items()),
        "the same three numbers gave different draws. Seed from them, and from nothing else.",
    )
    require(
        draws[0, 0, 0] != draws[0, 0, 1],
        "Every sample gets the same draws, as if all workers had one seed. Use the index.",
    )
    require(draws[0, 0, 0] != draws[0, 1, 0], "a sample is cropped alike in every epoch. Use it.")
    require(draws[0, 0, 0] != draws[1, 0, 0], "the seed makes no difference. Use it.")
    require(
        len(set(draws.values())) == len(draws),
        "two different cases share their draws. Do not add or multiply the numbers; use a key.",
    )


@exercise
def remaining(answer: Any) -> None:
    for n, size, delivered in [(10, 3, 2), (10, 3, 0), (10, 3, 4), (12, 4, 1)]:
        order = np.random.default_rng(n).permutation(n).tolist()
        batches = [order[start : start + size] for start in range(0, n, size)]
        got = [
            listed(batch, "lists") for batch in listed(answer(order, size, delivered), "batches")
        ]
        if got == batches[delivered:]:
            continue
        require(got != batches, "that starts the epoch again. Leave out what was delivered.")
        require(
            not same([index for batch in got for index in batch], order[delivered:]),
            "delivered counts batches, and not samples.",
        )
        require(False, f"expected {batches[delivered:]}, but got {got}.")


@exercise
def exact_share(answer: Any) -> None:
    for n, ranks in [(10, 3), (12, 4), (3, 8), (1, 1), (101, 7)]:
        order = (100 + np.random.default_rng(n).permutation(n)).tolist()
        shares = [listed(answer(np.array(order), rank, ranks), "indices") for rank in range(ranks)]
        seen, case = (
            Counter(i for share in shares for i in share),
            f"with {n} samples on {ranks} ranks",
        )
        require(set(seen) <= set(order), "return items of order, and not positions in it.")
        require(len(seen) == n, f"{case}, {n - len(seen)} reached no rank.")
        require(
            seen.total() == n, f"{case}, {seen.total() - n} would be counted twice. Do not pad."
        )
        sizes = list(map(len, shares))
        require(
            max(sizes) - min(sizes) <= 1, f"{case}, you gave shares of {sizes}. Share the work."
        )


@exercise
def overall_accuracy(answer: Any) -> None:
    for n, ranks in [(10, 3), (12, 4), (101, 8), (3, 8)]:
        right = np.arange(n) % 3 != 0
        right[:2] = False
        padded = np.resize(right, -(-n // ranks) * ranks)
        got = answer([padded[rank::ranks].tolist() for rank in range(ranks)], n)
        if close(got, right.mean()):
            continue
        require(
            not close(got, padded.mean()), "the padding is counted, so some samples vote twice."
        )
        require(
            False,
            f"for {n} samples on {ranks} ranks you gave {got}, not {right.mean():.4f}. The samples "
            "were dealt in turn, so a rank's item k has the place k * world_size + rank.",
        )
