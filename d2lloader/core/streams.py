"""Fetch from a stream: a dataset that can only be read from its start to its end."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count, cycle, islice
from typing import Any

import numpy as np

from d2lloader.arrays import copy_arrays
from d2lloader.core.errors import explain
from d2lloader.core.fetch import Fetched, Fetcher, Task
from d2lloader.randomness import FETCH, ORDER, READ, stream
from d2lloader.samplers.batches import count_batches
from d2lloader.samplers.foreign import claimed_length
from d2lloader.samplers.ranks import Share

END = -1  # as a position: there are no more batches


def is_stream(dataset: Any) -> bool:
    # torch's IterableDataset inherits a __getitem__ that only raises.
    if any(base.__name__ == "IterableDataset" for base in type(dataset).__mro__):
        return True
    indexed = hasattr(dataset, "__getitem__") and hasattr(dataset, "__len__")
    return isinstance(dataset, Iterable) and not indexed


def shuffled(items: Iterable[Any], size: int, rng: np.random.Generator) -> Iterator[Any]:
    """Hold `size` items, and let each new one push out a random one.

    This mixes only as far as the buffer reaches: no item comes out more than `size` places early.

    >>> sorted(shuffled(range(5), 2, np.random.default_rng(0)))
    [0, 1, 2, 3, 4]
    """
    items = iter(items)
    buffer = list(islice(items, size))
    for item in items:
        slot = int(rng.integers(size))
        yield buffer[slot]
        buffer[slot] = item
    yield from (buffer[slot] for slot in rng.permutation(len(buffer)).tolist())


@dataclass(frozen=True)
class StreamPlan:
    """All that can be planned for a stream: how to cut whatever it turns out to hold."""

    batch_size: int
    last_batch: str
    shuffle_buffer: int | None
    share: Share | None

    def count(self, dataset: Any) -> int | None:
        if (total := claimed_length(dataset)) is None:
            return None
        mine = self.share.count(total) if self.share else total
        return count_batches(mine, self.batch_size, self.last_batch)

    def groups(self, dataset: Any, seed: int, epoch: int) -> Iterator[list[tuple[int, Any]]]:
        """Each batch's (number, sample) pairs. Every rank reads all, and keeps its share."""
        items = _numbered(dataset)
        if self.shuffle_buffer:
            items = shuffled(items, self.shuffle_buffer, stream(seed, ORDER, epoch))
        share = self.share or Share(0, 1)
        first: list[tuple[int, Any]] = []
        while group := list(islice(items, self.batch_size * share.world_size)):
            first = first or copy_arrays(group[: share.world_size - 1])  # to pad the end with
            if share.even:
                group += islice(cycle(first), -len(group) % share.world_size)
            mine = group[share.rank :: share.world_size]
            if len(mine) == self.batch_size or (mine and self.last_batch == "keep"):
                yield mine


def _numbered(dataset: Iterable[Any]) -> Iterator[tuple[int, Any]]:
    number = 0
    try:
        for sample in dataset:
            yield number, copy_arrays(sample)  # a stream may fill one array again and again
            number += 1
    except Exception as error:
        explain(error, f"while reading sample {number} of the stream")
        raise


class StreamFetcher(Fetcher):
    """Answers each task with the stream's next batch, so one worker must do them all, in order."""

    def __init__(self, plan: StreamPlan, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.plan, self.foreign = plan, True
        self._next: tuple[int, int] | None = None  # the epoch and position that the reader is at

    def tasks(self, seed: int, epoch: int, start: int) -> Iterator[Task]:
        """A stream resumes by replay: a task with no indices reads a batch and drops it."""
        for position in count():
            yield Task(seed, epoch, position, np.arange(int(position >= start)))

    def __call__(self, task: Task, *, seed_globals: bool) -> Fetched:
        if task.position == 0:
            self._groups = self.plan.groups(self.dataset, task.seed, task.epoch)
        elif self._next != (task.epoch, task.position):
            raise RuntimeError(
                "this epoch of the stream cannot go on, because its reader was closed or has "
                "started another. Finish one pass over a stream before you begin the next."
            )
        self._next = task.epoch, task.position + 1
        with self.backend.settings():
            with self._seeded(seed_globals, task, READ):  # no rank here: all must read one order
                group = next(self._groups, None)
            if group is None or not len(task.indices):
                return Fetched(END if group is None else task.position, has_batch=False)
            numbers, samples = map(list, zip(*group))
            with self._seeded(seed_globals, task, FETCH, self.rank):
                return Fetched(task.position, self._join(samples, numbers))

    def describe(self, task: Task) -> str:
        return f"batch {task.position} of the stream"
