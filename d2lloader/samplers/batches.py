"""Cut an epoch's order into batches, and decide what becomes of the last one (lesson 1)."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np

from d2lloader.arguments import warn, whole_number
from d2lloader.arrays import is_array, to_numpy
from d2lloader.fast_paths import shortcut_owner
from d2lloader.samplers.basic import EpochCounter, is_replayable, order_of
from d2lloader.samplers.foreign import (
    NO_INDICES,
    Indices,
    as_keys,
    claimed_length,
    list_epoch,
    refuse_data,
)

POLICIES = ("keep", "discard", "rollover")


@dataclass(frozen=True)
class Plan:
    """One epoch's batches: batch `k` is `order[bounds[k]:bounds[k + 1]]`."""

    order: Indices
    bounds: Indices

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def batch(self, position: int) -> Indices:
        return self.order[self.bounds[position] : self.bounds[position + 1]]

    @cached_property
    def checksum(self) -> int:
        """Lets a resumed run prove that it has planned the epoch that was interrupted."""
        whole = self.order.dtype != object
        keys = self.order.astype("<i8").tobytes() if whole else repr(self.order.tolist()).encode()
        return zlib.crc32(self.bounds.astype("<i8").tobytes(), zlib.crc32(keys))


class Plans(EpochCounter):
    """A batch sampler that can plan any epoch on request."""

    def __iter__(self) -> Iterator[list[int]]:
        plan = self._plan(*self._start_epoch())
        for position in range(len(plan)):
            yield plan.batch(position).tolist()

    def __len__(self) -> int:
        """The number of batches in the next epoch."""
        return self._count(self._epoch)

    def _count(self, epoch: int) -> int:
        raise NotImplementedError

    def _plan(self, seed: int, epoch: int) -> Plan:
        raise NotImplementedError


class BatchSampler(Plans):
    """Group a sampler's indices into batches.

    `last_batch` says what happens to the samples that do not fill a batch: "keep" yields them as
    a short batch, "discard" drops them, and "rollover" puts them at the start of the next epoch.

    >>> batches = BatchSampler(range(5), 2, "rollover")
    >>> list(batches), list(batches)
    ([[0, 1], [2, 3]], [[4, 0], [1, 2], [3, 4]])
    """

    def __init__(self, sampler: Iterable[Any], batch_size: int, last_batch: str = "keep") -> None:
        super().__init__()
        if not isinstance(sampler, Iterable) and not hasattr(sampler, "__getitem__"):
            raise TypeError(f"the sampler is {sampler!r}. Pass indices, or a sampler of them.")
        self.sampler: Any = sampler
        self.batch_size = whole_number("batch_size", batch_size, minimum=1)
        self.last_batch = checked_policy(last_batch)
        # A foreign sampler cannot be asked for a past epoch, so what it carries is remembered.
        self._carries: dict[int, Indices] = {}
        known = claimed_length(sampler) is not None
        if known and last_batch != "keep" and 0 < self._samples() < batch_size:
            warn(
                f'last_batch="{last_batch}" leaves no batches in the first epoch: there are only '
                f"{self._samples()} samples and batch_size is {batch_size}. Use a smaller batch "
                'size, or last_batch="keep".'
            )

    def _samples(self) -> int:
        return len(self.sampler)

    def _order(self, seed: int, epoch: int) -> Indices:
        return order_of(self.sampler, seed, epoch)

    def _count(self, epoch: int) -> int:
        total = self._number_carried(epoch) + self._samples()
        return count_batches(total, self.batch_size, self.last_batch)

    def _plan(self, seed: int, epoch: int) -> Plan:
        order = self._order(seed, epoch)
        if self.last_batch == "rollover":
            carried = self._carried(seed, epoch)
            order = np.concatenate([carried, order])
            leftover = order[len(order) - len(order) % self.batch_size :].copy()
            if not is_replayable(self.sampler):
                self._carries = {epoch: carried, epoch + 1: leftover}
        count = count_batches(len(order), self.batch_size, self.last_batch)
        bounds = np.arange(count + 1, dtype=np.int64) * self.batch_size
        bounds[-1] = min(bounds[-1], len(order))
        return Plan(order, bounds)

    def _number_carried(self, epoch: int) -> int:
        if self.last_batch == "rollover" and is_replayable(self.sampler):
            return epoch * self._samples() % self.batch_size
        return len(self._carries.get(epoch, NO_INDICES))

    def _carried(self, seed: int, epoch: int) -> Indices:
        """Rollover cuts all epochs' orders, laid end to end: the carry is the tail of the last."""
        if not is_replayable(self.sampler):
            return self._carries.get(epoch, NO_INDICES)
        wanted, tail = self._number_carried(epoch), NO_INDICES
        while len(tail) < wanted:  # more than once only if a batch is larger than the dataset
            epoch -= 1
            tail = np.concatenate([self._order(seed, epoch)[-wanted:], tail])
        return tail[len(tail) - wanted :]


def checked_policy(last_batch: str) -> str:
    if last_batch not in POLICIES:
        raise ValueError(f'last_batch is {last_batch!r}. Pass "keep", "discard" or "rollover".')
    return last_batch


def count_batches(samples: int, batch_size: int, last_batch: str) -> int:
    """How many batches `samples` samples make.

    >>> count_batches(600, 7, "keep"), count_batches(600, 7, "discard")
    (86, 85)
    """
    return -(-samples // batch_size) if last_batch == "keep" else samples // batch_size


def plans_itself(batch_sampler: Any) -> bool:
    owner = shortcut_owner(batch_sampler, "_plan", "__iter__")
    return owner is not None and issubclass(owner, Plans)


def count_of(batch_sampler: Any, epoch: int) -> int:
    """The number of batches that any batch sampler gives in an epoch."""
    return batch_sampler._count(epoch) if plans_itself(batch_sampler) else len(batch_sampler)


def plan_of(batch_sampler: Any, seed: int, epoch: int) -> Plan:
    """One epoch's plan from any batch sampler. A foreign one may give batches of any size."""
    if plans_itself(batch_sampler):
        return batch_sampler._plan(seed, epoch)
    # Copy each group as it comes, because a sampler may clear and refill one list.
    groups = map(_group, batch_sampler)
    first = list(islice(groups, 1))
    claimed = claimed_length(batch_sampler) or 0
    batches = list_epoch(chain(first, groups), claimed, per_item=len(first[0]) if first else 1)
    bounds = np.cumsum([0, *map(len, batches)], dtype=np.int64)
    return Plan(as_keys(list(chain.from_iterable(batches))), bounds)


def _group(batch: Any) -> list[Any]:
    batch = to_numpy(batch).tolist() if is_array(batch) else batch
    keys = list(batch) if isinstance(batch, Iterable) else []
    if not keys:
        raise ValueError(
            f"the batch sampler gave {batch!r}. Each batch must be a list of one or more "
            "indices; pass single indices as sampler=."
        )
    refuse_data(keys[0])
    return keys
