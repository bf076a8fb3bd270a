"""Checks for lessons 6 to 8: padding, pixels and masks."""

import dis
import inspect
from math import ceil

import numpy as np

from d2lloader.course.checks import randomness, stubs
from d2lloader.course.checks.calling import Answer, Crash, Result, require_end
from d2lloader.course.checks.comparing import compare, require_close, require_dtype, same
from d2lloader.course.checks.grading import WrongAnswer, exercise, require


@exercise
def pad_boxes(answer: Answer) -> None:
    def padded(boxes: list[np.ndarray], filler: float = -1, fewest: int = 1) -> np.ndarray:
        batch = np.full((len(boxes), max(fewest, *map(len, boxes)), 5), float(filler))
        for place, rows in enumerate(boxes):
            batch[place, : len(rows)] = rows
        return batch

    rng = np.random.default_rng(0)
    cases = [
        ([rng.uniform(0, 9, (count, 5)).astype(np.float32) for count in counts],)
        for counts in ([2, 0, 3], [1, 1], [7, 2], [0, 4, 1, 0], [2], [0, 0], [0])
    ]
    cases[2][0][0][:, 0] = 0  # class 0 is a real class
    mistakes = {
        "Pad with -1. A row of zeros is a box of class 0.": lambda boxes: padded(boxes, filler=0),
        "The fractions are lost. Make an array of floats.": lambda boxes: np.trunc(padded(boxes)),
    }
    try:
        compare(answer, cases[:5], padded, mistakes, read=Result.array)
    except Crash as crash:
        require(
            "all input arrays must have the same shape" not in str(crash.error),
            f"in {crash.source}, np.stack got arrays of different shapes. It needs equal shapes, "
            "so give each image the same number of rows first.",
        )
        raise
    no_rows = {"No image has a box here. Keep one row.": lambda boxes: padded(boxes, fewest=0)}
    for batch in compare(answer, cases[5:], padded, no_rows, read=Result.array):
        require(batch.dtype.kind == "f", f"with no boxes you gave {batch.dtype}. Give floats.")
    if inspect.isfunction(answer.function):
        steps = {(step.opname, step.argrepr) for step in dis.get_instructions(answer.function)}
        require(
            not any(name == "LOAD_GLOBAL" and "pad" in text.split() for name, text in steps),
            "the batch is right. Now make it without calling `pad`.",
        )


@exercise
def mean_without_padding(answer: Answer) -> None:
    def real(losses: np.ndarray, lengths: np.ndarray) -> list[np.ndarray]:
        return [row[:length] for row, length in zip(losses, lengths)]

    def total(losses: np.ndarray, lengths: np.ndarray) -> float:
        return np.concatenate(real(losses, lengths)).sum()

    rng, cases = np.random.default_rng(0), []
    for lengths in ([5, 1, 2], [3, 3], [1, 7], [4], [2, 4, 1, 3], [1, 1, 2, 1, 2]):
        losses = rng.exponential(size=(len(lengths), max(lengths)))
        losses[0, 0] = 0  # a real loss may be 0
        cases.append((losses, np.array(lengths)))
    compare(
        answer,
        cases,
        lambda losses, lengths: total(losses, lengths) / lengths.sum(),
        {
            "That includes the padding. Use the lengths.": lambda losses, _: losses.mean(),
            "The sum still includes the padding.": (
                lambda losses, lengths: losses.sum() / lengths.sum()
            ),
            "The divisor still counts the padding.": (
                lambda losses, lengths: total(losses, lengths) / losses.size
            ),
            "That is a mean of means, in which a short row counts as much as a long one.": (
                lambda losses, lengths: np.mean([row.mean() for row in real(losses, lengths)])
            ),
        },
    )


@exercise
def Clips(answer: Answer) -> None:
    stubs.require_all_or_none(answer.function, "__len__", "__getitem__")
    rng, datasets = np.random.default_rng(0), []
    for frames, length, height, width in [(7, 3, 4, 5), (4, 4, 4, 5), (5, 1, 6, 2), (9, 2, 2, 7)]:
        video = rng.integers(256, size=(frames, height, width, 3), dtype=np.uint8)
        dataset, count = answer(video.copy(), length), frames - length + 1
        require(
            dataset.length() == count,
            f"{frames} frames hold {count} clips of {length}, and your length is "
            f"{dataset.length()}. A clip can start at any frame that leaves room for it.",
        )
        for start in [*range(count), 0]:
            clip, chosen = dataset.at(start), video[start : start + length]
            got, expected = clip.array(), np.concatenate(chosen, axis=2)
            hint = "Channels 0 to 2 should be the first frame, 3 to 5 the next, and so on."
            if same(got, chosen.reshape(expected.shape)):
                hint = "reshape scrambles the pixels. Join the frames along the last axis."
            require_close(clip.source, got, expected, hint)
        datasets.append((dataset, count))
    for dataset, count in datasets:
        require_end(dataset, count)


