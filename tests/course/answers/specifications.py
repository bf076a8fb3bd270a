"""What each exercise's statement asks for, written without any code or input from the checks.

`SPECIFICATIONS[name](answer, solution, rng)` raises an error if the answer does not meet it. Most
exercises have one right result, and the answer must give the solution's on random inputs. The
others are stated as properties.
"""

import copy
import tempfile
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from d2lloader.arrays import is_array, to_numpy
from tests.course.answers.random_inputs import INPUTS, INPUTS_FOR_ONE_TYPE, pixels, size, some

SPECIFICATIONS = {}


def specification(function):
    SPECIFICATIONS[function.__name__] = function
    return function


def plain(value):
    """Any result as nested lists, since a statement leaves the container free."""
    if is_array(value) or isinstance(value, np.generic):
        return to_numpy(value).tolist()
    if isinstance(value, Mapping):
        assert all(is_array(item) or isinstance(item, float) for item in value.values())
        return [[key, plain(value[key])] for key in sorted(value)]
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return [plain(item) for item in islice(value, 5_000)]
    return value


def assert_alike(got, expected):
    if isinstance(expected, list):
        assert isinstance(got, list)
        for pair in zip(got, expected, strict=True):
            assert_alike(*pair)
    elif isinstance(expected, str):
        assert got == expected
    else:
        assert abs(got - expected) <= 1e-5 * (1 + abs(expected))


def like_the_solution(name, inputs, *, same_type):
    def compare(answer, solution, rng):
        for _ in range(60):
            arguments = inputs(rng)
            got, expected = (f(*copy.deepcopy(arguments)) for f in (answer, solution))
            assert_alike(plain(got), plain(expected))
            assert not same_type or to_numpy(got).dtype == to_numpy(expected).dtype

    SPECIFICATIONS[name] = compare


for name, inputs in (INPUTS | INPUTS_FOR_ONE_TYPE).items():
    like_the_solution(name, inputs, same_type=name in INPUTS_FOR_ONE_TYPE)


def assert_all_orders_are_as_likely(shuffle_four):
    counts = Counter(tuple(shuffle_four(seed)) for seed in range(1000, 1360))
    assert len(counts) == 24 and max(counts.values()) < 40


def assert_follows_the_seed(draw):
    assert draw(41) == draw(41) != draw(42)


@specification
def shuffle_together(answer, solution, rng):
    def shuffled(count, seed):
        table = np.random.default_rng(count).normal(size=(count, 4))
        features, labels = table[:, :3].copy(), table[:, 3].copy()
        rows = np.column_stack(list(answer(features, labels, np.random.default_rng(seed))))
        assert sorted(rows.tolist()) == sorted(table.tolist())
        assert np.array_equal(np.column_stack([features, labels]), table)
        return rows[:, 0].tolist()

    for seed in range(20):
        shuffled(size(rng, 30), seed)
    assert_follows_the_seed(lambda seed: shuffled(30, seed))
    assert_all_orders_are_as_likely(lambda seed: shuffled(4, seed))


@specification
def Reshuffled(answer, solution, rng):
    def epochs(count, batch_size, seed, number):
        rows = np.random.default_rng(count).normal(size=count)
        iterable, orders = answer(rows.copy(), batch_size, seed), []
        for _ in range(number):
            *full, last = plain(iterable)
            assert all(len(batch) == batch_size for batch in full) and 0 < len(last) <= batch_size
            orders.append([row for batch in [*full, last] for row in batch])
            assert sorted(orders[-1]) == sorted(rows)
        return orders

    for seed in range(20):
        epochs(size(rng, 30), size(rng), seed, 2)
    assert_follows_the_seed(lambda seed: epochs(30, 4, seed, 3))
    orders = iter(epochs(4, 2, 0, 360))
    assert_all_orders_are_as_likely(lambda _: next(orders))


