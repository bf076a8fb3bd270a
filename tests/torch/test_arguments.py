"""Each of torch's arguments is honoured or refused."""

import inspect
import os
from collections import namedtuple
from dataclasses import dataclass, field

import numpy as np
import psutil
import pytest
from hypothesis import given

from tests.support import assert_identical, values

torch = pytest.importorskip("torch")
from d2lloader import torch as d2l  # noqa: E402
from tests.torch.test_loader import Point, Theirs, recipes  # noqa: E402


def test_the_arguments_are_torchs_in_torchs_order():
    ours, theirs = (list(inspect.signature(cls).parameters) for cls in (d2l.DataLoader, Theirs))
    assert ours[: len(theirs)] == theirs


@given(recipes)
def test_batch_size_none_equals_torchs(recipe):
    dataset = [recipe(index) for index in range(3)]
    ours, theirs = d2l.DataLoader(dataset, None), Theirs(dataset, None)
    assert_identical(list(ours), list(theirs))
    assert (len(ours), ours.batch_size, ours.batch_sampler) == (3, None, None)


def test_whole_batches_can_be_indexed_through_a_sampler_of_lists():
    dataset = torch.utils.data.TensorDataset(torch.arange(10.0), torch.arange(10))
    options = {"sampler": torch.utils.data.BatchSampler(range(10), 4, False), "batch_size": None}
    for options["collate_fn"] in (None, lambda pair: pair[1]):
        assert_identical(list(d2l.DataLoader(dataset, **options)), list(Theirs(dataset, **options)))


@pytest.mark.slow
def test_every_kind_of_field_survives_a_worker_process():
    def sample(i):
        large = torch.full((200, 200), i, dtype=torch.bfloat16)
        return Point(large.T, f"name {i}"), {"on": i > 1, "n": np.int16(i), "z": torch.tensor(1j)}

    dataset = d2l.ArrayDataset(range(5)).transform(lambda i: sample(int(i)))
    with d2l.DataLoader(dataset, 2, num_workers=1) as loader:
        assert_identical(list(loader), list(Theirs(dataset, 2)))
        loader.collate_fn = lambda samples: (
            torch.utils.data.default_collate(samples),
            torch.ones(0),
        )
        assert_identical(list(loader), list(Theirs(dataset, 2, collate_fn=loader.collate_fn)))


def test_getitems_is_used_unless_a_subclass_overrides_getitem():
    class Batched(list):
        def __getitems__(self, indices):
            return [-index for index in indices]

    class Overriding(Batched):
        def __getitem__(self, index):
            return 10 * index

    assert values(d2l.DataLoader(Batched("abc"), 3)) == values(Theirs(Batched("abc"), 3))
    assert values(d2l.DataLoader(Overriding("abc"), 3)) == [[0, 10, 20]]


@pytest.mark.slow
def test_an_iterable_dataset_is_read_once_even_if_it_shards_itself():
    class Sharding(torch.utils.data.IterableDataset):
        def __iter__(self):
            info = torch.utils.data.get_worker_info()
            return iter(range(info.id, 5, info.num_workers) if info else range(5))

    with pytest.warns(UserWarning, match="one reader"):
        loader = d2l.DataLoader(Sharding(), 2, num_workers=2)
    assert_identical(list(loader), list(Theirs(Sharding(), 2)))


@pytest.mark.slow
def test_worker_init_fn_runs_in_each_worker_with_torchs_worker_info():
    class Marked(list):
        def __getitem__(self, index):
            return self.mark

    def init(number):
        info = torch.utils.data.get_worker_info()
        assert torch.initial_seed() == info.seed
        info.dataset.mark = (number, info.id, info.num_workers, info.seed)

    marks = list(d2l.DataLoader(Marked("abcd"), None, num_workers=2, worker_init_fn=init))
    assert [mark[:3] for mark in marks] == [[0, 0, 2], [1, 1, 2]] * 2
    assert marks[0][3] != marks[1][3]


def test_generator_fixes_the_order_and_leaves_the_global_one_alone():
    def order(seed):
        return values(
            d2l.DataLoader(range(50), 50, True, generator=torch.Generator().manual_seed(seed))
        )

    before = torch.get_rng_state()
    assert order(0) == order(0) != order(1)
    assert torch.equal(before, torch.get_rng_state())


def test_torchs_own_random_samplers_follow_the_seed():
    def order():
        sampler = torch.utils.data.WeightedRandomSampler([1, 5, 1], 30)
        loader = d2l.DataLoader(range(3), 30, sampler=sampler, seed=0)
        return values(loader), values(loader)

    assert (epochs := order()) == order() and epochs[0] != epochs[1]


@pytest.mark.slow
def test_persistent_workers_false_stops_them_after_each_epoch():
    dataset = d2l.ArrayDataset([0]).transform(lambda _: os.getpid())
    loader = d2l.DataLoader(dataset, None, num_workers=1, persistent_workers=False, timeout=0)
    [pid] = loader
    assert not psutil.pid_exists(pid)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"multiprocessing_context": "fork"}, "always start afresh"),
        ({"prefetch_factor": 2}, "needs a worker"),
        ({"prefetch_factor": 2, "prefetch": 9, "num_workers": 1}, "contradicts"),
        ({"generator": torch.Generator(), "seed": 1}, "contradicts"),
        ({"worker_init_fn": print, "worker_type": "thread"}, "contradicts"),
        ({"pin_memory_device": "xpu"}, "only for CUDA"),
        ({"batch_size": None, "drop_last": True}, "no batches to drop"),
    ],
)
def test_what_cannot_be_honoured_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        d2l.DataLoader(range(4), **options)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU to pin memory for")
def test_pin_memory_without_a_gpu_warns_as_torchs_does():
    with pytest.warns(UserWarning, match="nothing is pinned"):
        assert values(d2l.DataLoader(range(2), 2, pin_memory=True)) == [[0, 1]]


def test_device_reaches_what_a_collate_fn_builds():
    @dataclass(frozen=True)
    class Batch:
        rows: np.ndarray
        packed: object

    def collate(samples):
        return Batch(np.array(samples), torch.nn.utils.rnn.pack_sequence([torch.ones(2)]))

    [batch] = d2l.DataLoader(range(2), 2, collate_fn=collate, device="meta")
    assert batch.rows.is_meta and batch.packed.data.is_meta
    assert batch.packed.batch_sizes.tolist() == [1, 1]  # which must stay on the CPU


def test_a_field_or_a_method_called_to_does_not_hide_a_batchs_arrays():
    @dataclass
    class Movable:
        rows: np.ndarray
        mask: np.ndarray = field(init=False)

        def to(self, device):
            raise AssertionError("its fields are moved one by one")

    sample = Movable(np.zeros(2))
    sample.mask = np.ones(2)
    [[moved, edge]] = d2l.DataLoader(
        [(sample, namedtuple("Edge", "to")(np.ones(1)))], None, device="meta"
    )
    assert moved.rows.is_meta and moved.mask.is_meta and edge.to.is_meta
    next(iter(d2l.DataLoader([sample], None))).rows += 1
    assert not sample.rows.any()


@pytest.mark.slow
def test_a_worker_has_the_callers_default_dtype(request):
    request.addfinalizer(lambda: torch.set_default_dtype(torch.float32))
    torch.set_default_dtype(torch.float64)
    [batch] = d2l.DataLoader(
        d2l.ArrayDataset([1]).transform(lambda _: torch.ones(1)), num_workers=1
    )
    assert batch.dtype == torch.float64
