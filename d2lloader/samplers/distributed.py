"""Give each rank its own part of one shared order (lesson 15)."""

from collections.abc import Iterable, Sized
from typing import Any

import numpy as np

from d2lloader.arguments import warn, whole_number
from d2lloader.samplers.basic import Sampler, length_of
from d2lloader.samplers.batches import BatchSampler, Plan, Plans, count_of, plan_of
from d2lloader.samplers.foreign import Indices
from d2lloader.samplers.ranks import Share, find_share, warn_if_seeds_differ


class DistributedSampler(Sampler):
    """One rank's samples. Every rank must pass the same `seed`.

    By default a few samples are repeated so that the ranks get equally many. `pad=False` gives
    every sample exactly once, which evaluation needs, and `drop_last=True` drops the remainder.
    `consecutive=True` gives each rank one block of the order, where the default deals it in turn.

    >>> [list(DistributedSampler(10, 3, rank, shuffle=False, pad=False)) for rank in range(3)]
    [[0, 3, 6, 9], [1, 4, 7], [2, 5, 8]]
    """

    def __init__(
        self,
        dataset: Sized | int,
        num_replicas: int | None = None,
        rank: int | None = None,
        shuffle: bool = True,
        seed: int = 0,
        drop_last: bool = False,
        *,
        pad: bool = True,
        consecutive: bool = False,
    ) -> None:
        self.share = find_share(rank, num_replicas, even=pad or drop_last)
        self.rank, self.num_replicas = self.share.rank, self.share.world_size
        self.shuffle, self.consecutive, self._total = shuffle, consecutive, length_of(dataset)
        self._used = self._total - (self._total % self.num_replicas if drop_last else 0)
        if not self._used:
            warn("drop_last leaves no samples, as there are more ranks than samples. Leave it out.")
        super().__init__(self.share.count(self._used), whole_number("seed", seed, minimum=0))
        if shuffle:
            warn_if_seeds_differ(self.share, seed, self._total)

    def _arrange(self, rng: np.random.Generator) -> Indices:
        order = rng.permutation(self._total) if self.shuffle else np.arange(self._total)
        order = order[: self._used].astype(np.int64, copy=False)
        if self.consecutive:
            return np.array_split(self.share.padded(order), self.num_replicas)[self.rank]
        return self.share.of(order)


class DistributedBatchSampler(BatchSampler):
    """One rank's batches, dealt whole and in turn, as Paddle deals them.

    What is left is padded and cut into one short batch for each rank, unless `drop_last` is set.

    >>> list(DistributedBatchSampler(10, 3, num_replicas=3, rank=1))
    [[3, 4, 5], [0]]
    """

    def __init__(
        self,
        dataset: Sized | int,
        batch_size: int,
        num_replicas: int | None = None,
        rank: int | None = None,
        shuffle: bool = False,
        drop_last: bool = False,
        *,
        seed: int = 0,
    ) -> None:
        self.share = find_share(rank, num_replicas, even=True)
        self.rank, self.num_replicas = self.share.rank, self.share.world_size
        everything = DistributedSampler(dataset, 1, 0, shuffle, seed)
        super().__init__(everything, batch_size, "discard" if drop_last else "keep")
        if shuffle:
            warn_if_seeds_differ(self.share, seed, len(everything))

    def _samples(self) -> int:
        return self.share.count(super()._samples())

    def _order(self, seed: int, epoch: int) -> Indices:
        order = self.share.padded(super()._order(seed, epoch))
        whole = len(order) - len(order) % (self.batch_size * self.num_replicas)
        rounds = order[:whole].reshape(-1, self.num_replicas, self.batch_size)
        rest = np.split(order[whole:], self.num_replicas)
        return np.concatenate([rounds[:, self.rank].ravel(), rest[self.rank]])


class ShardedSamples(BatchSampler):
    """What `DataLoader(rank=...)` plans with: batches of one rank's share of any sampler."""

    def __init__(
        self, sampler: Iterable[Any], batch_size: int, last_batch: str, share: Share
    ) -> None:
        self.share = share
        super().__init__(sampler, batch_size, last_batch)

    def _samples(self) -> int:
        return self.share.count(super()._samples())

    def _order(self, seed: int, epoch: int) -> Indices:
        return self.share.of(super()._order(seed, epoch))


class ShardedBatches(Plans):
    """The same for a batch sampler, whose batches must stay whole: one rank's share of them."""

    def __init__(self, batch_sampler: Any, share: Share) -> None:
        super().__init__()
        self.sampler, self.share = batch_sampler, share

    def _count(self, epoch: int) -> int:
        return self.share.count(count_of(self.sampler, epoch))

    def _plan(self, seed: int, epoch: int) -> Plan:
        everyones = plan_of(self.sampler, seed, epoch)
        mine = [everyones.batch(k) for k in self.share.of(np.arange(len(everyones)))]
        bounds = np.cumsum([0, *map(len, mine)], dtype=np.int64)
        return Plan(np.concatenate([everyones.order[:0], *mine]), bounds)


def share_of(sampler: Any) -> Share | None:
    """The share that a sampler takes by itself: ours, torch's or one wrapped in a batch sampler."""
    while sampler is not None:
        if isinstance(share := getattr(sampler, "share", None), Share):
            return share
        if hasattr(sampler, "num_replicas") and hasattr(sampler, "rank"):
            return Share(sampler.rank, sampler.num_replicas)
        sampler = getattr(sampler, "sampler", None)
    return None