@specification
def rmsprop(answer, solution, rng):
    class Array(np.ndarray):
        pass

    def trained(step, seed):
        rng = np.random.default_rng(seed)
        params = some(rng, lambda: rng.normal(size=(size(rng, 3), 2)).view(Array))
        states, scale = [np.zeros(param.shape) for param in params], 10.0 ** rng.integers(-4, 2)
        hyperparams = {"lr": rng.random(), "gamma": rng.random()}
        for _ in range(3):
            for param in params:
                param.grad = rng.normal(0, scale, param.shape)
            step(params, states, hyperparams)
        return plain([params, states])

    for seed in rng.integers(2**30, size=15):
        assert_alike(trained(answer, seed), trained(solution, seed))


@specification
def ShortestFirst(answer, solution, rng):
    for _ in range(30):
        dataset = some(rng, lambda: rng.integers(9, size=size(rng)).tolist())
        sampler = answer(copy.deepcopy(dataset))
        for order in (plain(sampler), plain(sampler)):
            assert sorted(order) == list(range(len(dataset)))
            assert [len(dataset[index]) for index in order] == sorted(map(len, dataset))


def assert_is_a_dataset_of(dataset, items):
    assert len(dataset) == len(items)
    for index, item in enumerate(items):
        assert plain(dataset[index]) == item
    for index in range(len(items), len(items) + 4):
        with pytest.raises(IndexError):
            dataset[index]


@specification
def Clips(answer, solution, rng):
    for _ in range(20):
        video = pixels(rng, size(rng), size(rng, 4), size(rng, 4), 3)
        length = size(rng, len(video))
        clips = [np.dstack(video[k : k + length]) for k in range(len(video) + 1 - length)]
        assert_is_a_dataset_of(answer(video, length), plain(clips))


@specification
def Records(answer, solution, rng):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for number in range(8):
            records, path = some(rng, lambda: rng.bytes(4)), Path(folder, str(number))
            path.write_bytes(b"".join(records))
            dataset = answer(path)
            assert_is_a_dataset_of(dataset, records)
            assert_is_a_dataset_of(copy.deepcopy(dataset), records)


@specification
def flip_pair(answer, solution, rng):
    def flips(seed, times):
        draws, outcomes = np.random.default_rng(seed), []
        for _ in range(times):
            image = rng.normal(size=(size(rng, 3), size(rng, 3) + 1, 3))
            mask = rng.normal(size=image.shape[:2])
            choices = plain([[image, mask], [np.fliplr(image), np.fliplr(mask)]])
            outcomes.append(choices.index(plain(answer(image, mask, draws))))
        return outcomes

    assert 0.4 < np.mean(flips(0, 400)) < 0.6
    assert_follows_the_seed(lambda seed: flips(seed, 30))


@specification
def resize_mask(answer, solution, rng):
    """Laid over the old mask, each new pixel overlaps the old pixel whose label it has."""
    for _ in range(40):
        old, new = (size(rng, 40), size(rng, 40)), (size(rng, 40), size(rng, 40))
        for axis, ramp in enumerate(np.indices(old, dtype=np.uint8)):
            source, place = np.asarray(answer(ramp, *new)).astype(int), np.indices(new)[axis]
            assert source.shape == new and np.isin(source, ramp).all()
            assert (source * new[axis] < (place + 1) * old[axis]).all()
            assert ((source + 1) * new[axis] >= place * old[axis]).all()
            assert np.array_equal(answer(ramp, *old), ramp)


@specification
def balancing_weights(answer, solution, rng):
    for _ in range(30):
        labels = rng.integers(size(rng), size=size(rng, 30))
        weights = np.array(plain(answer(labels.copy())), dtype=float)
        assert weights.shape == labels.shape and weights.min() > 0
        chances = [1 / len(set(labels)) / np.sum(labels == label) for label in labels]
        assert np.allclose(weights / weights.sum(), chances)


@specification
def double_into(answer, solution, rng):
    for _ in range(30):
        out = rng.normal(size=(size(rng), size(rng, 3)))
        batch = rng.normal(size=out[: size(rng)].shape)
        doubled = 2 * batch
        view = answer(batch, out)
        assert np.array_equal(view, doubled) and np.array_equal(2 * batch, doubled)
        assert view.__array_interface__ == out[: len(batch)].__array_interface__


