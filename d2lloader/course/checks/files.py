"""Checks for lessons 9 and 10, and Gluon 3: leaks, weights, buffers and records."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from d2lloader.arrays import to_numpy
from d2lloader.course.checks.grading import close, exercise, listed, require, same


@exercise
def standardise(answer: Any) -> None:
    rng = np.random.default_rng(0)
    train, validation = rng.normal([0, 50], [1, 9], (400, 2)), rng.normal([3, 20], 2, (90, 2))
    got = listed(answer(train.copy(), validation.copy()), "two arrays")
    require(len(got) == 2, "return the training table and the validation table.")

    def scaled_by(table: np.ndarray, source: np.ndarray, axis: int | None = 0) -> np.ndarray:
        return (table - source.mean(axis)) / source.std(axis)

    for source, hint in [
        (
            validation,
            "validation is scaled by its own statistics. Use the training set's for both.",
        ),
        (np.vstack([train, validation]), "the validation rows have leaked into the statistics."),
    ]:
        require(not close(got[1], scaled_by(validation, source), 0.01), hint)
    require(not close(got[0], scaled_by(train, train, None), 0.01), "scale each column: axis=0.")
    require(
        all(close(new, scaled_by(old, train), 0.01) for new, old in zip(got, (train, validation))),
        "subtract each training column's mean, and divide by its standard deviation.",
    )


@exercise
def balancing_weights(answer: Any) -> None:
    for labels in ([0, 0, 0, 1, 0, 2, 2], [3, 1, 1, 1, 1]):
        got, classes = to_numpy(answer(np.array(labels))), sorted(set(labels))
        require(
            got.shape == (len(labels),),
            f"you gave shape {got.shape}. Give a weight for each sample, not each class.",
        )
        totals = np.array([got[np.equal(labels, label)].sum() for label in classes])
        require(
            totals.min() > 0
            and close(totals / totals.sum(), np.full(len(classes), 1 / len(classes))),
            f"the classes' total weights are {totals.round(2).tolist()}. They should be equal.",
        )
        equal = all(np.ptp(got[np.equal(labels, label)]) < 1e-9 for label in classes)
        require(equal, "samples of one class should have one weight.")


@exercise
def double_into(answer: Any) -> None:
    buffer = np.zeros((7, 2))
    for rows in (7, 5):
        batch = np.random.default_rng(rows).normal(size=(rows, 2))
        got = to_numpy(answer(batch.copy(), buffer))
        require(
            got.shape != buffer.shape or rows == 7,
            "you returned all 7 rows for a batch of 5. The last 2 are stale ones.",
        )
        require(close(got, 2 * batch), "return the batch, doubled.")
        require(np.shares_memory(got, buffer), "that is a new array. Return a view of `out`.")


@exercise
def shuffle_stream(answer: Any) -> None:
    read: list[int] = []

    def numbers(n: int) -> Iterator[int]:
        read.clear()
        for number in range(n):
            read.append(number)
            yield number

    for n, size in [(200, 10), (5, 8)]:
        got = answer(numbers(n), size, np.random.default_rng(0))
        require(hasattr(got, "__iter__"), "yield the samples.")
        pairs = listed(((item, len(read)) for item in got), "the samples")
        order = [item for item, _ in pairs]
        require(
            len(order) >= n, "some samples never came out. Empty the buffer when the stream ends."
        )
        require(sorted(order) == list(range(n)), "every sample should come out exactly once.")
        require(order != sorted(order), "nothing was shuffled. Yield a random one of those held.")
        held = max(count - place for place, (_, count) in enumerate(pairs))
        require(
            held <= size + 1, f"you held {held} samples, with room for {size}. Yield as you read."
        )


@exercise
def record_offsets(answer: Any) -> None:
    for lengths in ([3, 8, 1, 4], [4, 4], [0, 5, 2]):
        sizes = [8 + length + -length % 4 for length in lengths]
        got, expected = listed(answer(list(lengths)), "the offsets"), np.cumsum([0, *sizes[:-1]])
        if same(got, expected):
            continue
        require(got[:1] == [0], "the first record starts at byte 0.")
        unpadded = np.cumsum([0, *(8 + length for length in lengths[:-1])])
        require(not same(got, unpadded), "a gap fills each record up to a multiple of 4 bytes.")
        require(
            False, f"for {lengths} you gave {got}. Count 8 bytes, the payload, and 0 to 3 more."
        )


@exercise
def iter_accuracy(answer: Any) -> None:
    batches = [([1, 0, 2], [1, 1, 2], 0), ([0, 1, 1], [2, 1, 1], 0), ([2, 0, 0], [1, 0, 0], 2)]
    got = answer([(np.array(guesses), np.array(labels), pad) for guesses, labels, pad in batches])
    require(
        not close(got, 6 / 9), "the pad rows are counted, and their label 0 happens to be right."
    )
    require(not close(got, 4 / 9), "the pad rows are still in the divisor.")
    require(not close(got, 0), "rows[:-pad] is empty when pad is 0. Use rows[: len(rows) - pad].")
    require(close(got, 4 / 7), f"4 of the 7 real rows are right, and you gave {got}.")
