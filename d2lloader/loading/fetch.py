"""Fetch: given a batch's indices, read its samples and collate them (lesson 4)."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, NamedTuple

from d2lloader.arrays import copy_arrays
from d2lloader.fast_paths import gather, is_ours, shortcut_owner, works_on_batches
from d2lloader.loading.backend import Backend
from d2lloader.loading.collate import collate
from d2lloader.loading.errors import explain, name_samples
from d2lloader.sampling.indices import Indices
from d2lloader.sampling.seeds import FETCH, stream


class Task(NamedTuple):
    """One batch to fetch. Nothing else decides what is in it, so anyone can fetch it."""

    seed: int
    epoch: int
    position: int
    indices: Indices


class Fetcher:
    """The one routine that makes a batch, whoever runs it."""

    def __init__(
        self, dataset: Any, collate_fn: Callable[[Any], Any] | None, backend: Backend
    ) -> None:
        self.dataset, self.collate_fn, self.backend = dataset, collate_fn, backend
        self.gathers = collate_fn is None and works_on_batches(dataset)
        self.foreign = collate_fn is not None or not is_ours(dataset)

    def __call__(self, task: Task, *, seed_globals: bool) -> Any:
        """Threads share the global generators, so they must leave `seed_globals` off."""
        seeded: Any = nullcontext()
        if self.foreign and seed_globals:
            seeded = self.backend.seeded(stream(task.seed, FETCH, task.epoch, task.position))
        with self.backend.settings(), seeded:
            return self._batch(task.indices)

    def _batch(self, indices: Indices) -> Any:
        keys = indices.tolist()
        if self.gathers and indices.dtype != object:
            batch = _call(gather, self.dataset, indices, doing="reading", keys=keys)
        elif self.collate_fn is not None:
            batch = _call(self.collate_fn, self._samples(keys), doing="collating", keys=keys)
        else:
            return collate(self._samples(keys), keys, self.backend)
        # Foreign code may hand us a view of the dataset, or a buffer that it will fill again.
        return copy_arrays(batch) if self.foreign else batch

    def _samples(self, keys: list[Any]) -> list[Any]:
        if shortcut_owner(self.dataset, "__getitems__", "__getitem__"):  # torch's batched read
            return _call(self.dataset.__getitems__, keys, doing="reading", keys=keys)
        return [_call(self.dataset.__getitem__, key, doing="reading", keys=[key]) for key in keys]


def _call(function: Callable[..., Any], *arguments: Any, doing: str, keys: list[Any]) -> Any:
    try:
        return function(*arguments)
    except StopIteration as error:  # left alone, it could pass for the end of the epoch
        raise RuntimeError(f"StopIteration while {doing} {name_samples(keys)}") from error
    except Exception as error:
        explain(error, f"while {doing} {name_samples(keys)}")
        raise
