"""Checks for lessons 4 and 5: samplers, collation and pixels."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from d2lloader.arrays import copy_arrays, is_array
from d2lloader.course.checks.calling import Answer, Crash, Result
from d2lloader.course.checks.comparing import compare, require_close, require_dtype, same
from d2lloader.course.checks.grading import exercise, require

WORDS = [
    ["sandal", "bag", "pullover", "coat", "shirt"],
    ["bb", "aa", "c", "bb"],
    ["dress"],
    ["z" * (length * 5 % 13) for length in range(14)],
    ["a long sentence", "b c d", "supercalifragilistic", "zz", "an ankle boot"],
]


@exercise
def ShortestFirst(answer: Answer) -> None:
    for words in WORDS:
        _require_shortest_first(answer, words)
    _require_shortest_first(answer, [[7, 1, 1], [9], [2, 8, 3, 1], [8, 8]])


def _require_shortest_first(answer: Answer, samples: list[Any]) -> None:
    dataset = list(samples)
    sampler = answer(dataset)
    for epoch in (1, 2):
        items = sampler.items("a series of indices")
        require(items or epoch == 1, "the second epoch is empty. Start again in each __iter__.")
        require(
            not any(item.value is sample for item in items for sample in samples),
            "your sampler yields the samples, which is data. A sampler yields their indices, and "
            "the loader looks them up.",
        )
        require(dataset == samples, "you changed the dataset itself. Sort the indices instead.")
        for item in items:
            item.should_be(item.number().dtype.kind in "iu", "an index, which is an int")
        order = [int(item.number()) for item in items]
        require(
            sorted(order) == list(range(len(samples))),
            f"{sampler.source} gives {order[:20]}, but it should give every index once.",
        )
        lengths = [len(samples[index]) for index in order]
        require(
            lengths == sorted(lengths),
            f"{sampler.source} visits samples of the lengths {lengths}. "
            "Sort by len(dataset[index]), with the shortest first.",
        )


@exercise
def collate_dicts(answer: Answer) -> None:
    rng = np.random.default_rng(0)
    cases: list[tuple[int, dict[str, tuple[int, ...]]]] = [
        (4, {"image": (2, 3), "label": ()}),
        (1, {"x": (3,), "y": ()}),
        (3, {"mask": (1, 4, 2), "weight": (), "box": (1,)}),
        (2, {"tokens": (5,)}),
    ]
    for count, shapes in cases:
        columns: dict[str, Any] = {
            key: rng.normal(size=(count, *shape)) for key, shape in shapes.items()
        }
        if "label" in columns:
            columns["label"] = np.array([3, 9, 0, 3])
        samples: list[dict[str, Any]] = [
            {key: rows[k] if rows.ndim > 1 else rows[k].item() for key, rows in columns.items()}
            for k in range(count)
        ]
        samples[-1] = dict(reversed(samples[-1].items()))  # the keys' order means nothing
        try:
            batch = answer(copy_arrays(samples))
        except Crash as crash:
            key = crash.error.args[0] if isinstance(crash.error, KeyError) else None
            require(
                key not in ("image", "label") or key in columns,
                f"these samples have no key {key!r}. Take the keys from samples[0].",
            )
            raise
        batch.should_be(
            isinstance(batch.value, Mapping) and set(batch.value) == set(columns),
            f"one dict with the keys {list(columns)}",
        )
        for key, expected in columns.items():
            field = Result(batch.value[key], f'"{key}" in your batch of {count} samples')
            field.should_be(is_array(field.value), "one array. Stack the samples' values")
            got = field.array()
            is_joined = expected.ndim > 1 and same(got, np.concatenate(expected))
            hint = "np.stack adds the batch axis, where np.concatenate joins along an old one."
            require_close(field.source, got, expected, hint if is_joined else "")


@exercise
def to_channels_first(answer: Answer) -> None:
    def moved(images: np.ndarray) -> np.ndarray:
        return np.moveaxis(images, 3, 1)

    rng = np.random.default_rng(0)
    batches = [((2, 4, 5, 3), 256), ((5, 7, 2, 3), 200), ((1, 6, 4, 1), 256), ((1, 3, 2, 3), 2)]
    results = compare(
        answer,
        [(rng.integers(top, size=shape, dtype=np.uint8),) for shape, top in batches],
        lambda images: moved(images) / 255,
        {
            "Divide by 255.": moved,
            "The largest byte is 255, and not 256.": lambda images: moved(images) / 256,
            "You divided by the brightest pixel. Divide by 255, whatever the images hold.": (
                lambda images: moved(images) / images.max()
            ),
            "The channels are still last. transpose moves axes.": lambda images: images / 255,
            "The height and the width are swapped.": lambda images: images.swapaxes(1, 3) / 255,
            "The pixels are scrambled. reshape keeps the numbers in their old order; transpose "
            "moves the axes.": lambda images: images.reshape(moved(images).shape) / 255,
        },
        read=Result.array,
    )
    require_dtype(results, np.float32)


@exercise
def read_labels(answer: Answer) -> None:
    def file_of(count: int, classes: int) -> bytes:
        labels = np.random.default_rng(count).integers(classes, size=count, dtype=np.uint8)
        return bytes([0, 0, 8, 1]) + count.to_bytes(4, "big") + labels.tobytes()

    def after(raw: bytes, header: int, dtype: type = np.uint8) -> np.ndarray:
        return np.frombuffer(raw[header:], dtype)

    results = compare(
        answer,
        [(file_of(*file),) for file in [(304, 10), (16, 10), (24, 256), (66_000, 10)]],
        lambda raw: after(raw, 8),
        {
            "You lost the first 8 labels. A label file has one axis, so its header is 8 bytes.": (
                lambda raw: after(raw, 16)
            ),
            "Part of the header is among your labels. Skip 8 bytes.": lambda raw: after(raw, 4),
            "The header is among your labels. Skip its 8 bytes.": lambda raw: after(raw, 0),
            "Each label is one byte, and an int64 takes eight. Read uint8, and then convert.": (
                lambda raw: after(raw, 8, np.int64)
            ),
            "Read the bytes as uint8. As int8, those over 127 are negative.": (
                lambda raw: after(raw, 8, np.int8)
            ),
        },
        read=Result.array,
    )
    require_dtype(results, np.int64)
    odd_counts = [(file_of(count, 10),) for count in (5, 1)]
    compare(answer, odd_counts, lambda raw: after(raw, 8), {}, read=Result.array)
