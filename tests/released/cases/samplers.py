"""The order of every sampler: alone and in a loader, with its own seed and without."""

from functools import partial

import numpy as np

import d2lloader
from tests.released.case import NAMESPACES, Cases, epochs, plain
from tests.released.inputs import LABELS, colour_images, masks

cases = Cases("samplers")

SIZE = len(LABELS)
WEIGHTS = [index % 4 for index in range(SIZE)]
LENGTHS = [5 * index % 9 for index in range(SIZE)]  # with ties, which a sort must not reorder


def batches_of(policy, **seed):
    return d2lloader.BatchSampler(d2lloader.RandomSampler(SIZE, **seed), 5, policy)


def dealt(**options):
    """The last of three ranks, which is the one that padding changes."""
    return partial(d2lloader.DistributedSampler, SIZE, 3, 2, **options)


def dealt_in_batches(**options):
    return partial(d2lloader.DistributedBatchSampler, SIZE, 3, 3, 2, **options)


# Each makes a sampler, and takes `seed=`.
OF_INDICES = {
    "random": partial(d2lloader.RandomSampler, SIZE),
    "subset": partial(d2lloader.SubsetRandomSampler, [20, 3, 5, 7, 11, 13, 2]),
    "weighted": partial(d2lloader.WeightedRandomSampler, WEIGHTS),
    "weighted_without_replacement": partial(d2lloader.WeightedRandomSampler, WEIGHTS, 12, False),
    "distributed": dealt(),
    "distributed_unpadded": dealt(pad=False),
    "distributed_dropping": dealt(drop_last=True),
    "distributed_consecutive": dealt(consecutive=True),
}
OF_BATCHES = {
    "batches_keep": partial(batches_of, "keep"),
    "batches_discard": partial(batches_of, "discard"),
    "batches_rollover": partial(batches_of, "rollover"),
    "class_balanced": partial(d2lloader.ClassBalancedSampler, LABELS, 2, 2),
    "class_balanced_with_too_few": partial(
        d2lloader.ClassBalancedSampler, LABELS, 2, 5, num_batches=3
    ),
    "mixed": partial(d2lloader.MixedBatchSampler, [8, 15], [0.3, 0.7], 4),
    "mixed_for_longer": partial(
        d2lloader.MixedBatchSampler, [3, 8, 12], [2, 1, 3], 4, num_batches=6
    ),
    "length_buckets": partial(d2lloader.LengthBucketSampler, LENGTHS, 4, bucket_batches=2),
    "one_length_bucket": partial(d2lloader.LengthBucketSampler, LENGTHS, 4),
    "distributed_batches": dealt_in_batches(shuffle=True),
    "distributed_batches_dropping": dealt_in_batches(shuffle=True, drop_last=True),
}
# These draw nothing.
FIXED = {
    "sequential": partial(d2lloader.SequentialSampler, 7),
    "distributed_in_order": dealt(shuffle=False),
    "distributed_batches_in_order": dealt_in_batches(),
}
SAMPLERS = {**OF_INDICES, **OF_BATCHES, **FIXED}


def alone(make, **seed):
    np.random.seed(1)
    sampler = make(**seed)
    first = epochs(sampler, 2)
    sampler.set_epoch(7)
    return first + epochs(sampler, 1)


def in_a_loader(make, d2l, **seed):
    sampler = make(**seed)
    gives_batches = isinstance(next(iter(make(**seed))), list)
    if gives_batches:
        loader = d2l.DataLoader(np.arange(SIZE), batch_sampler=sampler, seed=2)
    else:
        loader = d2l.DataLoader(np.arange(SIZE), SIZE, sampler=sampler, seed=2)
    first = epochs(loader, 2)
    sampler.set_epoch(7)
    orders = first + epochs(loader, 1)
    return orders if gives_batches else [only_batch for [only_batch] in orders]


for name, make in {**OF_INDICES, **OF_BATCHES}.items():
    cases.add(f"{name}_alone", partial(alone, make))
    cases.add_in(NAMESPACES, f"{name}_in_a_loader", partial(in_a_loader, make))
    # A sampler's own seed wins over the loader's, so these have one result.
    cases.add(f"{name}_with_a_seed", partial(alone, make, seed=5), way="alone")
    cases.add_in(NAMESPACES, f"{name}_with_a_seed", partial(in_a_loader, make, seed=5))

for name, make in FIXED.items():
    cases.add(name, partial(alone, make), way="alone")
    cases.add_in(NAMESPACES, name, partial(in_a_loader, make))


def class_uniform():
    images_and_masks = d2lloader.ArrayDataset(colour_images(18), masks(18))
    return d2lloader.ClassUniform(images_and_masks, 4, tile=10)


@cases.only_in("numpy")
def class_uniform_alone(d2l):
    """Each index, with the pixel to crop around if its entry has one."""
    dataset = class_uniform()
    orders = alone(lambda: dataset.sampler)
    return [[plain([index, *dataset[index][2:]]) for index in order] for order in orders]


@cases.everywhere
def class_uniform_in_a_loader(d2l):
    dataset = class_uniform()
    return epochs(d2l.DataLoader(np.arange(len(dataset)), 6, sampler=dataset.sampler, seed=2))
