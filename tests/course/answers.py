"""Answers that students give: the wrong ones with the hint that each must get, and right ones."""

import itertools
import math

import numpy as np

NEEDS = {"mirrored": ["mxnet"], "train_step": ["mxnet"], "finish_on_device": ["torch"]}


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


class Lines:
    """A dataset of a file's records. `how` says when it opens the file, and what it pickles."""

    def __init__(self, path, how):
        self.path, self.how, self.file = path, how, None
        self.whole = path.read_bytes() if how == "all at once" else None
        self.file = open(path, "rb", buffering=0) if how == "early" else None  # noqa: SIM115

    def __getitem__(self, index):
        if self.how == "each time":
            return np.fromfile(self.path, np.uint8, count=4, offset=4 * index).tobytes()
        if self.whole or self.how == "all each time":
            return (self.whole or self.path.read_bytes())[4 * index : 4 * index + 4]
        self.file = self.file or open(self.path, "rb", buffering=0)  # noqa: SIM115
        self.file.seek(4 * index)
        return self.file.read(4)

    def __del__(self):
        if self.file:
            self.file.close()


def timed(before, after):
    def answer(work, synchronize, clock):
        before and synchronize()
        started = clock()
        work()
        after and synchronize()
        return clock() - started

    return answer


def overlap(rule):
    return lambda load, compute, workers: (
        rule(load / workers, compute) if workers else load + compute
    )


def waited(batches, step, clock):
    started, stepping = clock(), 0
    for batch in batches:
        stepping -= clock()
        step(batch)
        stepping += clock()
    return clock() - started - stepping


def pooled(counts):
    return sum(right for right, _ in counts) / sum(total for _, total in counts)


WRONG = {
    "time_per_batch": [
        (overlap(min), "cannot come faster than they are loaded"),
        (overlap(lambda a, b: a + b), "at the same time"),
        (lambda load, compute, workers: max(load, compute), "take turns"),
        (overlap(lambda load, compute: load), "faster than the model"),
    ],
    "waiting_time": [
        (
            lambda loader, step, clock: -clock() + ([step(b) for b in loader] and clock()),
            "step's time",
        ),
        (lambda loader, step, clock: 0 * len([step(batch) for batch in loader]), "for statement"),
    ],
    "best_speedup": [
        (lambda workers, cores, busy: workers, "8 workers on 2 cores"),
        (lambda workers, cores, busy: min(workers, cores), "needs no core"),
        (lambda workers, cores, busy: cores / busy, "cannot do the work of more"),
    ],
    "Records": [
        (lambda path: Lines(path, "early"), "cannot be pickled when new"),
        (lambda path: Lines(path, "late"), "once it has been read"),
        (lambda path: Lines(path, "all at once"), "whole file"),
        (lambda path: Lines(path, "all each time"), "each item reads the whole file"),
    ],
    "sample_rng": [
        (lambda seed, epoch, index: np.random.default_rng(seed), "Every sample"),
        (lambda seed, epoch, index: np.random.default_rng([seed, index]), "every epoch"),
        (lambda seed, epoch, index: np.random.default_rng(seed + epoch + index), "Do not add"),
        (lambda seed, epoch, index: np.random.default_rng(), "same three numbers"),
    ],
    "remaining": [
        (lambda order, size, delivered: cut(order, size), "starts the epoch again"),
        (lambda order, size, delivered: cut(order[delivered:], size), "batches, and not samples"),
    ],
    "device_seconds": [
        (timed(False, False), "only the time to queue"),
        (timed(False, True), "queued before yours"),
    ],
    "finish_on_device": [
        (
            lambda x, mean, std: (x.permute(0, 3, 1, 2) - mean[:, None, None]) / std[:, None, None],
            "255",
        ),
        (lambda x, mean, std: (x / 255 - mean) / std, "channels first"),
        (lambda x, mean, std: (x.permute(0, 3, 1, 2) / 255 - mean) / std, "along the width"),
    ],
    "exact_share": [
        (
            lambda order, rank, ranks: np.resize(order, -(-len(order) // ranks) * ranks)[
                rank::ranks
            ],
            "twice",
        ),
        (lambda order, rank, ranks: order[: len(order) // ranks * ranks][rank::ranks], "no rank"),
        (lambda order, rank, ranks: order[: 0 if rank else None], "Share the work"),
    ],
    "overall_accuracy": [
        (lambda ranks, n: pooled([(sum(r), len(r)) for r in ranks]), "padding is counted"),
        (lambda ranks, n: np.mean(np.concatenate(ranks)[:n]), "dealt in turn"),
    ],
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
    "time_per_batch": overlap(np.maximum),
    "waiting_time": lambda loader, step, clock: waited(iter(loader), step, clock),
    "best_speedup": lambda workers, cores, busy: 1 / max(1 / workers, busy / cores),
    "Records": lambda path: Lines(path, "each time"),
    "sample_rng": lambda seed, epoch, index: np.random.default_rng([index, epoch, seed]),
    "remaining": lambda order, size, delivered: itertools.islice(cut(order, size), delivered, None),
    "device_seconds": timed(True, True),
    "finish_on_device": lambda x, mean, std: ((x / 255 - mean) / std).movedim(-1, 1),
    "exact_share": lambda order, rank, ranks: np.array_split(order, ranks)[rank],
    "overall_accuracy": lambda ranks, n: np.transpose(ranks).ravel()[:n].mean(),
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
