"""Random arguments for the exercises that have one right result."""

import numpy as np


def size(rng, most=9):
    return int(rng.integers(1, most + 1))


def pixels(rng, *shape):
    return rng.integers(size(rng, 256) + 1, size=shape).astype(np.uint8)


def some(rng, make):
    return [make() for _ in range(size(rng, 6))]


def losses_and_sizes(rng):
    count = size(rng)
    return rng.exponential(size=count).tolist(), rng.integers(1, 99, count).tolist()


def named_samples(rng):
    shapes = {f"field {k}": some(rng, lambda: size(rng, 3))[: size(rng, 3) - 1] for k in range(3)}
    return [some(rng, lambda: {key: rng.normal(size=shape) for key, shape in shapes.items()})]


def label_file(rng):
    labels = pixels(rng, size(rng, 60))
    return [b"\0\0\x08\x01" + len(labels).to_bytes(4, "big") + labels.tobytes()]


def padded_losses(rng):
    lengths = np.array(some(rng, lambda: size(rng)))
    return rng.exponential(size=(len(lengths), lengths.max())), lengths


def two_tables(rng):
    columns = size(rng, 4)
    return [rng.normal(size(rng), size(rng), (size(rng) + 2, columns)) for _ in range(2)]


def stopped_epoch(rng):
    order, batch_size = rng.permutation(size(rng, 30)).tolist(), size(rng)
    return order, batch_size, int(rng.integers(-(-len(order) // batch_size) + 1))


def colour_batch(rng):
    import torch

    images = pixels(rng, size(rng, 3), size(rng, 4), size(rng, 4), 3)
    return [torch.from_numpy(a) for a in (images, *np.float32(0.1 + rng.random((2, 3))))]


def padded_results(rng):
    right, ranks = (rng.random(size(rng, 30)) < 0.5).tolist(), size(rng)
    padded = (right * 2 * ranks)[: -(-len(right) // ranks) * ranks]
    return [padded[rank::ranks] for rank in range(ranks)], len(right)


def mislabelled(rng):
    count, step = size(rng, 30), size(rng)
    images, labels = rng.integers(256, size=(count, 3, 4, 1)), rng.integers(4, size=count)
    order, given = rng.permutation(count), rng.integers(4, size=count)
    loader = [(images[order[k : k + step]], given[k : k + step]) for k in range(0, count, step)]
    return loader, images, labels


def padded_batches(rng):
    rows = size(rng)
    return [some(rng, lambda: (*rng.integers(2, size=(2, rows)), size(rng, rows) - 1))]


INPUTS = {
    "count_batches": lambda rng: (size(rng, 30), size(rng), bool(rng.integers(2))),
    "full_batches": lambda rng: (rng.normal(size=(size(rng, 20), size(rng, 3))), size(rng, 6)),
    "epoch_loss": losses_and_sizes,
    "collate_dicts": named_samples,
    "pad_boxes": lambda rng: [some(rng, lambda: rng.random((size(rng, 3) - 1, 5)))],
    "mean_without_padding": padded_losses,
    "standardise": two_tables,
    "time_per_batch": lambda rng: (*rng.exponential([30, 10]).tolist(), size(rng, 5) - 1),
    "best_speedup": lambda rng: (size(rng, 16), size(rng), rng.uniform(0.05, 1)),
    "remaining": stopped_epoch,
    "finish_on_device": colour_batch,
    "overall_accuracy": padded_results,
    "count_mislabelled": mislabelled,
    "rollover_length": lambda rng: (size(rng, 40), size(rng), size(rng, 20) - 1),
    "gluon_momentum": lambda rng: rng.random(2).tolist(),
    "record_offsets": lambda rng: [some(rng, lambda: size(rng, 50) - 1)],
    "iter_accuracy": padded_batches,
}

# The statements of these also name the type of the result.
INPUTS_FOR_ONE_TYPE = {
    "to_channels_first": lambda rng: [pixels(rng, *(size(rng, 4) for _ in range(4)))],
    "read_labels": label_file,
    "normalise": lambda rng: (pixels(rng, size(rng), 2, 3), rng.random(), 0.1 + rng.random()),
}
