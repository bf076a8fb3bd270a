"""Answers that students give: the wrong ones with the hint that each must get, and right ones."""

import math

import numpy as np

NEEDS = {"mirrored": ["mxnet"], "train_step": ["mxnet"]}


def cut(rows, size):
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def reshuffled(make_rng, once=False):
    class Answer:
        def __init__(self, rows, size, seed):
            self.rows, self.size, self.seed, self.epoch = rows, size, seed, 0
            self.only = self.fresh() if once else None

        def fresh(self):
            self.epoch += 1
            return iter(cut(make_rng(self.seed, self.epoch).permutation(self.rows), self.size))

        def __iter__(self):
            return self.only or self.fresh()

    return Answer


def rmsprop(*, rebind_p=False, rebind_s=False, swap=False, root=np.sqrt):
    def answer(params, states, hyper):
        gamma = 1 - hyper["gamma"] if swap else hyper["gamma"]
        for p, s in zip(params, states):
            average = gamma * s + (1 - gamma) * p.grad * p.grad
            s[:] = s if rebind_s else average
            p[:] -= 0 if rebind_p else hyper["lr"] * p.grad / root(average + 1e-6)

    return answer


def train_step(divide_by, reduce=lambda losses: losses):
    def answer(net, trainer, X, y):
        from mxnet import autograd

        with autograd.record():
            loss = reduce((net(X).reshape(-1) - y) ** 2 / 2)
        loss.backward()
        trainer.step(divide_by(X))

    return answer


def in_place(X, y, rng):
    order = rng.permutation(len(y))
    X[:], y[:] = X[order], y[order]
    return X, y


def gathered(order):
    return lambda X, y, rng: (lambda rows: (X[rows], y[rows]))(order(rng, len(y)))


