import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import d2lloader
from d2lloader import ArrayDataset, ConcatDataset, DataLoader, MixedBatchSampler, labels_of
from tests.support import values

class_sizes = st.lists(st.integers(5, 40), min_size=2, max_size=6)


def labelled(sizes):
    labels = np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))
    return ArrayDataset(range(len(labels)), labels)


@given(class_sizes, st.integers(0, 9))
def test_splits_share_nothing_lose_nothing_and_stratify(sizes, seed):
    dataset, shares = labelled(sizes), [0.7, 0.2, 0.1]
    for split in d2lloader.random_split, d2lloader.stratified_split:
        parts = split(dataset, shares, seed=seed)
        assert sorted(x for part in parts for x, _ in part) == list(range(len(dataset)))
        assert all(abs(len(part) - share * len(dataset)) < 1 for part, share in zip(parts, shares))
    for part in parts:
        counts = np.bincount(labels_of(part), minlength=len(sizes))
        assert np.abs(counts - np.multiply(sizes, len(part) / len(dataset))).max() < 2


@given(class_sizes, st.integers(2, 5))
def test_each_sample_is_validated_on_once_and_folds_are_even(sizes, k):
    dataset = labelled(sizes)
    folds = d2lloader.stratified_kfold(dataset.transform_first(abs), k)
    assert sorted(i for _, val in folds for i in val.indices) == list(range(len(dataset)))
    assert all(sorted([*a.indices, *b.indices]) == list(range(len(dataset))) for a, b in folds)
    assert np.ptp([np.bincount(labels_of(val)) for _, val in folds], axis=0).max() <= 1


def test_a_released_split_keeps_its_samples():
    assert d2lloader.random_split(range(10), [7, 3])[1].indices.tolist() == [4, 6, 8]


def test_weights_set_the_chances():
    sampler = d2lloader.WeightedRandomSampler([1, 0, 3], 8000, seed=0)
    np.testing.assert_allclose(np.bincount(list(sampler)) / 8000, [0.25, 0, 0.75], atol=0.02)
    assert sorted(d2lloader.WeightedRandomSampler([1, 0, 3], 2, replacement=False)) == [0, 2]


@given(class_sizes, st.integers(1, 2), st.integers(1, 7))
def test_a_balanced_batch_has_p_classes_and_k_different_samples_of_each(sizes, p, k):
    dataset = labelled(sizes)
    sampler = d2lloader.ClassBalancedSampler(labels_of(dataset), p, k)
    for numbers, labels in DataLoader(dataset, batch_sampler=sampler, seed=0):
        classes, counts = np.unique(labels, return_counts=True)
        assert counts.tolist() == [k] * p
        assert len(set(numbers)) == sum(min(k, sizes[label]) for label in classes)


@given(st.lists(st.floats(0.01, 1), min_size=1, max_size=5), st.integers(1, 33))
def test_mixed_batches_always_have_the_batch_size_and_keep_the_ratios(ratios, size):
    mixed = ConcatDataset([[part] * (3 + part) for part in range(len(ratios))])
    sampler = MixedBatchSampler(mixed, ratios, size, num_batches=200, seed=0)
    counts = np.array([np.bincount([mixed[i] for i in b], minlength=len(ratios)) for b in sampler])
    wanted = np.array(ratios) / sum(ratios) * size
    assert (counts.sum(axis=1) == size).all() and np.abs(counts - wanted).max() < 1
    np.testing.assert_allclose(counts.mean(axis=0), wanted, atol=0.03)


def test_a_mixed_epoch_ends_with_the_first_part_to_run_out_and_repeats_nothing():
    batches = list(MixedBatchSampler([70, 100, 3], [0.7, 0.2, 0.1], 10))
    assert [np.digitize(b, [70, 170]).tolist() for b in batches] == [[0] * 7 + [1, 1, 2]] * 3
    assert len(np.unique(batches)) == 30


def test_buckets_give_every_sample_once_with_far_less_padding_and_resume():
    lengths = np.random.default_rng(0).integers(1, 100, size=1003)

    def make():
        return DataLoader(range(1003), batch_sampler=d2lloader.LengthBucketSampler(lengths, 10))

    loader, resumed = make(), make()
    first = values(loader)
    assert sorted(np.concatenate(first)) == list(range(1003)) and len(first) == len(loader) == 101
    assert sum(len(b) * lengths[b].max() for b in first) < 1.05 * lengths.sum()
    resumed.load_state_dict(loader.state_dict())
    assert values(resumed) == values(loader) != first


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: d2lloader.random_split(range(10), [0.5, 0.4]), "add up to 1"),
        (lambda: d2lloader.random_split(range(10), [0.99, 0.01]), "empty"),
        (lambda: d2lloader.stratified_split(range(4), [2, 2]), "cannot tell the labels"),
        (lambda: d2lloader.stratified_kfold(range(2), 2, labels=[0.5, 1]), "not classes"),
        (lambda: d2lloader.WeightedRandomSampler([1, -1]), "0 or more"),
        (lambda: d2lloader.ClassBalancedSampler([0, 1], 3, 1), "only 2 classes"),
        (lambda: MixedBatchSampler([5, 5], [1], 2), "one ratio for each"),
        (
            lambda: DataLoader(range(99), sampler=d2lloader.WeightedRandomSampler([1, 9])),
            "2 weights",
        ),
        (
            lambda: DataLoader(range(9), sampler=MixedBatchSampler([5, 4], [1, 1], 2)),
            "batch_sampler=",
        ),
    ],
)
def test_a_mistake_says_what_to_do(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


@pytest.mark.parametrize("shards", [{}, {"rank": 0, "world_size": 2}])
@pytest.mark.parametrize(
    "sampler",
    [
        d2lloader.ClassBalancedSampler([0, 0, 1, 1], 2, 1),
        d2lloader.LengthBucketSampler([3, 1, 4, 1], 2),
        MixedBatchSampler([2, 2], [1, 1], 2),
    ],
)
def test_a_sampler_made_for_another_dataset_is_refused(sampler, shards):
    with pytest.raises(ValueError, match="made for 4 samples, but the dataset has 5"):
        DataLoader(range(5), batch_sampler=sampler, **shards)
