"""torch's own loader is the oracle."""

from collections import OrderedDict, namedtuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import assert_identical, values

torch = pytest.importorskip("torch")
d2l = pytest.importorskip("d2lloader.torch")
Theirs = torch.utils.data.DataLoader

Point = namedtuple("Point", "x y")

# Each recipe turns an index into a sample.
leaves = st.sampled_from(
    [
        int,
        str,
        lambda i: i / 2,
        lambda i: i % 2 == 0,
        lambda i: b"%d" % i,
        np.float32,
        np.uint8,
        lambda i: np.full((2, 3), i, np.float32),
        lambda i: np.array(i),
        lambda i: torch.full((2,), i, dtype=torch.bfloat16),
        lambda i: torch.tensor(i),
    ]
)


def nest(recipes):
    containers = [
        tuple,
        list,
        lambda fields: Point(fields[0], fields[-1]),
        lambda fields: {f"key{k}": field for k, field in enumerate(fields)},
        lambda fields: OrderedDict(enumerate(fields)),
    ]
    return st.builds(
        lambda container, parts: lambda i: container([part(i) for part in parts]),
        st.sampled_from(containers),
        st.lists(recipes, min_size=1, max_size=3),
    )


recipes = st.recursive(leaves, nest, max_leaves=6)


@given(recipes, st.integers(5, 20), st.integers(1, 5), st.booleans(), st.integers(0, 2))
def test_batches_of_any_structure_equal_torchs(recipe, n, size, drop_last, workers):
    dataset = [recipe(i) for i in range(n)]
    ours = d2l.DataLoader(dataset, size, drop_last=drop_last, num_workers=workers)
    theirs = Theirs(dataset, size, drop_last=drop_last)
    assert len(ours) == len(theirs)
    assert_identical(list(ours), list(theirs))


@given(
    st.lists(st.lists(st.integers(0, 9), min_size=1, max_size=5), min_size=1, max_size=5),
    st.sampled_from([np.asarray, torch.as_tensor]),
    st.sampled_from(["uint8", "int32", "int64", "float32", "float64", "bool"]),
)
def test_a_gather_equals_torchs_stacking_and_our_datasets_work_in_its_loader(groups, kind, dtype):
    arrays = np.arange(30).reshape(10, 3).astype(dtype), np.arange(10).astype(dtype)
    dataset = d2l.ArrayDataset(*map(kind, arrays))
    reference = torch.utils.data.TensorDataset(*map(torch.as_tensor, arrays))
    expected = list(Theirs(reference, batch_sampler=groups))
    assert_identical(list(d2l.DataLoader(dataset, batch_sampler=groups)), expected)
    assert_identical(list(Theirs(dataset, batch_sampler=groups)), expected)
    assert_identical(list(d2l.DataLoader(reference, batch_sampler=groups)), expected)


@pytest.mark.slow
def test_our_datasets_and_samplers_work_in_torchs_worker_processes():
    dataset = d2l.FashionMNIST(train=False, sample=True).take(50)
    dataset = dataset.transform_first(d2l.transforms.ToTensor())
    sampler = d2l.BatchSampler(d2l.RandomSampler(dataset, seed=5), 8, "rollover")
    theirs = Theirs(dataset, batch_sampler=sampler, num_workers=1, multiprocessing_context="spawn")
    ours = d2l.DataLoader(dataset, 8, shuffle=True, last_batch="rollover", seed=5)
    for _ in range(2):
        assert_identical(list(ours), list(theirs))


def test_torchs_samplers_and_splits_work_in_ours():
    def epochs(loader):
        generator = torch.Generator().manual_seed(0)
        part, _ = torch.utils.data.random_split(d2l.ArrayDataset(range(20)), [15, 5], generator)
        batches = loader(part, 4, sampler=torch.utils.data.RandomSampler(part, generator=generator))
        return [values(batches), values(batches)]

    assert epochs(d2l.DataLoader) == epochs(Theirs)


def test_what_a_collate_fn_returns_is_delivered_as_it_is():
    def collate(samples):
        return np.array(samples), (torch.tensor(samples), None)

    ours, theirs = (loader(range(5), 2, collate_fn=collate) for loader in (d2l.DataLoader, Theirs))
    assert_identical(list(ours), list(theirs))


def test_manual_seed_fixes_a_loader_that_has_none():
    def order(seed):
        torch.manual_seed(seed)
        return values(d2l.DataLoader(range(50), 50, shuffle=True))

    assert order(0) == order(0) != order(1)


def test_device_reaches_nested_batches():
    samples = [(np.zeros(2), {"box": Point(1, torch.ones(1)), "name": "a"})]
    [[first, rest]] = d2l.DataLoader(samples, device="meta")
    assert {tensor.device.type for tensor in (first, *rest["box"])} == {"meta"}
    assert rest["name"] == ["a"]


@pytest.mark.parametrize("device", ["cuda:99", "gpu"])
def test_a_device_that_is_absent_is_refused_when_the_loader_is_made(device):
    with pytest.raises(ValueError, match=f'no device "{device}".*try_gpu'):
        d2l.DataLoader(range(4), device=device)


def test_drop_last_and_another_policy_contradict():
    with pytest.raises(ValueError, match="contradicts"):
        d2l.DataLoader(range(4), drop_last=True, last_batch="rollover")
