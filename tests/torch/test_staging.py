"""The GPU path: its ordering on a simulated device, and all of it on a real one if there is one."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import assert_identical, values

torch = pytest.importorskip("torch")
from d2lloader import torch as d2l  # noqa: E402
from d2lloader.arrays import fields_of, map_fields  # noqa: E402
from d2lloader.torch.staging import Staging  # noqa: E402
from d2lloader.transforms import Compose, Normalize, Resize, ToTensor  # noqa: E402

on_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
IMAGES = np.random.default_rng(0).integers(256, size=(10, 6, 8, 3), dtype=np.uint8)
NORMALIZE = Normalize([0.4, 0.5, 0.6], [0.2, 0.3, 0.1])


class Simulated:
    """A device that makes each copy as late as CUDA's rules allow, so a missing wait shows.

    Handing a batch over does not hold up the host. Only `catch_up`, which stands for the model's
    queued work reaching that batch, makes the copies that the hand-over waited for.
    """

    def __init__(self, lazy=False):
        self.device, self.lazy = "cpu", lazy
        self.copies, self.done, self.awaited, self.allocations, self.recorded = [], 0, 0, 0, []

    def pinned(self, size):
        self.allocations += 1
        return torch.empty(size, dtype=torch.uint8)

    def start_copy(self, pinned):
        self.copies.append((pinned, torch.full_like(pinned, 99)))
        return self.copies[-1][1]

    def mark(self):
        return Event(self, len(self.copies))

    def hand_over(self, copied, tensors):
        self.awaited = copied.count
        self.recorded += tensors
        if not self.lazy:
            self.catch_up(self.awaited)

    def catch_up(self, count):
        for source, target in self.copies[self.done : count]:
            target.copy_(source)
        self.done = max(self.done, count)


class Event:
    def __init__(self, cuda, count):
        self.cuda, self.count = cuda, count

    def synchronize(self):
        self.cuda.catch_up(self.count)


def simulated(*arguments, lazy=False, **options):
    loader, cuda = d2l.DataLoader(*arguments, device="cpu", **options), Simulated(lazy)
    loader._backend.is_remote, loader._backend.staging = True, Staging(cuda)
    return loader, cuda


@given(st.lists(st.integers(1, 9), min_size=1, max_size=8), st.integers(0, 3))
def test_no_buffer_is_refilled_before_its_copy_however_far_the_host_runs_ahead(sizes, abandoned):
    dataset = [(np.full(3, i, np.float32), {"label": i, "name": "x"}) for i in range(20)]
    groups = [list(range(k, k + size)) for k, size in enumerate(sizes)]
    loader, cuda = simulated(dataset, batch_sampler=groups, lazy=True)
    kept = [next(iter(loader)) for _ in range(abandoned)] + list(loader)
    cuda.catch_up(cuda.awaited)
    expected = list(d2l.DataLoader(dataset, batch_sampler=groups))
    assert_identical(kept, expected[:1] * abandoned + expected)
    assert [id(t) for t in fields_of(kept) if torch.is_tensor(t)] == list(map(id, cuda.recorded))


def test_the_copy_is_one_batch_ahead_and_buffers_are_reused():
    loader, cuda = simulated(np.arange(20), 2)
    for _ in range(2):
        before = len(cuda.copies)
        progress = [(len(cuda.copies) - before, cuda.awaited - before) for _ in loader]
        assert progress == [(min(k + 2, 10), k + 1) for k in range(10)]
    assert cuda.allocations == 2


def test_the_batch_that_is_ahead_is_not_counted_and_its_error_waits_its_turn():
    loader, _ = simulated(d2l.ArrayDataset([2, 1, 0]).transform(lambda x: 2 // int(x)))
    batches = iter(loader)
    assert values([next(batches), next(batches)]) == [[1], [2]]
    assert loader.state_dict()["position"] == 2
    with pytest.raises(ZeroDivisionError, match="sample 2"):
        next(batches)


PIPELINES = {
    "to tensor": lambda d: d.transform_first(ToTensor()),
    "nested": lambda d: d.transform_first(Compose([Resize(4), Compose([ToTensor(), NORMALIZE])])),
    "chained": lambda d: d.transform_first(ToTensor()).transform_first(NORMALIZE).subset([3, 1]),
    "foreign step first": lambda d: d.transform_first(Compose([np.fliplr, ToTensor()])),
    "no labels": lambda d: d2l.ArrayDataset(IMAGES[..., 0]).transform(ToTensor()),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_images_cross_as_bytes_and_become_the_same_floats(name):
    dataset = PIPELINES[name](d2l.ArrayDataset(IMAGES, range(10)))
    loader, cuda = simulated(dataset, 4)
    assert_identical(list(loader), list(d2l.DataLoader(dataset, 4)))
    assert cuda.copies[0][0].dtype == torch.uint8
    assert loader.dataset is dataset


def test_nothing_is_put_off_past_a_foreign_step_and_mistakes_are_still_caught():
    dataset = d2l.ArrayDataset(IMAGES).transform(Compose([ToTensor(), np.sqrt]))
    assert_identical(list(simulated(dataset, 4)[0]), list(d2l.DataLoader(dataset, 4)))
    grey = d2l.ArrayDataset(IMAGES[..., :1]).transform(Compose([ToTensor(), NORMALIZE]))
    with pytest.raises(ValueError, match="3 means, but the image has 1 channel"):
        list(simulated(grey, 4)[0])


def test_another_kind_of_device_converts_there_too():
    dataset = PIPELINES["nested"](d2l.ArrayDataset(IMAGES, range(10)))
    images, _ = next(iter(d2l.DataLoader(dataset, 4, device="meta")))
    assert (images.is_meta, images.dtype, images.shape) == (True, torch.float32, (4, 3, 4, 5))


@on_cuda
@pytest.mark.parametrize("name", PIPELINES)
@pytest.mark.parametrize("workers", [0, 2])
def test_cuda_batches_equal_the_cpus(name, workers):
    dataset = PIPELINES[name](d2l.ArrayDataset(IMAGES, range(10)))
    batches = list(d2l.DataLoader(dataset, 4, num_workers=workers, device="cuda"))
    assert all(field.is_cuda for field in fields_of(batches))
    expected = list(d2l.DataLoader(dataset, 4))
    torch.testing.assert_close(map_fields(torch.Tensor.cpu, batches), expected)


@on_cuda
@pytest.mark.parametrize("slow", ["model", "copies"])
def test_cuda_batches_are_right_whichever_stream_lags(slow):
    rows = np.repeat(np.arange(64, dtype=np.float32)[:, None], 2**20, axis=1)
    loader, ranges = d2l.DataLoader(rows, device="cuda"), []
    with torch.cuda.stream(torch.cuda.Stream()):
        for batch in loader:
            lagging = loader._backend.staging.cuda.side if slow == "copies" else None
            with torch.cuda.stream(lagging):
                torch.cuda._sleep(20_000_000)
            ranges.append(torch.stack([batch.min(), batch.max()]))
    torch.cuda.synchronize()
    assert values(ranges) == [[k, k] for k in range(64)]


@on_cuda
def test_pin_memory_reaches_nested_batches_which_are_the_callers_to_keep():
    dataset = [(index, {"row": np.full(2, index)}) for index in range(6)]
    batches = list(d2l.DataLoader(dataset, 2, pin_memory=True))
    assert all(field.is_pinned() for field in fields_of(batches))
    assert_identical(batches, list(d2l.DataLoader(dataset, 2)))
