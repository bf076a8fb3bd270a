"""Samplers say in which order an epoch visits the samples. Lesson 4 builds them by hand."""

from collections.abc import Iterable, Iterator, Sized
from typing import Any

import numpy as np

from d2lloader.arguments import whole_number
from d2lloader.arrays import is_array
from d2lloader.fast_paths import shortcut_owner
from d2lloader.randomness import ORDER, checked_seed, draw_seed, stream
from d2lloader.samplers.foreign import (
    Indices,
    as_indices,
    as_keys,
    claimed_length,
    list_epoch,
    refuse_data,
)


class EpochCounter:
    """Counts epochs for a sampler that is iterated by itself, or inside a framework's loader.

    Our own loader keeps its own count and its own seed, and passes both to the sampler.
    """

    def __init__(self) -> None:
        self._epoch = 0
        self._drawn_seed: int | None = None
        self._requested: int | None = None  # for our loader to pick up

    def set_epoch(self, epoch: int) -> None:
        """Make the next pass epoch number `epoch`."""
        self._epoch = self._requested = whole_number("epoch", epoch, minimum=0)

    def _start_epoch(self) -> tuple[int, int]:
        if self._drawn_seed is None:
            self._drawn_seed = draw_seed()
        self._epoch += 1
        return self._drawn_seed, self._epoch - 1


class Sampler(EpochCounter):
    """An order of samples that depends on a seed and an epoch number, and on nothing else."""

    def __init__(self, length: int, seed: int | None = None) -> None:
        super().__init__()
        self._length = length
        self.seed = checked_seed(seed)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[int]:
        yield from self._order(*self._start_epoch()).tolist()

    def _order(self, seed: int, epoch: int) -> Indices:
        """The epoch's indices. The sampler's own seed, if it has one, wins over the loader's."""
        return self._arrange(stream(seed if self.seed is None else self.seed, ORDER, epoch))

    def _arrange(self, rng: np.random.Generator) -> Indices:
        raise NotImplementedError


class SequentialSampler(Sampler):
    """Visit every sample in its stored order. Takes a dataset, or its length.

    >>> list(SequentialSampler(4))
    [0, 1, 2, 3]
    """

    def __init__(self, data_source: Sized | int) -> None:
        super().__init__(length_of(data_source))

    def _arrange(self, rng: np.random.Generator) -> Indices:
        return np.arange(len(self), dtype=np.int64)


class RandomSampler(Sampler):
    """Visit every sample once, in a new order each epoch. Takes a dataset, or its length.

    >>> sampler = RandomSampler(5, seed=0)
    >>> list(sampler), list(sampler)
    ([1, 0, 2, 3, 4], [1, 2, 0, 3, 4])
    """

    def __init__(self, data_source: Sized | int, *, seed: int | None = None) -> None:
        super().__init__(length_of(data_source), seed)

    def _arrange(self, rng: np.random.Generator) -> Indices:
        return rng.permutation(len(self)).astype(np.int64, copy=False)


class SubsetRandomSampler(Sampler):
    """Visit only the given samples, in a new order each epoch.

    To visit them in a fixed order, pass the list itself as the sampler.

    >>> sorted(SubsetRandomSampler([7, 3, 5]))
    [3, 5, 7]
    """

    def __init__(self, indices: Iterable[int], *, seed: int | None = None) -> None:
        self.indices = as_indices(indices)
        super().__init__(length_of(self.indices), seed)

    def _arrange(self, rng: np.random.Generator) -> Indices:
        return rng.permutation(self.indices)


def length_of(data_source: Sized | int) -> int:
    if not isinstance(data_source, Sized):
        return whole_number("the number of samples", data_source, minimum=1)
    if len(data_source) == 0:
        raise ValueError("there are no samples. Check the path, filter or split that chose them.")
    return len(data_source)


def is_replayable(sampler: Any) -> bool:
    """Whether any epoch's order can be worked out again from the seed."""
    return isinstance(sampler, Sampler) and bool(shortcut_owner(sampler, "_order", "__iter__"))


def order_of(sampler: Any, seed: int, epoch: int) -> Indices:
    """One epoch's order from any sampler. A foreign one is listed, which advances it."""
    if is_replayable(sampler):
        return sampler._order(seed, epoch)
    if is_array(sampler) or type(sampler) is range:
        return as_indices(sampler)
    keys = list_epoch(sampler, claimed_length(sampler) or 0)
    if keys:
        refuse_data(keys[0])
    return as_keys(keys)