WRONG = {
    "count_batches": [
        (lambda n, size, drop: n // size, "gave 150, but those batches hold only 1,500 rows"),
        (lambda n, size, drop: n // size + (not drop), "nothing is left over"),
        (lambda n, size, drop: math.ceil(n / size), "Only full batches count"),
    ],
    "full_batches": [
        (cut, "Stop before the short batch"),
        (lambda rows, size: cut(rows, size)[:-1], "dropped a full batch"),
    ],
    "shuffle_together": [
        (lambda X, y, rng: (rng.permutation(X), rng.permutation(y)), "Draw one order"),
        (gathered(lambda rng, n: rng.shuffle(np.arange(n))), "returns nothing"),
        (in_place, "changed the caller's arrays"),
        (gathered(lambda rng, n: rng.choice(n, n)), "missing or repeated"),
        (gathered(lambda rng, n: np.random.permutation(n)), "Draw from rng"),
    ],
    "Reshuffled": [
        (reshuffled(lambda seed, epoch: np.random.default_rng(seed), True), "epoch 2 is empty"),
        (reshuffled(lambda seed, epoch: np.random.default_rng(seed)), "same order"),
        (reshuffled(lambda seed, epoch: np.random.default_rng(seed + epoch)), "do not add"),
        (reshuffled(lambda seed, epoch: np.random.default_rng()), "same seed gave different"),
        (lambda rows, size, seed: cut(np.arange(len(rows)), size), "those are indices"),
    ],
    "epoch_loss": [
        (lambda means, sizes: np.mean(means), "mean of the batch means"),
        (lambda means, sizes: np.dot(means, sizes) / len(sizes), "number of samples"),
    ],
    "rmsprop": [
        (rmsprop(rebind_p=True), "only rebinds the name"),
        (rmsprop(rebind_s=True), "state is still zero"),
        (rmsprop(swap=True), "keep a share gamma"),
        (rmsprop(root=abs), "Divide by the root"),
        (rmsprop(root=lambda s: np.sqrt(s - 1e-6)), "divide 0 by 0"),
    ],
    "ShortestFirst": [
        (lambda dataset: sorted(dataset, key=len), "which is data"),
        (lambda dataset: np.argsort(dataset), "Sort by len"),
        (lambda dataset: [dataset.index(s) for s in sorted(dataset, key=len)], "every index once"),
        (lambda dataset: iter(np.argsort([len(s) for s in dataset])), "second epoch is empty"),
    ],
    "collate_dicts": [
        (lambda samples: samples, "not a list of dicts"),
        (lambda samples: {k: [s[k] for s in samples] for k in samples[0]}, "not an array yet"),
        (lambda samples: {k: np.vstack([s[k] for s in samples]) for k in samples[0]}, "batch axis"),
        (
            lambda samples: {k: np.stack([s[k] for s in samples]) for k in ["image", "label"]},
            "no key",
        ),
    ],
    "to_channels_first": [
        (lambda x: x.reshape(len(x), -1, *x.shape[1:3]) / 255, "pixels are scrambled"),
        (lambda x: x.transpose(0, 3, 2, 1) / 255, r"not \(2, 3, 4, 5\)"),
        (lambda x: x.transpose(0, 3, 1, 2), "Divide by 255"),
        (lambda x: x.transpose(0, 3, 1, 2) / 255, "float64"),
    ],
    "read_labels": [
        (lambda raw: np.frombuffer(raw, np.uint8, offset=16), "lost the first 8"),
        (lambda raw: np.frombuffer(raw, np.uint8, offset=4), "part of the header"),
        (lambda raw: np.frombuffer(raw, np.uint8, offset=8), "Convert them to int64"),
    ],
    "rollover_length": [
        (lambda n, size, epoch: n // size, "gave 3 for every epoch"),
        (lambda n, size, epoch: (epoch + 1) * n // size, r"have \[3, 3, 4"),
    ],
    "mirrored": [
        (lambda dataset: dataset.transform(lambda image: image), "Use transform_first"),
        (lambda dataset: dataset.transform(lambda image, _: image.flip(1)), "keeps the label"),
        (lambda dataset: dataset.transform_first(lambda image: image.flip(2)), "left to right"),
    ],
    "train_step": [
        (train_step(lambda X: 256), "220 rows, but you divided by 256"),
        (train_step(len, lambda losses: losses.mean()), "divided twice"),
        (train_step(len, lambda losses: 2 * losses), "twice too long"),
    ],
    "gluon_momentum": [
        (lambda lr, m: ("momentum", {"learning_rate": lr, "momentum": m}), 'option of "sgd"'),
        (lambda lr, m: ("sgd", {"lr": lr, "momentum": m}), '"learning_rate"'),
    ],
}

ALSO_RIGHT = {
    "count_batches": lambda n, size, drop: (np.floor if drop else np.ceil)(n / size),
    "full_batches": lambda rows, size: rows[: len(rows) // size * size].reshape(-1, size, 2),
    "shuffle_together": gathered(lambda rng, n: np.argsort(rng.random(n))),
    "Reshuffled": reshuffled(lambda seed, epoch: np.random.default_rng([seed, epoch])),
    "epoch_loss": lambda means, sizes: np.average(means, weights=sizes),
    "rmsprop": rmsprop(root=lambda s: np.sqrt(s - 1e-6) + 1e-6),
    "ShortestFirst": lambda dataset: np.argsort([-len(s) for s in dataset])[::-1],
    "collate_dicts": lambda samples: {k: np.array([s[k] for s in samples]) for k in samples[-1]},
    "to_channels_first": lambda x: np.moveaxis(x, -1, 1) * np.float32(1 / 255),
    "read_labels": lambda raw: np.array(list(raw[8:]), dtype=np.int64),
    "rollover_length": lambda n, size, epoch: (epoch + 1) * n // size - epoch * n // size,
    "mirrored": lambda dataset: dataset.transform(lambda image, label: (image.flip(1), label)),
    "train_step": train_step(lambda X: 1, lambda losses: losses.mean()),
    "gluon_momentum": lambda lr, m: ["SGD", {"momentum": m, "learning_rate": lr}],
}
