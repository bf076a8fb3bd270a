"""The two kinds of dataset that a loader reads, indexed ones and streams, behind one interface."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from d2lloader.arguments import warn, whole_number
from d2lloader.core.backend import seeded_globals
from d2lloader.core.fetch import Fetcher, Task
from d2lloader.core.plan import Planner
from d2lloader.core.state import Place
from d2lloader.core.streams import StreamFetcher, StreamPlan, is_stream
from d2lloader.randomness import ORDER, stream
from d2lloader.samplers.batches import BatchSampler, Plan, checked_policy
from d2lloader.samplers.foreign import NO_INDICES, as_keys
from d2lloader.samplers.ranks import Share

SPARES = 64


@dataclass(frozen=True)
class Options:
    """The arguments that decide which samples are in which batch."""

    batch_size: int | None
    shuffle: bool
    sampler: Any
    batch_sampler: Any
    last_batch: str
    shuffle_buffer: int | None
    share: Share | None
    skips: bool


def source_for(dataset: Any, options: Options) -> "Indexed | Streamed":
    checked_policy(options.last_batch)
    if options.shuffle not in (True, False):
        raise TypeError(f"shuffle is {options.shuffle!r}. Pass True or False.")
    if options.batch_size is not None:
        whole_number("batch_size", options.batch_size, minimum=1)
    elif options.last_batch != "keep":
        raise ValueError("batch_size=None makes no batches to drop. Leave out the policy.")
    return Streamed(dataset, options) if is_stream(dataset) else Indexed(dataset, options)


class Indexed(Planner):
    """A dataset that is read by index, so that each epoch can be planned in full."""

    def __init__(self, dataset: Any, options: Options) -> None:
        if options.shuffle_buffer is not None:
            raise ValueError("shuffle_buffer is for streams. For this dataset, pass shuffle=True.")
        super().__init__(
            dataset,
            options.batch_size,
            options.shuffle,
            options.sampler,
            options.batch_sampler,
            options.last_batch,
            options.share,
        )
        self._needs_spares = options.skips and self.share is not None and self.share.even

    def plan(self, seed: int, epoch: int) -> Plan:
        if all(type(s).__module__.startswith("d2lloader.") for s in self.samplers()):
            plan = super().plan(seed, epoch)
        else:  # torch's and Gluon's samplers shuffle with the global generators
            with seeded_globals(stream(seed, ORDER, epoch)):
                plan = super().plan(seed, epoch)
        if not plan and not (self.share and not self.share.even):
            warn(f"epoch {epoch} has no batches: {self.why_empty()}")
        return plan

    def work(self, seed: int, place: Place, *arguments: Any) -> tuple[Fetcher, Iterator[Task]]:
        plan, epoch = place.plan, place.epoch
        assert plan is not None
        spares = NO_INDICES
        if self._needs_spares and len(plan.order):
            spares = plan.order[np.linspace(0, len(plan.order) - 1, SPARES).astype(int)]
        positions = range(place.position, len(plan))
        return Fetcher(*arguments), (Task(seed, epoch, k, plan.batch(k), spares) for k in positions)

    def carried(self, epoch: int) -> list[Any]:
        """What rollover carries from a foreign sampler: all that cannot be worked out again."""
        return getattr(self.batch_sampler, "_carries", {}).get(epoch, NO_INDICES).tolist()

    def restore_carried(self, epoch: int, keys: list[Any]) -> None:
        if isinstance(self.batch_sampler, BatchSampler):
            self.batch_sampler._carries = {epoch: as_keys(keys)} if keys else {}


class Streamed:
    """A dataset that can only be iterated."""

    sampler = batch_sampler = None

    def __init__(self, dataset: Any, options: Options) -> None:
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
        self._dataset, self._used_up = dataset, False
        self.batch_size, self.share = options.batch_size, options.share
        self._plan = StreamPlan(
            options.batch_size or 1, options.last_batch, options.shuffle_buffer, options.share
        )

    def plan(self, seed: int, epoch: int) -> None:
        if self._used_up:
            raise ValueError(
                "the dataset is a generator or another iterator, and has had its one pass. Pass an "
                "object whose __iter__ starts again, or make a new loader."
            )
        self._used_up = isinstance(self._dataset, Iterator) and not _restarts(self._dataset)

    def count(self, epoch: int) -> int:
        if (count := self._plan.count(self._dataset)) is None:
            raise TypeError("this stream has no len(), so neither has its loader.")
        return count

    def work(self, seed: int, place: Place, *arguments: Any) -> tuple[Fetcher, Iterator[Task]]:
        fetcher = StreamFetcher(self._plan, *arguments)
        return fetcher, fetcher.tasks(seed, place.epoch, place.position)

    def requested_epoch(self) -> None:
        return None

    def carried(self, epoch: int) -> list[Any]:
        return []

    def restore_carried(self, epoch: int, keys: list[Any]) -> None:
        pass


def _restarts(iterator: Any) -> bool:
    """A class may be its own iterator and rewind in `__iter__`. Python's built-in ones never do."""
    return hasattr(type(iterator).__iter__, "__code__")
