"""Wrong and right answers to the exercises of lessons 11 to 16."""

import itertools
import time

import numpy as np

from d2lloader import ArrayDataset, DataLoader, transforms
from tests.course.answers.lessons_01_to_05 import cut, rng_of


def overlap(rule):
    return lambda load, compute, workers: (
        rule(load / workers, compute) if workers else load + compute
    )


def all_but_the_steps(loader, step, clock):
    started, stepping = clock(), 0
    for batch in loader:
        stepping -= clock()
        step(batch)
        stepping += clock()
    return clock() - started - stepping


def around_next(loader, step, clock):
    batches, total = iter(loader), 0
    for _ in range(len(loader)):
        started = clock()
        batch = next(batches)
        total += clock() - started
        step(batch)
    return total


def whole_loop(loader, step, clock):
    started = clock()
    for batch in loader:
        step(batch)
    return clock() - started


def loading_first(loader, step, clock):
    started = clock()
    batches = list(loader)
    waited = clock() - started
    for batch in batches:
        step(batch)
    return waited


class Records:
    def __init__(self, path):
        self.path, self.file = path, None

    def __len__(self):
        return self.path.stat().st_size // 4

    def __getitem__(self, index):
        return self.read(range(len(self))[index])

    def read(self, index):
        return np.fromfile(self.path, np.uint8, count=4, offset=4 * index).tobytes()


class OpenedLate(Records):
    def read(self, index):
        self.file = self.file or open(self.path, "rb")  # noqa: SIM115
        self.file.seek(4 * index)
        return self.file.read(4)


class OpenedEarly(OpenedLate):
    def __init__(self, path):
        self.path, self.file = path, open(path, "rb")  # noqa: SIM115


class OpenedAgainInACopy(OpenedLate):
    def __getstate__(self):
        return {**vars(self), "file": None}


class AllInMemory(Records):
    def __init__(self, path):
        self.path, self.contents = path, path.read_bytes()

    def read(self, index):
        return self.contents[4 * index : 4 * index + 4]


class AllEachTime(Records):
    def read(self, index):
        return self.path.read_bytes()[4 * index : 4 * index + 4]


class WithoutAnEnd(Records):
    def __getitem__(self, index):
        with open(self.path, "rb") as file:
            file.seek(4 * index)
            return file.read(4)


class AsNumbers(Records):
    def read(self, index):
        return list(super().read(index))


def advanced(seed, epoch, index):
    return np.random.Generator(np.random.PCG64([seed, epoch]).advance(index))


def timed(before, after):
    def answer(work, synchronize, clock):
        if before:
            synchronize()
        started = clock()
        work()
        if after:
            synchronize()
        return clock() - started

    return answer


