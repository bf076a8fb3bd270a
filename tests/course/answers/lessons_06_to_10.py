"""Wrong and right answers to the exercises of lessons 6 to 10."""

import random
from itertools import islice

import cv2
import numpy as np
from PIL import Image

from d2lloader import Pad
from d2lloader.core.streams import shuffled

pad = Pad(pad_val=-1)


def boxes_by(fill, fewest=1):
    def answer(boxes):
        most = max(fewest, *map(len, boxes))
        return [np.vstack([rows, fill((most - len(rows), 5))]) for rows in boxes]

    return answer


def minus_ones(shape):
    return -np.ones(shape)


def clips(join=np.dstack, length=lambda count: count, error=IndexError):
    class Answer:
        def __init__(self, video, frames):
            self.video, self.frames, self.count = video, frames, len(video) - frames + 1

        def __len__(self):
            return length(self.count)

        def __getitem__(self, index):
            if error and index >= self.count:
                raise error(index)
            return join(self.video[index : index + self.frames])

    return Answer


def masked(losses, lengths):
    return np.where(np.arange(losses.shape[1]) < lengths[:, None], losses, np.nan)


def flipped(when, flip=np.fliplr):
    return lambda image, mask, rng: (flip(image), flip(mask)) if when(rng) else (image, mask)


def by_pillow(how):
    return lambda mask, height, width: Image.fromarray(mask).resize((width, height), how)


def by_opencv(how):
    return lambda mask, height, width: cv2.resize(mask, (width, height), interpolation=how)


def gathered(lines):
    def answer(mask, height, width):
        rows, columns = lines(mask.shape[0], height), lines(mask.shape[1], width)
        return mask[np.ix_(rows.astype(int), columns.astype(int))]

    return answer