@specification
def shuffle_stream(answer, solution, rng):
    def shuffled(count, room, seed):
        stream, order = iter(range(count)), []
        for sample in islice(answer(stream, room, np.random.default_rng(seed)), count + 1):
            waiting = stream.__length_hint__()
            assert (room if waiting else 0) <= count - waiting - len(order) <= room + 1
            order.append(sample)
        assert sorted(order) == list(range(count))
        return order

    for seed in range(30):
        shuffled(size(rng, 30) - 1, size(rng), seed)
    assert_follows_the_seed(lambda seed: shuffled(40, 5, seed))
    assert_all_orders_are_as_likely(lambda seed: shuffled(4, 6, seed))
    assert {shuffled(9, 4, seed)[0] for seed in range(100)} >= {0, 1, 2, 3}


@specification
def waiting_time(answer, solution, rng):
    def attempt(waits):
        log, stepped = [rng.random()], []
        loader = (log.append(wait) or place for place, wait in enumerate(waits))

        def step(batch):
            stepped.append(batch)
            log.append(rng.random())

        assert_alike(answer(loader, step, lambda: sum(log)), sum(waits))
        assert stepped == list(range(len(waits)))

    for _ in range(20):
        attempt(some(rng, rng.random))


@specification
def device_seconds(answer, solution, rng):
    def attempt(start, earlier, seconds):
        done, queued = [start], [earlier]

        def synchronize():
            done.extend(queued)
            queued.clear()

        assert_alike(
            answer(lambda: queued.append(seconds), synchronize, lambda: sum(done)), seconds
        )

    for _ in range(20):
        attempt(*rng.random(3).tolist())


@specification
def sample_rng(answer, solution, rng):
    keys = {tuple(key) for key in rng.integers(5, size=(150, 3)).tolist()}
    draws = [[answer(*key).random() for key in keys] for _ in range(2)]
    assert draws[0] == draws[1] and len(set(draws[0])) == len(keys)


@specification
def exact_share(answer, solution, rng):
    for _ in range(40):
        order, ranks = rng.permutation(99)[: size(rng, 20)], size(rng)
        parts = [plain(answer(order.copy(), rank, ranks)) for rank in range(ranks)]
        assert sorted(item for part in parts for item in part) == sorted(order)
        assert np.ptp([len(part) for part in parts]) <= 1


@specification
def sound_loader(answer, solution, rng):
    for count in (40, 67):
        images, labels = rng.integers(256, size=(count, 28, 28, 1)), rng.permutation(count)
        loader, orders = answer(images.astype(np.uint8), labels.copy()), []
        for _ in range(2):
            X, y = map(np.concatenate, zip(*islice(loader, count + 1), strict=True))
            assert X.dtype == np.float32 and sorted(y) == sorted(labels)
            expected = images[np.argsort(labels)[y]].reshape(-1, 1, 28, 28) / 255
            assert X.shape == expected.shape and np.allclose(X, expected)
            orders.append(y.tolist())
        assert orders[0] != orders[1]


@specification
def mirrored(answer, solution, rng):
    from mxnet import gluon, nd

    for _ in range(5):
        images = pixels(rng, size(rng, 4), size(rng, 5), size(rng, 5), 1)
        labels = rng.integers(10, size=len(images))
        dataset = answer(gluon.data.ArrayDataset(nd.array(images, dtype="uint8"), labels))
        samples = [plain(dataset[index]) for index in range(len(dataset))]
        assert samples == plain(zip(images[:, :, ::-1], labels))


@specification
def train_step(answer, solution, rng):
    from mxnet import gluon, init, nd

    def trained(step, X, y):
        net = gluon.nn.Dense(1, in_units=3)
        net.initialize(init.Constant(0.1))
        trainer = gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 0.3})
        step(net, trainer, nd.array(X), nd.array(y))
        return plain([net.weight.data(), net.bias.data()])

    for _ in range(5):
        table = rng.normal(size=(size(rng, 300), 4))
        assert_alike(*(trained(step, table[:, :3], table[:, 3]) for step in (answer, solution)))
