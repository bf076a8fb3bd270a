"""Checks for lessons 4 and 5: samplers, collation and pixels."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from d2lloader.arrays import to_numpy
from d2lloader.course.checks.grading import close, exercise, listed, require, same


@exercise
def ShortestFirst(answer: Any) -> None:
    for words in (
        ["sandal", "bag", "pullover", "coat", "shirt"],
        ["bb", "aa", "c", "bb"],
        ["dress"],
    ):
        dataset = list(words)
        sampler = answer(dataset)
        order = listed(sampler, "the indices")
        require(
            all(isinstance(index, int | np.integer) for index in order),
            f"your sampler gave {order}, which is data. A sampler yields positions; "
            "the loader looks them up.",
        )
        require(dataset == words, "you reordered the dataset itself. Sort the indices instead.")
        require(sorted(order) == list(range(len(words))), f"{order} is not every index once.")
        lengths = [len(words[index]) for index in order]
        require(
            lengths == sorted(lengths),
            f"your order visits samples of lengths {lengths}. Sort by len(dataset[index]).",
        )
        require(
            listed(sampler, "the indices"), "the second epoch is empty. Start anew in __iter__."
        )


@exercise
def collate_dicts(answer: Any) -> None:
    rng = np.random.default_rng(0)
    for count, keys in [(4, ("image", "label")), (1, ("x", "y")), (3, ("mask", "weight"))]:
        samples: list[Any] = [{keys[0]: rng.normal(size=(2, 3)), keys[1]: k} for k in range(count)]
        try:
            batch = answer(samples)
        except KeyError as error:
            require(False, f"these samples have no key {error}. Take the keys from samples[0].")
        require(
            isinstance(batch, Mapping) and set(batch) == set(keys),
            "return one dict with the samples' keys, and not a list of dicts.",
        )
        for key in keys:
            expected = np.stack([sample[key] for sample in samples])
            shape = getattr(batch[key], "shape", None)
            require(shape is not None, f'"{key}" is not an array yet. Stack its values.')
            require(
                shape == expected.shape,
                f'"{key}" has shape {shape}, not {expected.shape}. np.stack adds the batch axis, '
                "where np.concatenate joins along an old one.",
            )
            require(same(batch[key], expected), f'"{key}" should keep the samples in their order.')


@exercise
def to_channels_first(answer: Any) -> None:
    rng = np.random.default_rng(0)
    for shape in [(2, 4, 5, 3), (3, 6, 6, 3), (1, 28, 28, 1)]:
        images = rng.integers(200, size=shape, dtype=np.uint8)
        expected = np.moveaxis(images, 3, 1) / 255
        got = to_numpy(answer(images.copy()))
        require(
            got.shape == expected.shape,
            f"for a batch of shape {shape} you gave {got.shape}, not {expected.shape}.",
        )
        require(got.max() <= 1, f"your pixels reach {got.max():g}. Divide by 255.")
        require(
            close(got, expected) or not close(got, images.reshape(expected.shape) / 255),
            "the shape is right but the pixels are scrambled. reshape keeps the numbers in their "
            "old order; transpose moves the axes.",
        )
        require(close(got, expected), "out[n, c, h, w] should be images[n, h, w, c] / 255.")
        require(got.dtype == np.float32, f"the result is {got.dtype}. Models expect float32.")


@exercise
def read_labels(answer: Any) -> None:
    for count in (300, 5, 70_000):
        labels = np.random.default_rng(count).integers(10, size=count, dtype=np.uint8)
        got = to_numpy(answer(bytes([0, 0, 8, 1]) + count.to_bytes(4, "big") + labels.tobytes()))
        require(
            got.shape != (count - 8,),
            "you lost the first 8 labels. A label file has one axis, so its header is 8 bytes.",
        )
        require(got.size <= count, "part of the header is among your labels. Skip all 8 bytes.")
        require(
            same(got, labels),
            f"you gave shape {got.shape}. Expected ({count},): the bytes after the first 8.",
        )
        require(got.dtype == np.int64, f"the labels are {got.dtype}. Convert them to int64.")
