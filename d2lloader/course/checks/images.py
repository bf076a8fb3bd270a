"""Checks for lessons 6 to 8: padding, pixels and masks."""

from typing import Any

import numpy as np

from d2lloader.arrays import to_numpy
from d2lloader.course.checks.grading import close, exercise, listed, require, same


@exercise
def pad_boxes(answer: Any) -> None:
    rng = np.random.default_rng(0)
    for counts in ([2, 0, 3], [1, 1], [0, 0]):
        boxes = [rng.random((count, 5), dtype=np.float32) for count in counts]
        try:
            batch = to_numpy(answer([rows.copy() for rows in boxes]))
        except ValueError as error:
            if "same shape" not in str(error):
                raise
            require(False, "np.stack needs equal shapes. Make the full array, then copy rows in.")
        shape = (len(counts), max(*counts, 1), 5)
        require(
            batch.shape != (len(counts), 0, 5), "no image has a box here. Keep at least one row."
        )
        require(batch.shape == shape, f"for {counts} boxes you gave {batch.shape}, not {shape}.")
        for rows, padded in zip(boxes, batch):
            require(close(padded[: len(rows)], rows), "the boxes changed. Is your array of floats?")
            require(
                (padded[len(rows) :] == -1).all(),
                "pad with -1. A row of zeros is a box of class 0.",
            )


@exercise
def mean_without_padding(answer: Any) -> None:
    for lengths in ([5, 1, 2], [3, 3], [1, 7]):
        losses = np.random.default_rng(0).exponential(size=(len(lengths), max(lengths)))
        rows = [row[:length] for row, length in zip(losses, lengths)]
        got, real = answer(losses.copy(), np.array(lengths)), np.concatenate(rows)
        if close(got, real.mean()):
            continue
        require(not close(got, losses.mean()), "that includes the padding. Use the lengths.")
        require(not close(got, real.sum() / losses.size), "the divisor still counts the padding.")
        require(not close(got, np.mean([r.mean() for r in rows])), "that is a mean of means.")
        require(False, f"you gave {got}, and the mean over the real places is {real.mean():.4f}.")


@exercise
def Clips(answer: Any) -> None:
    for frames, length in [(6, 3), (4, 4), (5, 1)]:
        video = np.random.default_rng(0).integers(256, size=(frames, 4, 5, 3), dtype=np.uint8)
        dataset, count = answer(video, length), frames - length + 1
        require(hasattr(dataset, "__len__"), "the dataset needs a __len__.")
        require(
            len(dataset) == count,
            f"{frames} frames hold {count} clips of {length}, and you gave {len(dataset)}. "
            "A clip can start at any frame that leaves room for it.",
        )
        for start in range(count):
            clip, expected = (
                to_numpy(dataset[start]),
                np.concatenate(video[start : start + length], 2),
            )
            require(clip.shape == expected.shape, f"a clip is {clip.shape}, not {expected.shape}.")
            require(
                same(clip, expected),
                "channels 0 to 2 should be the first frame, 3 to 5 the next, and so on. "
                "reshape scrambles them; join the frames along the last axis.",
            )


@exercise
def normalise(answer: Any) -> None:
    image = np.random.default_rng(0).integers(256, size=(4, 5, 3), dtype=np.uint8)
    for mean, std in [(0.5, 0.5), (0.3, 0.2)]:
        got = answer(image.copy(), mean, std)
        require(
            not close(got, (image - mean) / std, 1e-3),
            f"your pixels reach {(255 - mean) / std:.0f}. The mean is for pixels from 0 to 1, "
            "so divide by 255 first.",
        )
        require(
            close(got, (image / 255 - mean) / std), "scale, subtract the mean, and then divide."
        )
        require(to_numpy(got).dtype == np.float32, "the values are right. Now make them float32.")


@exercise
def resize_mask(answer: Any) -> None:
    mask = np.kron([[0, 9], [255, 3]], np.ones((6, 8))).astype(np.uint8)
    for height, width in [(6, 8), (30, 22), (10, 4)]:
        got = to_numpy(answer(mask.copy(), height, width))
        require(got.shape == (height, width), f"you gave {got.shape}, not {(height, width)}.")
        new = sorted(set(got.ravel().tolist()) - {0, 3, 9, 255})
        require(
            not new, f"labels such as {new[:3]} were not in the mask. Do not blend; pick a pixel."
        )
        expected = np.kron([[0, 9], [255, 3]], np.ones((height // 2, width // 2)))
        require(
            np.mean(got == expected) > 0.7, "the labels are in the wrong places. Scale each axis."
        )


@exercise
def flip_pair(answer: Any) -> None:
    mask = np.arange(6).reshape(2, 3)
    image, flips = np.dstack([mask, mask + 10, mask + 20]), 0
    for seed in range(40):
        pair = listed(answer(image.copy(), mask.copy(), np.random.default_rng(seed)), "two arrays")
        require(len(pair) == 2, "return the image and the mask.")
        flipped = [same(new, old[:, ::-1]) for new, old in zip(pair, (image, mask))]
        require(
            all(f or same(new, old) for f, new, old in zip(flipped, pair, (image, mask))),
            "that is not a flip from left to right. The width is axis 1 of both arrays.",
        )
        require(flipped[0] == flipped[1], "only one of the two was flipped. Draw once, for both.")
        flips += flipped[0]
    require(8 <= flips <= 32, f"{flips} of 40 pairs were flipped. It should be about half.")