def padded_share(order, rank, ranks):
    return np.resize(order, -(-len(order) // ranks) * ranks)[rank::ranks]


def loader_of(pixels, labels=lambda y: y, shuffle=True, **options):
    def answer(images, y):
        dataset = ArrayDataset(pixels(images.transpose(0, 3, 1, 2)), labels(y))
        return DataLoader(dataset, 50, shuffle, **options)

    return answer


def scaled_once(images):
    return images.astype(np.float32) / 255


def wrongly_labelled(batches, images, labels):
    pairs = [pair for batch in batches for pair in zip(*batch)]
    return sum(labels[(images == image).all(axis=(1, 2, 3))][0] != y for image, y in pairs)


def by_brightness(batches, images, labels):
    label_of = {image.sum(): label for image, label in zip(images, labels)}
    return sum(label_of[image.sum()] != y for batch in batches for image, y in zip(*batch))


WRONG = {
    "time_per_batch": [
        (overlap(min), "waits for the slower"),
        (overlap(lambda load, compute: load + compute), "at the same time"),
        (overlap(lambda load, compute: load), "faster than the model"),
        (overlap(lambda load, compute: compute), "faster than they are loaded"),
        (overlap(lambda load, compute: max(load // 1, compute)), r"should be 17\.5\.$"),
        (lambda load, compute, workers: max(load, compute), "Use num_workers"),
        (lambda load, compute, workers: max(load / max(workers, 1), compute), "take turns"),
    ],
    "waiting_time": [
        (whole_loop, "includes the steps' time"),
        (lambda loader, step, clock: sum(step(b) or clock() - clock() for b in loader), "for stat"),
        (lambda loader, step, clock: around_next(loader, step, time.perf_counter), "never called"),
        (lambda loader, step, clock: around_next(loader, len, clock), "once for each batch"),
        (loading_first, "before you ask for the next"),
    ],
    "best_speedup": [
        (lambda workers, cores, busy: workers, "more cores than there are"),
        (lambda workers, cores, busy: min(workers, cores), "needs no core"),
        (lambda workers, cores, busy: cores / busy, "workers is a limit too"),
        (lambda workers, cores, busy: min(workers, cores * busy), r"should be 8\.$"),
    ],
    "Records": [
        (OpenedEarly, "cannot be pickled when it is new"),
        (OpenedLate, "once it has been read"),
        (AllInMemory, "pickling it copies the whole file"),
        (AllEachTime, "getting one record reads the whole file"),
        (WithoutAnEnd, "item 9 is b''.*must raise IndexError.*ends a for loop"),
        (AsNumbers, "of the type bytes"),
    ],
    "sample_rng": [
        (lambda seed, epoch, index: rng_of(seed), "Every sample"),
        (lambda seed, epoch, index: rng_of([seed, index]), "every epoch"),
        (lambda seed, epoch, index: rng_of([epoch, index]), "seed makes no difference"),
        (lambda seed, epoch, index: rng_of(seed + epoch + index), "share their draws"),
        (lambda seed, epoch, index: rng_of(seed * 10**12 + epoch * 60_013 + index), "60013"),
        (lambda seed, epoch, index: rng_of(int(f"{seed}{epoch}{index}")), "share their draws"),
        (lambda seed, epoch, index: rng_of(), "same three numbers"),
        (lambda *key: np.random.SeedSequence(key), "should be a generator"),
        (advanced, "share their draws"),
    ],
    "remaining": [
        (lambda order, size, delivered: cut(order, size), "starts the epoch again"),
        (lambda order, size, delivered: cut(order[delivered:], size), "batches, and not samples"),
        (lambda order, size, delivered: order[delivered * size :], "should be a list of numbers"),
        (lambda order, size, done: cut(order, size)[done : len(order) // size], "Keep the short"),
    ],
    "device_seconds": [
        (timed(False, False), "only queues it"),
        (timed(False, True), "queued before yours"),
        (lambda work, synchronize, clock: timed(True, True)(list, synchronize, clock), "never"),
    ],
    "finish_on_device": [
        (lambda x, mean, std: ((x - mean) / std).permute(0, 3, 1, 2), "Divide by 255"),
        (lambda x, mean, std: (x / 255 - mean) / std, "channels first"),
        (lambda x, mean, std: (x.permute(0, 3, 1, 2) / 255 - mean) / std, "along the width"),
        (lambda x, mean, std: ((x / 255 - mean) / std).movedim(-1, 1).numpy(), "a tensor"),
    ],
    "exact_share": [
        (padded_share, "twice"),
        (lambda order, rank, ranks: order[: len(order) // ranks * ranks][rank::ranks], "no rank"),
        (lambda order, rank, ranks: order[: 0 if rank else None], "differ by at most one"),
        (lambda order, rank, ranks: order[order % ranks == rank], "differ by at most one"),
        (lambda order, rank, ranks: range(rank, len(order), ranks), "not positions"),
    ],
    "overall_accuracy": [
        (lambda ranks, n: np.mean(ranks), "padding is counted"),
        (lambda ranks, n: np.sum(ranks) / n, "still in the number of right answers"),
        (lambda ranks, n: np.mean(np.concatenate(ranks)[:n]), "dealt in turn"),
    ],
    "sound_loader": [
        (loader_of(scaled_once, shuffle=False), "same order"),
        (loader_of(lambda images: images / 255), "float64"),
        (loader_of(lambda images: scaled_once(images) / 255), "scaled twice"),
        (loader_of(scaled_once, lambda y: rng_of(0).permutation(y)), "lost their labels"),
        (loader_of(scaled_once, last_batch="discard"), "an epoch has 200 samples"),
        (lambda *data: iter(loader_of(scaled_once)(*data)), "empty second epoch"),
        (loader_of(lambda images: scaled_once(images)[..., ::-1]), "augment"),
        (loader_of(lambda images: scaled_once(images)[:, 0]), r"shape \(50, 28, 28\)"),
        (ArrayDataset, "should be a loader"),
    ],
    "count_mislabelled": [
        (lambda loader, X, y: wrongly_labelled(loader, X, y) / len(y), "their share"),
        (lambda batches, _, y: (np.concatenate([b[1] for b in batches]) != y).sum(), "shuffles"),
        (lambda batches, *data: wrongly_labelled(batches[:1], *data), "only the first batch"),
        (by_brightness, r"should be 7\.$"),
    ],
}

ALSO_RIGHT = {
    "time_per_batch": [overlap(np.maximum)],
    "waiting_time": [all_but_the_steps, around_next],
    "best_speedup": [lambda workers, cores, busy: 1 / max(1 / workers, busy / cores)],
    "Records": [Records, OpenedAgainInACopy],
    "sample_rng": [
        lambda seed, epoch, index: rng_of([index, epoch, seed]),
        lambda seed, epoch, index: rng_of(seed << 64 | epoch << 32 | index),
        lambda seed, epoch, index: rng_of(np.random.PCG64([seed, epoch]).jumped(index)),
        lambda *key: rng_of(np.random.Philox(key=key[0], counter=[0, 0, *key[1:]])),
        lambda *key: rng_of(np.random.SeedSequence(key).generate_state(4)),
        lambda *key: rng_of(abs(hash(key))),
        lambda *key: np.random.RandomState(key),
    ],
    "remaining": [
        lambda order, size, delivered: itertools.islice(cut(order, size), delivered, None),
        lambda order, size, delivered: map(iter, cut(order[delivered * size :], size)),
    ],
    "device_seconds": [timed(True, True)],
    "finish_on_device": [lambda x, mean, std: ((x / 255 - mean) / std).movedim(-1, 1)],
    "exact_share": [
        lambda order, rank, ranks: np.array_split(order, ranks)[rank],
        lambda order, rank, ranks: (x for place, x in enumerate(order) if place % ranks == rank),
    ],
    "overall_accuracy": [lambda ranks, n: np.transpose(ranks).ravel()[:n].mean()],
    "sound_loader": [
        loader_of(scaled_once),
        lambda X, y: DataLoader(list(zip(map(transforms.ToTensor(), X), y)), 7, shuffle=True),
    ],
    "count_mislabelled": [wrongly_labelled],
}
