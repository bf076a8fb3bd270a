"""Turn a loader's options into a plan for each epoch."""

from collections.abc import Iterator, Sized
from typing import Any

from d2lloader.arrays import is_array, to_numpy
from d2lloader.samplers.basic import (
    EpochCounter,
    RandomSampler,
    SequentialSampler,
    is_replayable,
)
from d2lloader.samplers.batches import BatchSampler, Plan, Plans, count_of, plan_of
from d2lloader.samplers.distributed import ShardedBatches, ShardedSamples, share_of
from d2lloader.samplers.foreign import claimed_length
from d2lloader.samplers.ranks import Share


class Planner:
    """Holds the one batch sampler that all of a loader's options come down to."""

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None,
        shuffle: bool,
        sampler: Any,
        batch_sampler: Any,
        last_batch: str,
        share: Share | None,
    ) -> None:
        chosen = batch_sampler if sampler is None else sampler
        _check_dataset(dataset, needs_length=chosen is None)
        _check_sampler(chosen, share)
        if isinstance(sampler, Plans) and batch_size is not None:
            raise TypeError("this sampler yields whole batches. Pass it as batch_sampler=.")
        if sampler is not None and shuffle:
            raise ValueError(
                "sampler and shuffle=True both choose the order. Leave out shuffle, and use a "
                "sampler that shuffles, such as SubsetRandomSampler."
            )
        if batch_sampler is not None and (
            batch_size != 1 or shuffle or sampler is not None or last_batch != "keep"
        ):
            raise ValueError(
                "batch_sampler already chooses every batch. Leave out batch_size, shuffle, "
                "sampler and the last-batch policy."
            )
        self._dataset, self._follows_dataset = dataset, chosen is None
        if chosen is None:
            sampler = RandomSampler(dataset) if shuffle else SequentialSampler(dataset)
        elif batch_size is None and not is_replayable(sampler):
            batch_sampler = _Singles(sampler)

        if batch_sampler is not None:
            batch_sampler = ShardedBatches(batch_sampler, share) if share else batch_sampler
        elif share:
            batch_sampler = ShardedSamples(sampler, batch_size or 1, last_batch, share)
        else:
            batch_sampler = BatchSampler(sampler, batch_size or 1, last_batch)
        self.sampler, self.batch_sampler = sampler, batch_sampler
        self.batch_size = None if sampler is None else batch_size
        self.share = share_of(batch_sampler)
        for each in self.samplers():
            if hasattr(each, "_check_length"):  # it was made from one value for each sample
                each._check_length(claimed_length(dataset))

    def plan(self, seed: int, epoch: int) -> Plan:
        self._notice_new_length()
        return plan_of(self.batch_sampler, seed, epoch)

    def count(self, epoch: int) -> int:
        self._notice_new_length()
        return count_of(self.batch_sampler, epoch)

    def _notice_new_length(self) -> None:
        if self._follows_dataset:
            self.sampler._length = len(self._dataset)

    def samplers(self) -> Iterator[Any]:
        """The batch sampler, the sampler inside that, and so on."""
        sampler = self.batch_sampler
        while sampler is not None:
            yield sampler
            sampler = getattr(sampler, "sampler", None)

    def requested_epoch(self) -> int | None:
        """The epoch that `set_epoch` on one of our samplers has asked for since the last call."""
        epoch = None
        for sampler in self.samplers():
            if isinstance(sampler, EpochCounter) and sampler._requested is not None:
                epoch, sampler._requested = sampler._requested, None
        return epoch

    def why_empty(self) -> str:
        if isinstance([*self.samplers()][-1], Sized):
            return 'there are too few samples. Use a smaller batch size, or last_batch="keep".'
        return "the sampler gave too little. A generator is empty after one pass; pass a list."


class _Singles:
    """With `batch_size=None` each of a sampler's items is one key, even if it is a list."""

    def __init__(self, sampler: Any) -> None:
        self.sampler = sampler

    def __len__(self) -> int:
        return len(self.sampler)

    def __iter__(self) -> Iterator[list[Any]]:
        return ([to_numpy(key).tolist() if is_array(key) else key] for key in self.sampler)


def _check_sampler(sampler: Any, share: Share | None) -> None:
    if share and share_of(sampler):
        raise ValueError(
            "the sampler already takes one rank's share, and sharding it again would lose samples. "
            "Leave out rank, world_size and distributed."
        )
    may_be_empty = isinstance(sampler, Plans) or share_of(sampler)
    if not may_be_empty and claimed_length(sampler) == 0:
        raise ValueError("the sampler is empty. Check the filter or split that made it.")


def _check_dataset(dataset: Any, *, needs_length: bool) -> None:
    if not hasattr(dataset, "__getitem__") or (needs_length and not isinstance(dataset, Sized)):
        raise TypeError(
            f"this {type(dataset).__name__} is not a dataset. Pass something with __len__ and "
            "__getitem__, such as a list or ArrayDataset(features, labels), or an iterable."
        )
    several_arrays = isinstance(dataset, tuple) and dataset and all(map(is_array, dataset))
    named_arrays = needs_length and isinstance(dataset, dict) and dataset and 0 not in dataset
    if several_arrays or named_arrays or hasattr(dataset, "iloc") or isinstance(dataset, str):
        raise TypeError(
            f"item i of this {type(dataset).__name__} is not sample i. "
            "Pass ArrayDataset(features, labels)."
        )
    if claimed_length(dataset) == 0:
        raise ValueError("the dataset is empty. Check the path, filter or split that made it.")
