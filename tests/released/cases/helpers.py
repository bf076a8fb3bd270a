"""Splits, and the book's helpers that take a seed or draw one."""

from functools import partial
from itertools import islice

import numpy as np

import d2lloader
from tests.released.case import NAMESPACES, Cases, as_numpy, epochs, plain
from tests.released.inputs import LABELS, colour_images, masks
from tests.released.recordings import Pictures

cases = Cases("helpers")

FEATURES = (np.arange(22).reshape(11, 2) * 7 % 11 / 4 - 1).astype(np.float32)
TARGETS = (np.arange(11) / 4 - 1).astype(np.float32)
QUIETLY = {"plot": False, "verbose": False}


def splits(**seed):
    dataset = d2lloader.ArrayDataset(np.arange(len(LABELS)), LABELS)
    names = [["cat", "ant", "bee"][label] for label in LABELS]
    folds = d2lloader.stratified_kfold(dataset, 3, **seed)
    parts = {
        "random shares": d2lloader.random_split(dataset, [0.6, 0.25, 0.15], **seed),
        "random counts": d2lloader.random_split(dataset, [20, 3], **seed),
        "stratified": d2lloader.stratified_split(dataset, [0.5, 0.3, 0.2], **seed),
        "by name": d2lloader.stratified_split(dataset, [15, 8], labels=names, **seed),
        **{f"fold {number}": pair for number, pair in enumerate(folds)},
        "shards": [dataset.shard(4, index) for index in range(4)],
    }
    return {name: [[int(index) for index, _ in part] for part in parts[name]] for name in parts}


cases.add("splits_by_default", splits)
cases.add("splits_with_a_seed", partial(splits, seed=10))


def seeded_or_not(run):
    """A decorator: add `run(d2l, seed=...)`, and `run(d2l)` under a seeded global generator."""
    name = run.__name__
    cases.add_in(NAMESPACES, f"{name}_with_a_seed", partial(run, seed=10))
    cases.add_in(["numpy", "mxnet"], f"{name}_seeded_by_numpy", partial(seeded_by_numpy, run))
    cases.add_in(["torch"], f"{name}_seeded_by_torch", partial(seeded_by_torch, run))
    return run


def seeded_by_numpy(run, d2l):
    np.random.seed(11)
    return run(d2l)


def seeded_by_torch(run, d2l):
    import torch

    torch.manual_seed(11)
    return run(d2l)


@seeded_or_not
def data_iter(d2l, **seed):
    calls = [d2l.data_iter(4, FEATURES, np.arange(11), **seed) for _ in range(2)]
    return [[plain(labels) for _, labels in batches] for batches in calls]


@seeded_or_not
def load_array(d2l, **seed):
    return epochs(d2l.load_array([np.arange(11)], 4, **seed))


@seeded_or_not
def synthetic_data(d2l, **seed):
    return plain(d2l.synthetic_data(np.array([2, -3.4], np.float32), 4.2, 4, **seed))


@cases.everywhere
def get_data_ch7(d2l):
    features, labels = map(as_numpy, d2l.get_data_ch7(sample=True))
    return plain([features[::500], labels[::500]])


@seeded_or_not
def get_data_ch11(d2l, **seed):
    loader, _ = d2l.get_data_ch11(4, n=7, sample=True, **seed)
    return [[labels for _, labels in epoch] for epoch in epochs(loader, 2)]


def as_bytes(images, mean=0.0, std=1.0):
    """Undo `Normalize` and `ToTensor`, so that pixels can be compared in grey levels."""
    channels_last = np.moveaxis(as_numpy(images), 1, -1)
    return np.rint((channels_last * std + mean) * 255).astype(np.uint8)


@seeded_or_not
def load_data_fashion_mnist(d2l, **seed):
    """The labels of the first batches, and the sum of each image's pixels."""
    train, test = d2l.load_data_fashion_mnist(8, sample=True, **seed)
    batches = [*islice(train, 2), *islice(train, 1), *islice(test, 1)]
    return plain([[labels, as_bytes(images).sum(axis=(1, 2, 3))] for images, labels in batches])


def fashion_mnist_resized(d2l):
    train, _ = d2l.load_data_fashion_mnist(3, resize=40, sample=True, seed=10)
    images, _ = next(iter(train))
    return Pictures(images=as_bytes(images))


cases.add_in(NAMESPACES, "fashion_mnist_resized", fashion_mnist_resized, may_round=True)


def segmentation(d2l, *, uniform):
    dataset = d2lloader.ArrayDataset(colour_images(9), masks(9))
    training = d2lloader.ClassUniform(dataset, 4) if uniform else dataset
    train, validation = d2l.load_data_segmentation(training, dataset.take(2), 4, 10, seed=10)
    imagenet = {"mean": np.array([0.485, 0.456, 0.406]), "std": np.array([0.229, 0.224, 0.225])}
    pictures = Pictures()
    for name, loader in {"training": train, "validation": validation}.items():
        images, labels = zip(*loader)
        pictures[f"{name} images"] = np.concatenate([as_bytes(x, **imagenet) for x in images])
        pictures[f"{name} masks"] = np.concatenate([as_numpy(y) for y in labels])
    return pictures


for name, uniform in {"segmentation": False, "segmentation_of_uniform_classes": True}.items():
    cases.add_in(NAMESPACES, name, partial(segmentation, uniform=uniform), may_round=True)


# Trainers. The weights that each step starts from show the first weights and the order of batches.


def train_by_hand(d2l, train):
    weights = []

    def sgd(params, states, hyperparams):
        weights.append(plain(params[0].reshape(-1)))
        d2l.sgd(params, hyperparams["lr"], 1)

    history = train(sgd, None, {"lr": 0.1})
    return {"weights": weights, **outcome(history)}


def outcome(history):
    return {"params": plain(history.params), "losses": plain(history.losses)}


@seeded_or_not
def train_ch7(d2l, **seed):
    data = {"features": FEATURES, "labels": TARGETS, "batch_size": 4}
    return train_by_hand(d2l, partial(d2l.train_ch7, **data, **seed, **QUIETLY))


@seeded_or_not
def train_ch11(d2l, **seed):
    data = {"data_iter": d2l.load_array((FEATURES, TARGETS), 4, **seed), "feature_dim": 2}
    return train_by_hand(d2l, partial(d2l.train_ch11, **data, **seed, **QUIETLY))


class NumpySGD:
    def __init__(self, params, lr):
        self.params, self.lr = params, lr

    def step(self):
        d2lloader.sgd(self.params, self.lr, 1)


def built_in_sgd(d2l):
    """The optimiser and its settings, as each framework's trainers take them."""
    if d2l.__name__ == "d2lloader.torch":
        import torch

        return torch.optim.SGD, {"lr": 0.1}
    if d2l.__name__ == "d2lloader.mxnet":
        return "sgd", {"learning_rate": 0.1}
    return NumpySGD, {"lr": 0.1}


@seeded_or_not
def train_concise_ch11(d2l, **seed):
    loader = d2l.load_array((FEATURES, TARGETS), 4, **seed)
    return outcome(d2l.train_concise_ch11(*built_in_sgd(d2l), loader, 2, **seed, **QUIETLY))


def train_built_in_ch7(trainer, d2l):
    train = getattr(d2l, trainer)
    return outcome(train(*built_in_sgd(d2l), FEATURES, TARGETS, 4, seed=10, **QUIETLY))


for framework, trainer in {"torch": "train_pytorch_ch7", "mxnet": "train_gluon_ch7"}.items():
    cases.add_in([framework], "train_built_in_ch7", partial(train_built_in_ch7, trainer))
