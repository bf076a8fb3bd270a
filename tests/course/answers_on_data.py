"""Like `answers.py`, for lessons 6 to 10 and 16, and the third Gluon companion."""

import numpy as np
from PIL import Image

from d2lloader import ArrayDataset, DataLoader, Pad, transforms
from d2lloader.loading.streams import shuffled


def clips(join, short=0):
    return lambda video, n: [join(video[k : k + n]) for k in range(len(video) - n + 1 - short)]


def side_by_side(frames):
    return np.dstack(frames)


def masked(losses, lengths):
    return np.where(np.arange(losses.shape[1]) < lengths[:, None], losses, np.nan)


def resized(how):
    return lambda mask, height, width: np.array(Image.fromarray(mask).resize((width, height), how))


def scaled(source):
    def answer(train, validation):
        return [
            (t - source(t, train, validation).mean(0)) / source(t, train, validation).std(0)
            for t in (train, validation)
        ]

    return answer


def counted(rows):
    return lambda batches: np.concatenate([rows(a == b, pad) for a, b, pad in batches]).mean()


def offsets(padding):
    return lambda lengths: np.cumsum([0, *(8 + n + padding(n) for n in lengths)])[:-1]


def into_all_of(batch, buffer):
    buffer[: len(batch)] = 2 * batch
    return buffer


def loader_of(pixels, labels=lambda y: y, shuffle=True):
    def answer(images, y):
        return DataLoader(
            ArrayDataset(pixels(images.transpose(0, 3, 1, 2)), labels(y)), 32, shuffle
        )

    return answer


def scaled_once(images):
    return images.astype(np.float32) / 255


def wrongly_labelled(batches, images, labels):
    pairs = [pair for batch in batches for pair in zip(*batch)]
    return sum(labels[(images == image).all(axis=(1, 2, 3))][0] != y for image, y in pairs)


WRONG = {
    "sound_loader": [
        (loader_of(scaled_once, shuffle=False), "same order"),
        (loader_of(lambda images: images / 255), "float64"),
        (loader_of(lambda images: scaled_once(images) / 255), "scaled twice"),
        (loader_of(scaled_once, np.random.default_rng(0).permutation), "lost their labels"),
        (lambda *data: iter(loader_of(scaled_once)(*data)), "empty second epoch"),
        (loader_of(lambda images: scaled_once(images)[..., ::-1]), "augment"),
    ],
    "count_mislabelled": [
        (lambda *given: wrongly_labelled(*given) / 90, "their share"),
        (lambda batches, _, y: (np.concatenate([b[1] for b in batches]) != y).sum(), "shuffles"),
        (lambda batches, *data: wrongly_labelled(batches[:1], *data), "7 of 90"),
    ],
    "pad_boxes": [(np.stack, "needs equal shapes"), (Pad(), "a box of class 0")],
    "mean_without_padding": [
        (lambda losses, lengths: losses.mean(), "includes the padding"),
        (lambda losses, lengths: np.nansum(masked(losses, lengths)) / losses.size, "divisor"),
        (lambda losses, lengths: np.nanmean(masked(losses, lengths), 1).mean(), "mean of means"),
    ],
    "Clips": [
        (clips(side_by_side, short=1), "6 frames hold 4 clips of 3"),
        (clips(lambda frames: frames.reshape(4, 5, -1)), "reshape scrambles"),
    ],
    "normalise": [
        (lambda image, mean, std: (image - mean) / std, "reach 509"),
        (lambda image, mean, std: (image / 255 - mean) / std, "float32"),
    ],
    "resize_mask": [
        (resized(Image.BILINEAR), "Do not blend"),
        (lambda mask, height, width: np.resize(mask, (height, width)), "wrong places"),
    ],
    "flip_pair": [
        (lambda *a: [x[:, ::-1] if a[2].random() < 0.5 else x for x in a[:2]], "Draw once"),
        (lambda image, mask, rng: (image[..., ::-1], mask[..., ::-1]), "width is axis 1"),
        (lambda image, mask, rng: (image, mask), "about half"),
    ],
    "standardise": [
        (scaled(lambda own, train, validation: own), "its own statistics"),
        (scaled(lambda own, train, validation: np.vstack([train, validation])), "leaked"),
    ],
    "balancing_weights": [
        (lambda labels: 1 / np.bincount(labels), "for each sample"),
        (lambda labels: np.bincount(labels)[labels], "should be equal"),
    ],
    "double_into": [(into_all_of, "stale"), (lambda batch, buffer: 2 * batch, "new array")],
    "shuffle_stream": [
        (lambda items, size, rng: rng.permutation(list(items)), "you held 200"),
        (lambda items, size, rng: list(shuffled(items, size, rng))[:-size], "Empty the buffer"),
    ],
    "record_offsets": [
        (offsets(lambda n: 0), "multiple of 4"),
        (offsets(lambda n: 4 - n % 4), "0 to 3"),
    ],
    "iter_accuracy": [
        (counted(lambda right, pad: right), "pad rows are counted"),
        (counted(lambda right, pad: right[:-pad]), "empty when pad is 0"),
    ],
}

ALSO_RIGHT = {
    "sound_loader": lambda *arrays: DataLoader(
        ArrayDataset(*arrays).transform_first(transforms.ToTensor()), 7, shuffle=True
    ),
    "count_mislabelled": wrongly_labelled,
    "pad_boxes": Pad(pad_val=-1),
    "mean_without_padding": lambda losses, lengths: np.nanmean(masked(losses, lengths)),
    "Clips": clips(side_by_side),
    "normalise": lambda image, mean, std: np.float32((image - 255 * mean) / (255 * std)),
    "resize_mask": resized(Image.NEAREST),
    "flip_pair": lambda *a: [np.fliplr(x) for x in a[:2]] if a[2].integers(2) else a[:2],
    "standardise": scaled(lambda own, train, validation: train),
    "balancing_weights": lambda labels: [100 / list(labels).count(label) for label in labels],
    "double_into": lambda batch, buffer: into_all_of(batch, buffer)[: len(batch)],
    "shuffle_stream": shuffled,
    "record_offsets": offsets(lambda n: (4 - n % 4) % 4),
    "iter_accuracy": counted(lambda right, pad: right[: -pad or None]),
}
