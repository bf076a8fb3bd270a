"""Checks for lessons 9 and 10: leaks, weights and buffers."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from d2lloader.arrays import is_number
from d2lloader.course.checks import randomness
from d2lloader.course.checks.calling import Answer, Result
from d2lloader.course.checks.comparing import close, compare, require_close, same
from d2lloader.course.checks.describing import describe
from d2lloader.course.checks.grading import exercise, require
from d2lloader.course.checks.randomness import FEW, TIMES


@exercise
def standardise(answer: Answer) -> None:
    def scaled(table: np.ndarray, by: np.ndarray, axis: int | None = 0) -> np.ndarray:
        return (table - by.mean(axis)) / by.std(axis)

    def both_by(source: Callable, axis: int | None = 0) -> Callable:
        return lambda *tables: [scaled(table, source(tables), axis) for table in tables]

    def table(rows: int, shifts: list[float], spreads: list[float]) -> np.ndarray:
        return shifts + rng.exponential(spreads, (rows, len(shifts)))

    rng = np.random.default_rng(0)
    compare(
        answer,
        [
            (table(400, [0, 50], [1, 9]), table(90, [3, 20], [2, 2])),
            (table(500, [-4, 0, 7], [0.1, 3, 40]), table(3, [-3, 1, 0], [0.2, 1, 9])),
        ],
        both_by(lambda tables: tables[0]),
        {
            "The validation table is scaled by its own statistics. Use the training table's for "
            "both.": lambda train, other: [scaled(train, train), scaled(other, other)],
            "The validation rows have leaked into the statistics.": both_by(np.vstack),
            "Each column needs its own statistics: axis=0.": both_by(lambda pair: pair[0], None),
            "Shift and scale the validation table too.": (
                lambda train, validation: [scaled(train, train), validation]
            ),
        },
        read=Result.two_arrays,
        tolerance=0.002,  # The standard deviation may divide by n, or by n - 1 as torch's does.
    )


@exercise
def balancing_weights(answer: Answer) -> None:
    many = np.random.default_rng(0).permutation(np.repeat([12, 2, 7, 300], [150, 31, 2, 9]))
    for some in ([0, 0, 0, 1, 0, 2, 2], [3, 1, 1, 1, 1], [4, 4], [0, 5, 0], many):
        labels = np.array(some)
        classes, counts = np.unique(labels, return_counts=True)
        result = answer(labels.copy())
        weights = result.array().astype(float)
        require(
            weights.shape == labels.shape,
            f"{result.source} has the shape {weights.shape}, but it should have {labels.shape}: "
            "one weight for each sample.",
        )
        require(
            np.isfinite(weights).all() and weights.min() > 0,
            f"{result.source} is {describe(weights)}, but each weight should be a number above 0.",
        )
        totals = np.array([weights[labels == label].sum() for label in classes])
        require(
            close(totals / totals.mean(), np.ones(len(classes)), 1e-4),
            f"with {counts.tolist()} samples in the classes, your classes have the total weights "
            f"{describe(totals)}. The totals should be equal.",
        )
        require(
            close(weights / totals.mean(), 1 / counts[np.searchsorted(classes, labels)], 1e-4),
            "samples of one class should have one weight.",
        )


@exercise
def double_into(answer: Answer) -> None:
    rng = np.random.default_rng(0)
    for rows, shape in [(5, (7, 2)), (7, (7, 2)), (1, (4, 3)), (2, (6,)), (3, (9, 4, 5))]:
        batch, out = rng.normal(size=(rows, *shape[1:])), rng.normal(size=shape)
        given = batch.copy()
        result = answer(given, out)
        got = result.array()
        require(
            rows == len(out) or not same(got, out),
            f"you returned all {len(out)} rows of `out` for a batch of {rows}. Some are stale.",
        )
        require_close(result.source, got, 2 * batch)
        require(
            np.shares_memory(got, out),
            "the values are right, but they are not in the memory of `out`. Write them into it, "
            "and return a view of it, not a new array.",
        )
        require(
            close(out[:rows], 2 * batch) and not np.shares_memory(got, out[rows:]),
            f"you used other rows of `out`. The batch belongs in the first {rows}.",
        )
        require(same(given, batch), "you changed `batch` too. Write only into `out`.")


def _shuffle(
    answer: Answer, samples: Sequence[int], size: int, seed: int
) -> tuple[list[int], list[int]]:
    """The order that the samples come out in, and how many were held as each came out."""
    read = 0

    def stream() -> Iterator[int]:
        nonlocal read
        for sample in samples:
            read += 1
            yield sample

    order: list[int] = []
    held = []
    for item in answer(stream(), size, np.random.default_rng(seed)).each("a generator"):
        item.should_be(is_number(item.value) or getattr(item.value, "ndim", 1) == 0, "one sample")
        held.append(read - len(order))
        order.append(item.value if type(item.value) is int else item.number().item())
    case = f"with {len(samples)} samples and a size of {size}"
    missing, extra = Counter(samples) - Counter(order), Counter(order) - Counter(samples)
    require(
        not extra,
        f"{case}, {describe(list(extra)[:3])} came out more often than they went in. "
        "Every sample should come out exactly once.",
    )
    is_left_in_buffer = read == len(samples) > 2 * size and missing.total() in (size - 1, size)
    require(
        not missing,
        f"{case}, {missing.total()} never came out."
        + (" Empty the buffer when the stream ends." if is_left_in_buffer else ""),
    )
    require(
        max(held, default=0) <= size + 1,
        f"{case}, you held {max(held, default=0)} at once. Hold no more than size + 1.",
    )
    return order, held


@exercise
def shuffle_stream(answer: Answer) -> None:
    count, size = 1200, 8
    samples = list(range(5000, 5000 + count))
    order, _ = _shuffle(answer, samples[:40], size, 0)
    require(order != samples[:40], "nothing was shuffled. Yield a random one of those held.")
    randomness.require_seeded(lambda seed: _shuffle(answer, samples[:30], 10, seed)[0])
    for length, other_size in [(40, size), (150, 40)]:
        fewest = min(_shuffle(answer, samples[:length], other_size, 1)[1][:-other_size])
        require(
            fewest >= other_size,
            f"with a size of {other_size}, you chose among only {fewest} while more samples were "
            "waiting. Keep the buffer full: hand out one sample for each that arrives.",
        )

    # Each choice is made among those held. It is counted by its age: 0 for the oldest of them.
    numbers = np.array(_shuffle(answer, samples, size, 3)[0])
    ages = [(numbers[place:] < numbers[place]).sum() for place in range(count - size)]
    for age, times in enumerate(np.bincount(ages, minlength=size)[:size]):
        require(
            75 <= times <= 215,
            f"with a size of {size}, you chose number {age + 1} of those held, counting from the "
            f"oldest, {times} times in {len(ages):,}. Each should have the same chance.",
        )

    for few, other_size in [([], 3), ([0], 1), ([4, 0, 4, 4, 0, 9, 0], 2), ([7, 3, 0, 5], 1)]:
        _shuffle(answer, few, other_size, 2)
    _shuffle(answer, [6, 0, 2], 3, 2)
    short = [_shuffle(answer, range(FEW), 20, seed)[0] for seed in range(TIMES)]
    require(
        any(order != short[0] for order in short),
        "a stream that is shorter than the buffer is not shuffled. When the stream ends, empty the "
        "buffer in a random order.",
    )
    randomness.require_fair(short)
