"""Wrong and right answers to the exercises of lessons 1 to 5."""

import math
import random

import numpy as np

from d2lloader import DataLoader

rng_of = np.random.default_rng


def cut(rows, size):
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def counted_in_a_loop(n, size, drop_last):
    return sum(start + size <= n or not drop_last for start in range(0, n, size))


def batches_for_ever(table, size):
    while True:
        yield table[:size]


def in_place(X, y, rng):
    order = rng.permutation(len(y))
    X[:], y[:] = X[order], y[order]
    return X, y


def gathered(order):
    def answer(X, y, rng):
        rows = order(rng, y)
        return X[rows], y[rows]

    return answer


def with_global_seed(rng, y):
    np.random.seed(rng.integers(2**32))
    return np.random.permutation(len(y))


def swaps(rng, y, may_stay=True):
    order = np.arange(len(y))
    for last in range(len(y) - 1, 0, -1):
        other = rng.integers(last + may_stay)
        order[[last, other]] = order[[other, last]]
    return order


def reshuffled(make_rng=lambda seed, epoch: rng_of([seed, epoch]), batches=None, wrap=iter):
    class Answer:
        def __init__(self, rows, size, seed):
            self.rows, self.size, self.seed, self.epoch = rows, size, seed, 0

        def __iter__(self):
            self.epoch += 1
            rng = make_rng(self.seed, self.epoch)
            if batches:
                return wrap(batches(self.rows, self.size, rng))
            return wrap(cut(rng.permutation(self.rows), self.size))

    return Answer


def batches_in_a_new_order(rows, size, rng):
    batches = cut(rows, size)
    return [batches[place] for place in rng.permutation(len(batches))]


def shuffled_in_place(rows, size, rng):
    rng.shuffle(rows)
    return cut(rows, size)


class OwnIterator:
    def __init__(self, rows, size, seed):
        self.rows, self.size, self.rng = rows, size, random.Random(seed)

    def __iter__(self):
        self.waiting = cut(self.rng.sample(list(self.rows), len(self.rows)), self.size)
        return self

    def __next__(self):
        if not self.waiting:
            raise StopIteration
        return self.waiting.pop(0)


class NoIter:
    def __init__(self, *arguments):
        pass


def rmsprop(*, rebind_p=False, rebind_s=False, swap=False, root=np.sqrt, sign=1):
    def answer(params, states, hyper):
        gamma = 1 - hyper["gamma"] if swap else hyper["gamma"]
        for p, s in zip(params, states):
            average = gamma * s + (1 - gamma) * p.grad * p.grad
            s[:] = s if rebind_s else average
            p[:] -= 0 if rebind_p else sign * hyper["lr"] * p.grad / root(average + 1e-6)

    return answer


def rmsprop_by_index(params, states, hyper):
    for k, p in enumerate(params):
        states[k] = states[k] + (1 - hyper["gamma"]) * (np.square(p.grad) - states[k])
        p -= hyper["lr"] * p.grad * (states[k] + 1e-6) ** -0.5


def sampler(iterate):
    class Answer:
        def __init__(self, dataset):
            self.dataset = dataset

        def __iter__(self):
            return iterate(self.dataset)

    return Answer


def by_length(dataset):
    return np.argsort([len(sample) for sample in dataset])


def collated(join, keys=list):
    return lambda samples: {key: join([s[key] for s in samples]) for key in keys(samples[0])}