@exercise
def normalise(answer: Answer) -> None:
    rng = np.random.default_rng(0)
    images = [((4, 5, 3), 256, 0.3, 0.2), ((6, 2, 3), 180, 0.5, 0.5), ((1, 7, 3), 2, 0.1, 0.7)]
    results = compare(
        answer,
        [(rng.integers(top, size=shape, dtype=np.uint8), *rest) for shape, top, *rest in images],
        lambda image, mean, std: (image / 255 - mean) / std,
        {
            "The mean is for pixels from 0 to 1, so divide by 255 first.": (
                lambda image, mean, std: (image - mean) / std
            ),
            "Divide by 255 before you subtract the mean, and not after.": (
                lambda image, mean, std: (image - mean) / std / 255
            ),
            "Only the mean was divided by std. Subtract first, and then divide.": (
                lambda image, mean, std: image / 255 - mean / std
            ),
            "The values are right, but the channels should stay last.": (
                lambda image, mean, std: (np.moveaxis(image, 2, 0) / 255 - mean) / std
            ),
        },
        read=Result.array,
    )
    require_dtype(results, np.float32)


@exercise
def flip_pair(answer: Answer) -> None:
    def flips(height: int, width: int, seed: int, times: int) -> list[bool]:
        values = np.random.default_rng(0).permutation(256).astype(np.uint8)
        image = values[: height * width * 3].reshape(height, width, 3)
        mask = values[-height * width :].reshape(height, width)
        rng, outcomes = np.random.default_rng(seed), []
        for _ in range(times):
            new_image, new_mask = answer(image.copy(), mask.copy(), rng).two_arrays()
            outcomes.append(_is_flipped("image", new_image, image))
            require(
                _is_flipped("mask", new_mask, mask) == outcomes[-1],
                "sometimes only one of the two is flipped. Draw once, and use that for both.",
            )
        return outcomes

    count = sum(flips(4, 6, 2, 100)) + sum(flips(1, 2, 3, 900))
    require(430 <= count <= 570, f"{count} of 1,000 pairs were flipped. It should be about half.")
    randomness.require_seeded(lambda seed: flips(5, 2, seed, 30))


def _is_flipped(name: str, new: np.ndarray, old: np.ndarray) -> bool:
    if np.array_equal(new, old):
        return False
    if np.array_equal(new, old[:, ::-1]):
        return True
    require(new.shape == old.shape, f"the {name} had the shape {old.shape}, and now {new.shape}.")
    problem = f"the {name} is changed, but is not mirrored from left to right"
    if np.array_equal(new, old[::-1]):
        problem = f"the {name} is upside down"
    elif np.array_equal(new, old[..., ::-1]):
        problem = "the image's colours are reversed, because its last axis is the channels"
    raise WrongAnswer(f"{problem}. The width is axis 1 of both arrays.")


@exercise
def resize_mask(answer: Answer) -> None:
    def resized(mask: np.ndarray, height: int, width: int) -> np.ndarray:
        result = answer(mask.copy(), height, width)
        got = result.array()
        hint = " The two are swapped. Pillow takes a size as (width, height)."
        require(
            got.shape == (height, width),
            f"{result.source} has the shape {got.shape}, but it should have {(height, width)}."
            + (hint if got.shape == (width, height) else ""),
        )
        new = np.setdiff1d(got, mask)[:3].tolist()
        require(not new, f"labels such as {new} were not in the mask. Pick pixels; do not blend.")
        return got

    rng = np.random.default_rng(0)
    resized(rng.choice(np.array([0, 3, 9, 255], dtype=np.uint8), (12, 18)), 5, 7)
    for old_shape, new_shapes in [
        ((12, 21), [(5, 7), (4, 2), (12, 21), (30, 50), (7, 40), (25, 6), (1, 1)]),
        ((23, 11), [(6, 4), (23, 11), (46, 33), (3, 17), (24, 10)]),
        ((2, 128), [(9, 5), (1, 300)]),
        ((128, 2), [(5, 9), (300, 1)]),
    ]:
        # Every pixel has its own label, so the result shows where each new pixel came from.
        labels = rng.permutation(256).astype(np.uint8)
        mask = labels[: old_shape[0] * old_shape[1]].reshape(old_shape)
        for height, width in new_shapes:
            got = resized(mask, height, width)
            case = f"from the shape {old_shape} to {(height, width)}"
            require(
                got.shape == old_shape or not same(got, mask[:height, :width]) or got.size == 1,
                f"{case}, you kept only the top left corner. That crops the mask. The new rows and "
                "columns should come from all over it.",
            )
            rows, columns = np.divmod(np.argsort(labels)[got.astype(int)], old_shape[1])
            _require_nearest(rows, old_shape[0], "row", case)
            _require_nearest(columns.T, old_shape[1], "column", case)


def _require_nearest(sources: np.ndarray, old: int, line: str, case: str) -> None:
    """`sources[i]` holds the old lines that new line i came from. Any usual rounding is right."""
    new = len(sources)
    for place, found in enumerate(sources):
        # A new line covers the old ones from `start` to `stop`. Some libraries line up the
        # centres of the corner pixels instead, which leads to `aligned`.
        start, stop = place * old / new, (place + 1) * old / new
        aligned = place * (old - 1) / max(new - 1, 1)
        first = max(int(min(start, aligned) - 1e-6), 0)
        last = min(max(ceil(stop) - 1, ceil(start), ceil(aligned)), old - 1)
        if new == old:
            first = last = place
        for source in found[(found < first) | (found > last)]:
            allowed = first if first == last else f"{first} to {last}"
            raise WrongAnswer(
                f"{case}, new {line} {place} has labels from old {line} {source}, but they should "
                f"come from old {line} {allowed}. Scale each axis by its own old and new size."
            )
