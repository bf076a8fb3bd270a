"""The DataLoader: plan, fetch, run and deliver, joined together. Lesson 4 builds a small one."""

import weakref
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from typing import Any, TypeVar

from d2lloader.arrays import map_fields
from d2lloader.loading.backend import Backend
from d2lloader.loading.epoch import Epoch
from d2lloader.loading.fetch import Fetcher, Task
from d2lloader.loading.workers import Pool
from d2lloader.mistakes import warn, whole_number
from d2lloader.sampling.planner import Planner
from d2lloader.sampling.seeds import checked_seed

Loader = TypeVar("Loader", bound="DataLoader")


class DataLoader:
    """Yield a dataset's samples in batches. Each `iter()`, or `for` loop, is a new epoch.

    Args:
        dataset: anything with `__len__` and `__getitem__`.
        batch_size: samples in a batch.
        shuffle: visit the samples in a new order each epoch.
        sampler: the indices to visit, in place of `shuffle`.
        batch_sampler: lists of indices, in place of the three above and `last_batch`.
        last_batch: "keep", "discard" or "rollover" the samples that do not fill a batch.
        collate_fn: turns a list of samples into a batch, in place of stacking them.
        seed: fixes every epoch. By default it is drawn now, from the global generator.
        num_workers: how many workers fetch ahead. With 0, your own thread fetches on demand.
        worker_type: "auto" or "thread".
        prefetch: how many batches may be fetched ahead. By default, two for each worker.
        timeout: seconds that a worker may spend on one batch, or None for no limit.

    >>> [batch.tolist() for batch in DataLoader(range(5), batch_size=2)]
    [[0, 1], [2, 3], [4]]
    """

    _backend = Backend()
    device: Any = None

    def __init__(
        self,
        dataset: Any,
        batch_size: int = 1,
        shuffle: bool = False,
        *,
        sampler: Iterable[Any] | None = None,
        batch_sampler: Iterable[Iterable[Any]] | None = None,
        last_batch: str = "keep",
        collate_fn: Callable[[Any], Any] | None = None,
        seed: int | None = None,
        num_workers: int = 0,
        worker_type: str = "auto",
        prefetch: int | None = None,
        timeout: float | None = 120,
    ) -> None:
        if collate_fn is not None and not callable(collate_fn):
            raise TypeError(f"collate_fn is {collate_fn!r}. Pass a function of a list of samples.")
        self.dataset, self.collate_fn = dataset, collate_fn
        self._planner = Planner(dataset, batch_size, shuffle, sampler, batch_sampler, last_batch)
        self._pool = _checked_pool(num_workers, worker_type, prefetch, timeout)
        seed = checked_seed(seed)
        self.seed = self._backend.draw_seed() if seed is None else seed
        self._latest: Callable[[], Epoch | None] = lambda: None

    # Read-only, because assigning to these could not change a plan that is already set up.
    batch_size = property(lambda self: self._planner.batch_size)
    sampler = property(lambda self: self._planner.sampler)
    batch_sampler = property(lambda self: self._planner.batch_sampler)
    num_workers = property(lambda self: self._pool.size)

    def __iter__(self) -> Epoch:
        number, plan = self._planner.start_epoch(self.seed)
        if not plan:
            warn(f"epoch {number} has no batches: {self._planner.why_empty()}")
        tasks = (Task(self.seed, number, k, plan.batch(k)) for k in range(len(plan)))
        epoch = Epoch(self._run(tasks), len(plan))
        self._latest = weakref.ref(epoch)  # weak, so that leaving a loop early ends its epoch
        return epoch

    def _run(self, tasks: Iterable[Task]) -> Generator[Any, None, None]:
        fetcher = Fetcher(self.dataset, self.collate_fn, self._backend.snapshot())
        if self.num_workers:
            batches = self._pool.run(fetcher, tasks)
        else:
            batches = (fetcher(task, seed_globals=True) for task in tasks)
        with closing(batches):
            yield from map(self._deliver, batches)

    def _deliver(self, batch: Any) -> Any:
        if self.collate_fn is None:  # what a collate_fn returns is delivered as it is
            batch = map_fields(self._backend.convert, batch, tuples=self._backend.tuples)
        if self.device is not None:
            batch = map_fields(lambda field: self._backend.move(field, self.device), batch)
        return batch

    def __len__(self) -> int:
        """The number of batches in the running epoch or, between epochs, in the next."""
        epoch = self._latest()
        return len(epoch) if epoch is not None and epoch.running else self._planner.count()

    def set_epoch(self, epoch: int) -> None:
        """Make the next pass epoch number `epoch`, counting from 0, and go on from there."""
        self._planner.set_epoch(epoch)

    def close(self) -> None:
        """Stop the workers now, and not when the loader is dropped. A later epoch restarts them."""
        self._pool.close()

    def __enter__(self: Loader) -> Loader:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()


def _checked_pool(
    num_workers: int, worker_type: str, prefetch: int | None, timeout: float | None
) -> Pool:
    size = whole_number("num_workers", num_workers, minimum=0)
    if worker_type not in ("auto", "thread"):
        raise ValueError(f'worker_type is {worker_type!r}. Pass "auto" or "thread".')
    if prefetch and not size:
        raise ValueError("prefetch needs a worker to fetch ahead. Pass num_workers=1 or more.")
    if timeout is not None and not timeout > 0:
        raise ValueError(f"timeout is {timeout!r}. Pass a number of seconds above 0, or None.")
    depth = 2 * size if prefetch is None else whole_number("prefetch", prefetch, minimum=0)
    return Pool(size, depth, timeout)