WRONG = {
    "count_batches": [
        (lambda n, size, drop: n // size, r"\(1503, 10, False\) is 150.*151.*left over need"),
        (lambda n, size, drop: n // size + (not drop), "nothing is left over"),
        (lambda n, size, drop: math.ceil(n / size), "only full batches count"),
        (lambda n, size, drop: math.ceil(n / size) - drop, "only if it is short"),
        (lambda n, size, drop: round(n / size), r"should be 151\.$"),
        (lambda n, size, drop: divmod(n, size), "should be one number"),
        (lambda n, size: n // size, "takes 2 positional arguments.*Check the parameters"),
        (counted_in_a_loop, "no loop"),
    ],
    "full_batches": [
        (cut, "Stop before the short batch"),
        (lambda rows, size: cut(rows, size)[:-1], "dropped a full batch"),
        (lambda rows, size: [b for b in cut(rows, size) if len(b) == size], "still cut the short"),
        (lambda rows, size: cut(rows[len(rows) % size :], size), r"item 0 of .* should have \S+$"),
        (batches_for_ever, "had not ended"),
    ],
    "shuffle_together": [
        (lambda X, y, rng: (rng.permutation(X), rng.permutation(y)), "Draw one order"),
        (gathered(lambda rng, y: rng.permutation(y)), "each index once"),
        (gathered(lambda rng, y: rng.shuffle(np.arange(len(y)))), "returns nothing"),
        (gathered(lambda rng, y: rng.choice(len(y), len(y))), "missing, and others are repeated"),
        (gathered(lambda rng, y: np.random.permutation(len(y))), "global generator"),
        (gathered(with_global_seed), "global generator"),
        (gathered(lambda rng, y: rng_of(0).permutation(len(y))), "two seeds gave the same"),
        (gathered(lambda rng, y: np.roll(range(len(y)), rng.integers(99))), "still close|moved by"),
        (gathered(lambda rng, y: swaps(rng, y, may_stay=False)), "item 0 was in place 0 in 0 of"),
        (gathered(lambda rng, y: np.arange(len(y))), "has not changed"),
        (lambda X, y, rng: (y, X), "features first"),
        (in_place, "changed the caller's arrays"),
    ],
    "Reshuffled": [
        (lambda *given: iter(reshuffled()(*given)), "epoch 2 is empty"),
        (reshuffled(lambda seed, epoch: rng_of(seed)), "same order"),
        (reshuffled(lambda seed, epoch: rng_of(epoch)), "two seeds gave the same"),
        (reshuffled(lambda seed, epoch: rng_of(seed + epoch)), "do not add"),
        (reshuffled(lambda seed, epoch: rng_of((seed + 1) * epoch)), "comes twice"),
        (reshuffled(lambda seed, epoch: rng_of()), "same seed gave different"),
        (reshuffled(lambda seed, epoch: np.random), "global generator"),
        (reshuffled(batches=lambda x, n, rng: map(rng.permutation, cut(x, n))), "inside their own"),
        (reshuffled(batches=batches_in_a_new_order), "only the order of the batches"),
        (reshuffled(batches=lambda x, n, rng: cut(rng.permutation(len(x)), n)), "are indices"),
        (reshuffled(batches=lambda x, n, rng: cut(rng.permuted(x, axis=0), n)), "whole rows"),
        (reshuffled(batches=shuffled_in_place), "caller's array"),
        (reshuffled(wrap=list), "__iter__ returns a list"),
        (NoIter, "no __iter__ method"),
    ],
    "epoch_loss": [
        (lambda means, sizes: np.mean(means), "mean of the batch means"),
        (lambda means, sizes: np.dot(means, sizes) / len(sizes), "number of samples"),
        (lambda means, sizes: np.dot(means, sizes) / len(sizes) / sizes[0], r"should be \S+$"),
    ],
    "rmsprop": [
        (rmsprop(rebind_p=True), "only rebinds the name"),
        (rmsprop(rebind_s=True), "state did not change"),
        (rmsprop(swap=True), "swapped"),
        (rmsprop(root=abs), "Divide by the root"),
        (rmsprop(sign=-1), "goes up the gradient"),
        (rmsprop(root=lambda s: np.sqrt(s - 1e-6)), "gradient of 0"),
    ],
    "ShortestFirst": [
        (sampler(lambda dataset: iter(sorted(dataset, key=len))), "which is data"),
        (sampler(lambda dataset: iter(np.argsort(dataset))), "Sort by len"),
        (sampler(lambda dataset: iter(np.argsort(by_length(dataset)))), "Sort by len"),
        (sampler(lambda dataset: iter(by_length(dataset) * 1.0)), "an int"),
        (sampler(lambda dataset: by_length(dataset).tolist()), r"__iter__ returns \[.*iterator"),
        (lambda dataset: [dataset.index(s) for s in sorted(dataset, key=len)], "every index once"),
        (lambda dataset: iter(by_length(dataset)), "second epoch is empty"),
        (lambda dataset: dataset.sort(key=len) or range(len(dataset)), "dataset itself"),
    ],
    "collate_dicts": [
        (lambda samples: samples, "should be one dict"),
        (collated(list), "should be one array"),
        (collated(np.vstack), "batch axis"),
        (collated(lambda values: np.stack(values, axis=-1)), r"should have \(4, 2, 3\)\.$"),
        (collated(lambda values: np.squeeze(values)), "batch of 1 samples"),
        (collated(np.stack, lambda sample: ["image", "label"]), "no key 'image'"),
    ],
    "to_channels_first": [
        (lambda x: x.reshape(len(x), -1, *x.shape[1:3]) / 255, "pixels are scrambled"),
        (lambda x: x.transpose(0, 3, 2, 1) / 255, "height and the width are swapped"),
        (lambda x: x.transpose(0, 3, 1, 2), "Divide by 255"),
        (lambda x: x.transpose(0, 3, 1, 2) / x.max(), "brightest pixel"),
        (lambda x: x.transpose(0, 3, 1, 2) / 255, "float64"),
    ],
    "read_labels": [
        (lambda raw: np.frombuffer(raw, np.uint8, offset=16), "lost the first 8"),
        (lambda raw: np.frombuffer(raw, np.uint8, offset=4), "Part of the header"),
        (lambda raw: np.frombuffer(raw, np.uint8, offset=8), "Convert them to int64"),
        (lambda raw: np.frombuffer(raw, np.int64, offset=8), "an int64 takes eight"),
        (lambda raw: np.frombuffer(raw, np.int8, offset=8).astype(np.int64), "negative"),
    ],
}

ALSO_RIGHT = {
    "count_batches": [
        lambda n, size, drop: (np.floor if drop else np.ceil)(n / size),
        lambda n, size, drop: len(range(size - 1 if drop else 0, n, size)),
    ],
    "full_batches": [
        lambda rows, size: rows[: len(rows) // size * size].reshape(-1, size, rows.shape[1]),
        lambda rows, size: (rows[k * size : (k + 1) * size] for k in range(len(rows) // size)),
    ],
    "shuffle_together": [
        gathered(lambda rng, y: np.argsort(rng.random(len(y)))),
        gathered(lambda rng, y: rng.choice(len(y), len(y), replace=False)),
        gathered(swaps),
    ],
    "Reshuffled": [
        reshuffled(),
        OwnIterator,
        lambda rows, size, seed: DataLoader(rows, size, shuffle=True, seed=seed),
    ],
    "epoch_loss": [lambda means, sizes: np.average(means, weights=sizes)],
    "rmsprop": [rmsprop(root=lambda s: np.sqrt(s - 1e-6) + 1e-6), rmsprop_by_index],
    "ShortestFirst": [
        lambda dataset: np.argsort([-len(s) for s in dataset])[::-1],
        sampler(lambda dataset: (index for index in by_length(dataset))),
    ],
    "collate_dicts": [collated(np.array, reversed), collated(np.float32)],
    "to_channels_first": [lambda x: np.moveaxis(x, -1, 1) * np.float32(1 / 255)],
    "read_labels": [lambda raw: np.array(list(raw[8:]), dtype=np.int64), lambda raw: list(raw[8:])],
}
