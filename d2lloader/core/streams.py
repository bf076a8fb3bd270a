"""Plan and fetch for a stream: a dataset that can only be read from its start to its end."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count, islice
from typing import Any, NamedTuple

import numpy as np

from d2lloader.arguments import claimed_length, whole_number
from d2lloader.arrays import copy_arrays
from d2lloader.core.epoch import Pass, Place
from d2lloader.core.errors import name_error
from d2lloader.core.fetch import Fetcher
from d2lloader.core.plan import Options
from d2lloader.core.result import Result
from d2lloader.randomness import FETCH, ORDER, READ, rng_for
from d2lloader.samplers.batches import count_batches
from d2lloader.samplers.ranks import Shard

Numbered = tuple[int, Any]  # a sample, after its place in the stream


class StreamTask(NamedTuple):
    """Read the stream's next batch."""

    seed: int
    epoch: int
    position: int
    deliver: bool  # False while a resumed epoch is replayed up to its place

    def describe(self) -> str:
        return f"batch {self.position} of the stream"


class StreamPlanner:
    """All that can be planned for a stream is to ask for one batch after another."""

    sampler = batch_sampler = None

    def __init__(self, dataset: Any, options: Options) -> None:
        _check_options(options)
        self.dataset, self.options, self.shard = dataset, options, options.shard
        self._is_used_up = False

    def plan(self, seed: int, place: Place) -> None:
        if self._is_used_up:
            raise ValueError(
                "the dataset is a generator or another iterator, and has had its one pass. Pass an "
                "object whose __iter__ starts again, or make a new loader."
            )
        self._is_used_up = isinstance(self.dataset, Iterator) and not _restarts(self.dataset)

    def count(self, place: Place) -> int:
        if (total := claimed_length(self.dataset)) is None:
            raise TypeError("this stream has no len(), so neither has its loader.")
        mine = self.shard.count(total) if self.shard else total
        return count_batches(mine, self.options.batch_size or 1, self.options.last_batch)

    def tasks(self, seed: int, current: Pass) -> Iterator[StreamTask]:
        start = current.start
        return (StreamTask(seed, start.epoch, k, deliver=k >= start.position) for k in count())

    def requested_epoch(self) -> None:
        return None

    def why_empty(self) -> str:
        return "the stream gave too few samples."


@dataclass
class StreamFetcher(Fetcher):
    """Answers each task with the stream's next batch, so one worker must do them all, in order."""

    options: Options
    reader_is_at: tuple[int, int] | None = None  # an epoch and a position

    def fetch(self, task: StreamTask) -> Result:
        try:
            group = self._next_group(task)
        except Exception as error:  # an iterator that has raised cannot go on
            return Result(task.position, has_batch=False, error=error, ends_epoch=True)
        if group is None or not task.deliver:
            return Result(task.position, has_batch=False, ends_epoch=group is None)
        numbers, samples = map(list, zip(*group))
        with self.seeded(task.seed, FETCH, task.epoch, task.position, self.rank):
            return Result(task.position, self.collate(samples, numbers))

    def _next_group(self, task: StreamTask) -> list[Numbered] | None:
        if task.position == 0:
            items = _numbered(self.dataset)
            if size := self.options.shuffle_buffer:
                items = shuffled(items, size, rng_for(task.seed, ORDER, task.epoch))
            self._groups = _groups(items, self.options)
        elif self.reader_is_at != (task.epoch, task.position):
            raise RuntimeError(
                "this epoch of the stream cannot go on, because its reader has died, was closed or "
                "has started another. Finish one pass over a stream before you begin the next."
            )
        self.reader_is_at = task.epoch, task.position + 1
        # The key has no rank, since every rank must read the stream in one order.
        with self.seeded(task.seed, READ, task.epoch, task.position):
            return next(self._groups, None)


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


def _numbered(dataset: Iterable[Any]) -> Iterator[Numbered]:
    number = 0
    try:
        for sample in dataset:
            yield number, copy_arrays(sample)  # a stream may fill one array again and again
            number += 1
    except Exception as error:
        name_error(error, f"while reading sample {number} of the stream")
        raise


def _groups(items: Iterator[Numbered], options: Options) -> Iterator[list[Numbered]]:
    """One rank's batches. Every rank reads all the samples, and keeps only its own."""
    size, shard = options.batch_size or 1, options.shard or Shard(0, 1)
    first: list[Numbered] = []  # the stream's start, from which a short last round is padded
    while True:
        mine, read = [], 0
        for item in islice(items, size * shard.world_size):
            if shard.even and len(first) < shard.rank:
                first.append(copy_arrays(item))
            if read % shard.world_size == shard.rank:
                mine.append(item)
            read += 1
        if not read:
            return
        ranks_served = read % shard.world_size
        if shard.even and 0 < ranks_served <= shard.rank:
            mine.append(first[(shard.rank - ranks_served) % len(first)])
        if len(mine) == size or (mine and options.last_batch == "keep"):
            yield mine


def _check_options(options: Options) -> None:
    if options.sampler is not None or options.batch_sampler is not None:
        raise ValueError("a stream has no indices for a sampler. Leave the sampler out.")
    if options.shuffle and options.shuffle_buffer is None:
        raise ValueError(
            "a stream can be shuffled only within a buffer. Pass shuffle_buffer= with the "
            "number of samples to hold in memory, such as 10_000."
        )
    if options.last_batch == "rollover":
        raise ValueError('a stream cannot roll over. Pass last_batch="keep" or "discard".')
    if options.skips:
        raise ValueError(
            "an iterator that has raised cannot go on, so a stream cannot skip. Catch the "
            "error inside the stream, and leave out on_error."
        )
    if options.shuffle_buffer is not None:
        whole_number("shuffle_buffer", options.shuffle_buffer, minimum=1)


def _restarts(iterator: Any) -> bool:
    """A class may be its own iterator and rewind in `__iter__`. Python's built-in ones never do."""
    return hasattr(type(iterator).__iter__, "__code__")
