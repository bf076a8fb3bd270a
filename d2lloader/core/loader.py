"""The DataLoader: plan, fetch, run and deliver, joined together. Lesson 4 builds a small one."""

import weakref
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from itertools import takewhile
from typing import Any, TypeVar

from d2lloader.arguments import warn
from d2lloader.core.backend import Backend
from d2lloader.core.collators import is_collator
from d2lloader.core.delivery import Delivery
from d2lloader.core.epoch import Epoch
from d2lloader.core.fetch import Fetched, Skipped, runs_foreign_code
from d2lloader.core.sources import Options, Streamed, source_for
from d2lloader.core.state import Place, Progress
from d2lloader.core.streams import END
from d2lloader.randomness import checked_seed
from d2lloader.samplers.foreign import claimed_length
from d2lloader.samplers.ranks import choose_share, process_group, warn_if_seeds_differ
from d2lloader.transforms.deferred import defer
from d2lloader.workers.pool import Pool

Loader = TypeVar("Loader", bound="DataLoader")


class DataLoader:
    """Yield a dataset's samples in batches. Each `iter()`, or `for` loop, is a new epoch.

    Args:
        dataset: anything with `__len__` and `__getitem__`, or a stream: any other iterable.
        batch_size: samples in a batch, or None to yield them one by one, unstacked.
        shuffle: visit the samples in a new order each epoch.
        sampler: the indices to visit, in place of `shuffle`.
        batch_sampler: lists of indices, in place of the three above and `last_batch`.
        last_batch: "keep", "discard" or "rollover" the samples that do not fill a batch.
        shuffle_buffer: shuffle a stream, by holding this many of its samples.
        collate_fn: turns a list of samples into a batch, in place of stacking them.
        seed: fixes every epoch. By default it is drawn now from the global generator, or is 0
            on a sharded loader, whose ranks must all have the same one.
        num_workers: how many workers fetch ahead. With 0, your own thread fetches on demand.
        worker_type: "thread", "process", or "auto" for threads only if all the code is ours.
        prefetch: how many batches may be fetched ahead. By default, two for each worker.
        timeout: seconds that a worker may spend on one batch, or None for no limit.
        on_error: "raise", or "skip" to leave out bad samples, warn, and list them in `skipped`.
        rank, world_size: yield only this rank's share of each epoch.
        distributed: True takes those two from torch.distributed. False says that this loader is
            meant to give every rank everything.
        even_shards: repeat a few samples so that all ranks take equal steps. Turn off to evaluate.

    >>> [batch.tolist() for batch in DataLoader(range(5), batch_size=2)]
    [[0, 1], [2, 3], [4]]
    """

    _backend = Backend()
    _delivery = Delivery()
    _keeps_workers = True

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool = False,
        *,
        sampler: Iterable[Any] | None = None,
        batch_sampler: Iterable[Iterable[Any]] | None = None,
        last_batch: str = "keep",
        shuffle_buffer: int | None = None,
        collate_fn: Callable[[Any], Any] | None = None,
        seed: int | None = None,
        num_workers: int = 0,
        worker_type: str = "auto",
        prefetch: int | None = None,
        timeout: float | None = 120,
        on_error: str = "raise",
        rank: int | None = None,
        world_size: int | None = None,
        distributed: bool | None = None,
        even_shards: bool = True,
    ) -> None:
        if collate_fn is not None and not callable(collate_fn):
            raise TypeError(f"collate_fn is {collate_fn!r}. Pass a function of a list of samples.")
        if on_error not in ("raise", "skip"):
            raise ValueError(f'on_error is {on_error!r}. Pass "raise" or "skip".')
        share = choose_share(rank, world_size, distributed, even=even_shards)
        skips = on_error == "skip"
        self._options = Options(
            batch_size, shuffle, sampler, batch_sampler, last_batch, shuffle_buffer, share, skips
        )
        self._dataset, self.collate_fn = dataset, collate_fn
        self._source = source_for(dataset, self._options)
        self._pool = self._new_pool(num_workers, worker_type, prefetch, timeout)
        self._progress = Progress()
        self._latest: weakref.ref[Epoch] | None = None
        self._may_lack_shards = distributed is None and self._source.share is None
        self.skipped: list[Skipped] = []
        if (seed := checked_seed(seed)) is None:
            seed = 0 if share else self._backend.draw_seed()
        self.seed = seed
        if share and (
            shuffle or shuffle_buffer or sampler is not None or batch_sampler is not None
        ):
            warn_if_seeds_differ(share, seed, claimed_length(dataset))

    # Read-only, because assigning to these could not change a plan that is already set up.
    dataset = property(lambda self: self._dataset)
    batch_size = property(lambda self: self._source.batch_size)
    sampler = property(lambda self: self._source.sampler)
    batch_sampler = property(lambda self: self._source.batch_sampler if self._batched else None)
    _batched = property(lambda self: self._options.batch_size is not None)
    num_workers = property(lambda self: self._pool.size)
    worker_type = property(lambda self: self._pool.kind)
    device = property(lambda self: self._delivery.device)

    def _new_pool(self, size: int, kind: str, prefetch: int | None, timeout: float | None) -> Pool:
        if kind == "auto":
            ours = not runs_foreign_code(self.dataset, self.collate_fn)
            # A generator cannot be pickled, so only a thread can read it.
            kind = "thread" if ours or isinstance(self.dataset, Iterator) else "process"
        pool = Pool(size, kind, prefetch, timeout)
        if isinstance(self._source, Streamed) and pool.size > 1:
            warn("a stream has one reader, so only one worker is used. Pass num_workers=1.")
            pool.size = 1
        return pool

    def __iter__(self) -> Epoch:
        self._warn_if_every_rank_gets_everything()
        start = self._coming()
        plan = self._source.plan(self.seed, start.epoch)
        place = self._progress.begin(plan)
        if self._source.share is None:
            self._progress.count_epoch(start)

        def length() -> int:
            total = self._source.count(start.epoch) if plan is None else len(plan)
            return max(0, total - start.position)

        epoch = Epoch(self._counted(self._outcomes(self.seed, place), start, place), length)
        self._latest = weakref.ref(epoch)  # weak, so that leaving a loop early ends its epoch
        return epoch

    def _outcomes(self, seed: int, place: Place) -> Generator[Fetched, None, None]:
        """Fetch, run and deliver."""
        dataset, deferred = self.dataset, None
        batched, converts = self._batched, self.collate_fn is None or is_collator(self.collate_fn)
        if self._delivery.remote and batched and self.collate_fn is None:
            dataset, deferred = defer(dataset)
        backend = self._backend.snapshot()
        fetcher, tasks = self._source.work(
            seed, place, dataset, self.collate_fn, backend, batched, self._options.skips, self._rank
        )
        try:
            with closing(self._pool.run(fetcher, tasks)) as outcomes:
                until_end = takewhile(lambda fetched: fetched.position != END, outcomes)
                yield from self._delivery(until_end, backend, converts, deferred)
        finally:
            if not self._keeps_workers:
                self.close()

    def _counted(
        self, outcomes: Generator[Fetched, None, None], start: Place, place: Place
    ) -> Generator[Fetched, None, None]:
        """Keep `place` at the batches handed over, which is behind those that were fetched."""
        with closing(outcomes):
            for fetched in outcomes:
                if fetched.error is not None:  # not counted, so that a resumed run tries it again
                    yield fetched
                    continue
                place.position = max(place.position, fetched.position + 1)
                for skipped in fetched.skipped:
                    self._record(skipped)
                if fetched.has_batch:
                    yield fetched
                    # Not before: if a peek on one rank used up an epoch, the ranks' orders would
                    # differ from then on, and some samples would reach none of them.
                    self._progress.count_epoch(start)
        share = self._source.share
        if not place.position and isinstance(self._source, Streamed) and (not share or share.even):
            warn(f"epoch {place.epoch} has no batches: the stream gave too few samples.")
        self._progress.count_epoch(start)
        place.epoch, place.position, place.plan, place.checksum = place.epoch + 1, 0, None, None

    def _record(self, skipped: Skipped) -> None:
        self.skipped.append(skipped)
        count = len(self.skipped)
        if count <= 10 or count.bit_count() == 1:  # and then at 16, 32, 64: a flood would hide it
            warn(f"skipped a sample ({count} so far, listed in loader.skipped). {skipped.error}")

    def __len__(self) -> int:
        """The number of batches in the running epoch or, between epochs, in the next."""
        epoch = self._latest() if self._latest else None
        if epoch is not None and epoch.running:
            return len(epoch)
        coming = self._coming()
        return max(0, self._source.count(coming.epoch) - coming.position)

    @property
    def epoch(self) -> int:
        """The number of the next epoch, counting from 0. After a resume, the one being resumed."""
        return self._coming().epoch

    def set_epoch(self, epoch: int) -> None:
        """Make the next pass epoch number `epoch`, and go on from there."""
        self._coming()
        self._progress.set_epoch(epoch)

    def _coming(self) -> Place:
        if (requested := self._source.requested_epoch()) is not None:
            self._progress.set_epoch(requested)
        return self._progress.coming

    def state_dict(self) -> dict[str, Any]:
        """Where the loader has got to, as plain JSON. It counts the batches that you were given."""
        self._coming()
        state = self._progress.state(self.seed, self._rank, self._settings())
        return {**state, "carried": self._source.carried(state["epoch"])}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Make the next pass yield the rest of the saved epoch. The workers may differ."""
        self._coming()
        self._progress.load(state, self._rank, self._settings())
        self._source.restore_carried(state["epoch"], state["carried"])
        self.seed, self._latest = state["seed"], None

    def _settings(self) -> dict[str, Any]:
        """What a state must agree on for its position to mean the same batches."""
        options, share = self._options, self._source.share
        grouping = options if options.batch_sampler is None else options.batch_sampler
        return {
            "length": claimed_length(self.dataset),
            "batch_size": _plain(getattr(grouping, "batch_size", None)),
            "last_batch": getattr(grouping, "last_batch", None),
            "shuffle": bool(options.shuffle or options.shuffle_buffer),
            "shuffle_buffer": _plain(options.shuffle_buffer),
            "world_size": int(share.world_size) if share else 1,
            "even_shards": bool(share.even) if share and share.world_size > 1 else True,
        }

    @property
    def _rank(self) -> int:
        return int(self._source.share.rank) if self._source.share else 0

    def _warn_if_every_rank_gets_everything(self) -> None:
        if self._may_lack_shards and (group := process_group()) and group[1] > 1:
            self._may_lack_shards = False
            warn(
                f"there are {group[1]} ranks, and this loader gives each of them every sample. "
                "Pass distributed=True to shard it, or distributed=False if that is what you want."
            )

    def close(self) -> None:
        """Stop the workers now, and not when the loader is dropped. A later epoch restarts them."""
        self._pool.close()

    def __enter__(self: Loader) -> Loader:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_latest": None}


def _plain(number: Any) -> int | None:
    return int(number) if hasattr(number, "__index__") else None