def both_by_the_height(mask, height, width):
    rows, columns = (np.arange(count) * len(mask) // height for count in (height, width))
    return mask[rows][:, columns]


def scaled(source, **options):
    def answer(train, validation):
        for table in (train, validation):
            by = source(table, train, validation)
            yield (table - by.mean(0)) / by.std(0, **options)

    return answer


def into(rows, returned=None):
    def answer(batch, out):
        out[rows(len(batch))] = 2 * batch
        return returned(batch, out) if returned else out[rows(len(batch))]

    return answer


def first(count):
    return slice(count)


def doubling_the_batch(batch, out):
    batch *= 2
    out[: len(batch)] = batch
    return out[: len(batch)]


def buffered(choose=lambda rng, n: rng.integers(n), room=lambda size: size + 1, drain=True):
    def answer(samples, size, rng):
        held = []
        for sample in samples:
            held.append(sample)
            if len(held) >= room(size):
                yield held.pop(choose(rng, len(held)))
        while held and drain:
            yield held.pop(choose(rng, len(held)) if drain is True else 0)

    return answer


def in_blocks(samples, size, rng):
    while block := list(islice(samples, size)):
        yield from rng.permutation(block)


def never_taking_one_out(samples, size, rng):
    held = list(islice(samples, size))
    while held:
        yield held[rng.integers(len(held))]


WRONG = {
    "pad_boxes": [
        (np.stack, "needs equal shapes"),
        (boxes_by(np.zeros), "a box of class 0"),
        (boxes_by(minus_ones, fewest=0), "Keep one row"),
        (lambda boxes: np.int64(boxes_by(minus_ones)(boxes)), "fractions are lost"),
        (lambda boxes: boxes, r"parts of different shapes, such as \(2, 5\) and \(0, 5\)"),
        (lambda boxes: pad(boxes), "without calling `pad`"),
    ],
    "mean_without_padding": [
        (lambda losses, lengths: losses.mean(), "includes the padding"),
        (lambda losses, lengths: np.nansum(masked(losses, lengths)) / losses.size, "divisor"),
        (lambda losses, lengths: np.nanmean(masked(losses, lengths), 1).mean(), "mean of means"),
        (lambda losses, lengths: np.nanmean(masked(losses, lengths), 1), "should be one number"),
        (lambda losses, lengths: losses[masked(losses, lengths) > 0].mean(), r"should be \S+$"),
    ],
    "Clips": [
        (clips(length=lambda count: count - 1), "7 frames hold 5 clips of 3"),
        (clips(length=float), "should be an int"),
        (clips(length=lambda count: -count), "0 or more"),
        (clips(lambda frames: frames.reshape(4, 5, -1)), "reshape scrambles"),
        (clips(lambda frames: np.stack(frames, -1).reshape(4, 5, -1)), "and so on.$"),
        (clips(error=None), "item 5 is an array.*must raise IndexError.*ends a for loop"),
        (clips(error=ValueError), "raises ValueError.*must raise IndexError"),
    ],
    "normalise": [
        (lambda image, mean, std: (image - mean) / std, "divide by 255 first"),
        (lambda image, mean, std: (image / 255 - mean) / std, "float32"),
        (lambda image, mean, std: image / 255 - mean / std, "Subtract first"),
        (lambda image, mean, std: (image[None] / 255 - mean) / std, r"have \(4, 5, 3\)\.$"),
        (lambda image, mean, std: (image / image.max() - mean) / std, r"should have \S+$"),
    ],
    "flip_pair": [
        (lambda *a: [x[:, ::-1] if a[2].random() < 0.5 else x for x in a[:2]], "Draw once"),
        (flipped(lambda rng: rng.integers(2), lambda x: x[..., ::-1]), "colours are reversed"),
        (flipped(lambda rng: rng.integers(2), np.flipud), "upside down"),
        (flipped(lambda rng: False), "0 of 1,000"),
        (flipped(lambda rng: rng.normal() < 0.5), "about half"),
        (flipped(lambda rng: random.random() < 0.5), "global generator of `random`"),
    ],
    "resize_mask": [
        (by_pillow(Image.BILINEAR), "do not blend"),
        (lambda mask, *shape: cv2.resize(mask, shape, interpolation=0), "swapped"),
        (lambda mask, height, width: np.resize(mask, (height, width)), "should come from old row"),
        (lambda mask, height, width: mask[:height, :width], "crops the mask"),
        (both_by_the_height, "should come from old column"),
        (gathered(lambda old, new: np.arange(new) * (old // new)), "should come from old"),
        (gathered(lambda old, new: np.arange(new) * (old - 1) / new), "should come from old"),
    ],
    "standardise": [
        (scaled(lambda own, train, validation: own), "its own statistics"),
        (scaled(lambda own, train, validation: np.vstack([train, validation])), "leaked"),
        (scaled(lambda own, train, validation: train.ravel()), "axis=0"),
        (scaled(lambda own, train, validation: validation), r"should have \S+$"),
    ],
    "balancing_weights": [
        (lambda labels: 1 / np.bincount(labels), "for each sample"),
        (lambda labels: np.bincount(labels)[labels], "should be equal"),
        (lambda labels: 1 - np.bincount(labels)[labels] / len(labels), "should be equal"),
        (lambda labels: -1 / np.bincount(labels)[labels], "above 0"),
    ],
    "double_into": [
        (into(first, lambda batch, out: out), "stale"),
        (into(first, lambda batch, out: 2 * batch), "not a new array"),
        (into(lambda count: slice(-count, None)), "belongs in the first 5"),
        (doubling_the_batch, "changed `batch`"),
    ],
    "shuffle_stream": [
        (lambda items, size, rng: rng.permutation(list(items)), "you held 40"),
        (buffered(drain=False), "Empty the buffer"),
        (buffered(drain="in order"), "empty the buffer in a random order"),
        (buffered(lambda rng, n: n // 2), "two seeds gave the same"),
        (buffered(lambda rng, n: 0), "nothing was shuffled"),
        (buffered(lambda rng, n: random.randrange(n)), "global generator"),
        (buffered(lambda rng, n: rng.integers(min(n, 2))), "same chance"),
        (buffered(room=lambda size: 2), "among only 2"),
        (buffered(room=lambda size: size + 2), "Hold no more than size"),
        (in_blocks, "Keep the buffer full"),
        (never_taking_one_out, "had not ended"),
    ],
}

ALSO_RIGHT = {
    "pad_boxes": [boxes_by(minus_ones)],
    "mean_without_padding": [lambda losses, lengths: np.nanmean(masked(losses, lengths))],
    "Clips": [clips(), clips(length=np.int64)],
    "normalise": [lambda image, mean, std: np.float32((image - 255 * mean) / (255 * std))],
    "flip_pair": [flipped(lambda rng: rng.integers(2)), flipped(lambda rng: rng.normal() > 0)],
    "resize_mask": [
        by_pillow(Image.NEAREST),
        by_opencv(cv2.INTER_NEAREST),
        by_opencv(cv2.INTER_NEAREST_EXACT),
        gathered(lambda old, new: np.arange(new) * old // new),
        gathered(lambda old, new: np.linspace(0, old, new, endpoint=False)),
        gathered(lambda old, new: np.linspace(0, old - 1, new)),
        gathered(lambda old, new: np.linspace(0, old - 1, new).round()),
        gathered(lambda old, new: np.minimum(np.round(np.arange(new) * old / new), old - 1)),
        gathered(lambda old, new: np.round((np.arange(new) + 0.5) * old / new - 0.5)),
    ],
    "standardise": [
        scaled(lambda own, train, validation: train),
        scaled(lambda own, train, validation: train, ddof=1),
    ],
    "balancing_weights": [
        lambda labels: [100 / list(labels).count(label) for label in labels],
        lambda labels: (1 / np.bincount(labels))[labels].astype(np.float32),
    ],
    "double_into": [into(first)],
    "shuffle_stream": [shuffled, buffered(room=lambda size: size)],
}
