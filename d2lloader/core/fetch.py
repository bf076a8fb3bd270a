"""Fetch: given a batch's indices, read its samples and collate them (lesson 4)."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from d2lloader.arrays import copy_arrays, map_fields
from d2lloader.core.backend import Backend, seeded_globals
from d2lloader.core.collate import collate
from d2lloader.core.collators import is_collator
from d2lloader.core.errors import file_of, name_samples, naming
from d2lloader.fast_paths import gather, is_ours, shortcut_owner, works_on_batches
from d2lloader.randomness import FETCH, stream
from d2lloader.samplers.draws import Draws, start_sample
from d2lloader.samplers.foreign import NO_INDICES, Indices
from d2lloader.transforms.deferred import defer, to_floats


class Task(NamedTuple):
    """One batch to fetch. Nothing else decides what is in it, so anyone can fetch it."""

    seed: int
    epoch: int
    position: int
    indices: Indices
    spares: Indices = NO_INDICES  # stand-ins, for a rank that must not miss a step


class Skipped(NamedTuple):
    """A sample that `on_error="skip"` left out."""

    epoch: int
    sample: Any
    error: str


@dataclass
class Fetched:
    """A task's outcome. There is no batch after an error, if all was skipped, or at the end."""

    position: int
    batch: Any = None
    has_batch: bool = True
    skipped: list[Skipped] = field(default_factory=list)
    error: BaseException | None = None  # raised when its turn comes; the epoch can go on
    work: tuple[int, float, float] | None = None  # which worker, from when and until when


def runs_foreign_code(dataset: Any, collate_fn: Any) -> bool:
    return not (is_ours(dataset) and (collate_fn is None or is_ours(collate_fn)))


@dataclass
class Fetcher:
    """The one routine that makes a batch, whoever runs it."""

    dataset: Any
    collate_fn: Callable[[Any], Any] | None
    backend: Backend
    batched: bool = True
    skips: bool = False
    rank: int = 0

    def __post_init__(self) -> None:
        self.foreign = runs_foreign_code(self.dataset, self.collate_fn)
        stacks = self.batched and self.collate_fn is None
        self._gathers = stacks and works_on_batches(self.dataset)
        view, deferred = defer(self.dataset) if stacks else (self.dataset, None)
        saves_work = deferred and (deferred.normalize or not self._gathers)
        self._view, self._deferred = (view, deferred) if saves_work else (self.dataset, None)

    def __call__(self, task: Task, *, seed_globals: bool) -> Fetched:
        """Threads share the global generators, so they must leave `seed_globals` off."""
        draws = Draws(task.seed, (task.epoch, task.position, self.rank), len(task.indices))
        seeded = self._seeded(seed_globals, task, FETCH, self.rank)
        with self.backend.settings(), seeded, draws:
            try:
                return Fetched(task.position, self._finish(self._batch(task.indices)))
            except Exception:
                if not self.skips:
                    raise
            return self._without_bad_samples(task)

    def describe(self, task: Task) -> str:
        return name_samples(task.indices.tolist())

    def _seeded(self, wanted: bool, task: Task, *key: int) -> AbstractContextManager[None]:
        if wanted and self.foreign:
            return seeded_globals(stream(task.seed, key[0], task.epoch, task.position, *key[1:]))
        return nullcontext()

    def _batch(self, indices: Indices) -> Any:
        if self._gathers and indices.dtype != object:
            batch = self._all_at_once(lambda: gather(self._view, indices), indices)
            if self.foreign:  # it may be a view of the dataset, or a buffer to be filled again
                return copy_arrays(batch, tuples=self.backend.tuples)
            return map_fields(lambda array: array, batch, tuples=self.backend.tuples)
        keys = indices.tolist()
        if self.batched and shortcut_owner(self.dataset, "__getitems__", "__getitem__"):  # torch's
            samples = self._all_at_once(lambda: self.dataset.__getitems__(keys), indices)
        else:
            samples = [self._sample(key, slot) for slot, key in enumerate(keys)]
        return self._join(samples, keys)

    def _all_at_once(self, read: Callable[[], Any], indices: Indices) -> Any:
        """If a batch's one call fails, blame the sample that fails in the same way by itself."""
        try:
            return naming(read, where=lambda: f"while reading {name_samples(indices.tolist())}")
        except Exception as batch_error:
            for key in indices.tolist():
                try:
                    self._sample(key)
                except Exception as error:
                    if type(error) is type(batch_error):
                        raise error from error.__cause__
                    break
            raise

    def _sample(self, key: Any, slot: int = 0) -> Any:
        start_sample(slot)

        def where() -> str:
            file = file_of(self.dataset, key)
            return f"while reading {name_samples([key])}" + (f" ({file})" if file else "")

        return naming(self._view.__getitem__, key, where=where)

    def _join(self, samples: Any, keys: list[Any]) -> Any:
        if self.batched and is_collator(self.collate_fn):
            collator: Any = self.collate_fn
            batch = collator._collate(samples, keys, self.backend)
            return batch if is_ours(collator) else copy_arrays(batch)
        if self.collate_fn is not None:
            given = samples if self.batched else samples[0]
            batch = naming(
                self.collate_fn, given, where=lambda: f"while collating {name_samples(keys)}"
            )
            return copy_arrays(batch)
        if self.batched:
            return collate(samples, keys, self.backend)
        return copy_arrays(samples[0], tuples=self.backend.tuples)

    def _finish(self, batch: Any) -> Any:
        return self._deferred.finish(batch, to_floats) if self._deferred else batch

    def _without_bad_samples(self, task: Task) -> Fetched:
        """Read a batch that failed again, one sample at a time, to learn which to leave out."""
        keys, samples, skipped = [], [], []
        for slot, key in enumerate(task.indices.tolist()):
            try:
                samples.append(self._sample(key, slot))
                keys.append(key)
            except Exception as error:
                skipped.append(Skipped(task.epoch, key, f"{type(error).__name__}: {error}"))
        if not samples and len(task.spares):
            keys, samples = self._stand_in(task, skipped[0].error)
        batch = self._finish(self._join(samples, keys)) if samples else None
        return Fetched(task.position, batch, bool(samples), skipped)

    def _stand_in(self, task: Task, first_error: str) -> tuple[list[Any], list[Any]]:
        for key in task.spares.tolist():
            try:
                return [key], [self._sample(key)]
            except Exception:  # its own batch reports it
                continue
        raise RuntimeError(
            f"none of {self.describe(task)} can be read, nor any stand-in, so this rank cannot "
            f"keep in step. Mend the data. The first error was {first_error}"
        )
