import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from d2lloader import (
    BatchSampler,
    DataLoader,
    RandomSampler,
    SequentialSampler,
    SubsetRandomSampler,
)
from tests.support import values


@given(st.integers(1, 200), st.integers(0, 2**64))
def test_a_random_sampler_visits_every_sample_once(n, seed):
    assert sorted(RandomSampler(n, seed=seed)) == list(SequentialSampler(range(n))) == [*range(n)]


def test_no_two_seeds_and_epochs_share_an_order():
    samplers = [RandomSampler(50, seed=seed) for seed in range(5)]
    assert len({tuple(sampler) for sampler in samplers for _ in range(5)}) == 25


def test_set_epoch_replays_an_epoch():
    sampler = SubsetRandomSampler(range(100, 150), seed=1)
    epochs = [list(sampler) for _ in range(3)]
    sampler.set_epoch(1)
    assert [list(sampler), list(sampler)] == epochs[1:]
    assert sorted(epochs[0]) == list(range(100, 150)) != epochs[0]


def test_the_loaders_seed_fixes_a_sampler_that_has_none():
    sampler = RandomSampler(30)
    first, again, other = (
        values(DataLoader(range(30), 30, sampler=sampler, seed=seed)) for seed in (1, 1, 2)
    )
    assert first == again != other


def test_a_samplers_own_seed_wins_over_the_loaders():
    loader = DataLoader(range(30), 30, sampler=RandomSampler(30, seed=4), seed=9)
    assert values(loader) == [list(RandomSampler(30, seed=4))]


def test_set_epoch_on_our_sampler_reaches_the_loader():
    loader = DataLoader(range(30), 10, shuffle=True)
    epochs = [values(loader) for _ in range(3)]
    loader.sampler.set_epoch(1)
    assert [values(loader), values(loader)] == epochs[1:]
    loader.sampler.set_epoch(2)
    loader.set_epoch(0)
    assert values(loader) == epochs[0]


def test_a_subclass_that_overrides_iter_is_not_bypassed():
    class Backwards(SequentialSampler):
        def __iter__(self):
            return iter([2, 1, 0])

    class OnlyFirst(BatchSampler):
        def __iter__(self):
            yield next(super().__iter__())

    assert values(DataLoader(range(3), 3, sampler=Backwards(3))) == [[2, 1, 0]]
    assert values(DataLoader(range(6), batch_sampler=OnlyFirst(range(6), 2))) == [[0, 1]]


@pytest.mark.parametrize(
    ("indices", "message"),
    [([True, False], "flatnonzero"), ([0.5], "whole numbers"), ([[0, 1]], "flat"), ([], "no sam")],
)
def test_things_that_are_not_indices_are_refused(indices, message):
    with pytest.raises((TypeError, ValueError), match=message):
        SubsetRandomSampler(indices)


@pytest.mark.parametrize("sampler", [[np.zeros(3)], [(np.zeros(3), 1)], [0.5, 1.5]])
def test_a_sampler_that_yields_data_is_told_so(sampler):
    with pytest.raises(TypeError, match="not an index"):
        list(DataLoader(range(3), sampler=sampler))


@pytest.mark.parametrize(
    "options", [{"sampler": itertools.cycle([0])}, {"batch_sampler": itertools.cycle([[0, 1]])}]
)
def test_an_endless_sampler_is_an_error_and_not_a_hang(options, monkeypatch):
    monkeypatch.setattr("d2lloader.samplers.foreign.MAX_LISTED", 1000)
    with pytest.raises(ValueError, match="seems endless"):
        iter(DataLoader(range(3), **options))


def test_a_generator_as_sampler_warns_on_its_empty_second_epoch():
    loader = DataLoader(range(3), sampler=(index for index in range(3)))
    assert values(loader) == [[0], [1], [2]]
    with pytest.warns(UserWarning, match="generator is empty after one pass"):
        assert values(loader) == []


def test_a_dataset_may_be_keyed_on_strings():
    assert values(DataLoader({"a": 1, "b": 2}, 2, sampler=["b", "a"])) == [[2, 1]]
