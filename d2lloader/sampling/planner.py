"""Turn a loader's options into a plan for each epoch, and count the epochs."""

from collections.abc import Sized
from typing import Any

from d2lloader.arrays import is_array
from d2lloader.mistakes import whole_number
from d2lloader.sampling.batches import BatchSampler, Plan, count_of, plan_of
from d2lloader.sampling.samplers import EpochCounter, RandomSampler, SequentialSampler


class Planner:
    def __init__(
        self,
        dataset: Any,
        batch_size: int,
        shuffle: bool,
        sampler: Any,
        batch_sampler: Any,
        last_batch: str,
    ) -> None:
        _check_dataset(dataset, needs_length=sampler is None and batch_sampler is None)
        if shuffle not in (True, False):
            raise TypeError(f"shuffle is {shuffle!r}. Pass True or False.")
        if sampler is not None and shuffle:
            raise ValueError(
                "sampler and shuffle=True both choose the order. Leave out shuffle, and use a "
                "sampler that shuffles, such as SubsetRandomSampler."
            )
        if batch_sampler is None:
            if sampler is None:
                sampler = RandomSampler(dataset) if shuffle else SequentialSampler(dataset)
            batch_sampler = BatchSampler(sampler, batch_size, last_batch)
        elif batch_size != 1 or shuffle or sampler is not None or last_batch != "keep":
            raise ValueError(
                "batch_sampler already chooses every batch. Leave out batch_size, shuffle, "
                "sampler and the last-batch policy."
            )
        self.batch_size = None if sampler is None else batch_sampler.batch_size
        self.sampler, self.batch_sampler = sampler, batch_sampler
        chosen = batch_sampler if sampler is None else sampler
        if isinstance(chosen, Sized) and len(chosen) == 0 and not isinstance(chosen, BatchSampler):
            raise ValueError("the sampler is empty. Check the filter or split that made it.")
        self._epoch = 0

    @property
    def epoch(self) -> int:
        """The number of the next epoch. Calling `set_epoch` on one of our samplers moves it too."""
        for sampler in getattr(self.batch_sampler, "sampler", None), self.batch_sampler:
            if isinstance(sampler, EpochCounter) and sampler._requested is not None:
                self._epoch, sampler._requested = sampler._requested, None
        return self._epoch

    def set_epoch(self, epoch: int) -> None:
        _ = self.epoch  # takes in any earlier request to a sampler, so that this later one wins
        self._epoch = whole_number("epoch", epoch, minimum=0)

    def start_epoch(self, seed: int) -> tuple[int, Plan]:
        epoch = self.epoch
        plan = plan_of(self.batch_sampler, seed, epoch)
        self._epoch = epoch + 1
        return epoch, plan

    def count(self) -> int:
        """The number of batches in the next epoch."""
        return count_of(self.batch_sampler, self.epoch)

    def why_empty(self) -> str:
        if isinstance(self.batch_sampler if self.sampler is None else self.sampler, Sized):
            return 'there are too few samples. Use a smaller batch size, or last_batch="keep".'
        return "the sampler gave too little. A generator is empty after one pass; pass a list."


def _check_dataset(dataset: Any, *, needs_length: bool) -> None:
    if not hasattr(dataset, "__getitem__") or (needs_length and not isinstance(dataset, Sized)):
        raise TypeError(
            f"a {type(dataset).__name__} is not a dataset. Pass something with __len__ and "
            "__getitem__, such as a list or ArrayDataset(features, labels)."
        )
    several_arrays = isinstance(dataset, tuple) and dataset and all(map(is_array, dataset))
    named_arrays = needs_length and isinstance(dataset, dict) and dataset and 0 not in dataset
    if several_arrays or named_arrays or hasattr(dataset, "iloc") or isinstance(dataset, str):
        raise TypeError(
            f"item i of this {type(dataset).__name__} is not sample i. "
            "Pass ArrayDataset(features, labels)."
        )
    if isinstance(dataset, Sized) and len(dataset) == 0:
        raise ValueError("the dataset is empty. Check the path, filter or split that made it.")
