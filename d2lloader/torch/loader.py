"""Our DataLoader, with the arguments of torch's."""

from collections.abc import Callable, Iterable
from typing import Any

import torch

from d2lloader.arguments import whole_number
from d2lloader.core import loader
from d2lloader.core.epoch import T_co
from d2lloader.core.synonyms import agreed
from d2lloader.torch.backend import TorchBackend


class DataLoader(loader.DataLoader[T_co]):
    """A replacement for `torch.utils.data.DataLoader`, with its arguments, structures and dtypes.

    It takes every argument of `d2lloader.DataLoader`, and those below. The manual's page on
    switching loaders lists every difference from torch's.

    Args:
        device: where the batches arrive, such as "cuda" or `try_gpu()`.
        pin_memory: put batches that stay on the host in pinned memory. Without CUDA, it only warns.
        drop_last: the same as `last_batch="discard"`.
        timeout: seconds that a worker may spend on one batch, or 0 or None for no limit.
        worker_init_fn: called with a worker's number each time that it loads the dataset. It makes
            the workers processes.
        multiprocessing_context: "spawn", or its context, makes the workers processes. Any other is
            refused.
        generator: a torch generator to draw `seed` from, once, when the loader is made.
        prefetch_factor: how many batches may be fetched ahead for each worker.
        persistent_workers: keep the workers between epochs.
        pin_memory_device: has no effect, but any device other than CUDA is refused.
        in_order: has no effect. Batches always come in the planned order.
    """

    _backend: TorchBackend = TorchBackend()

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Iterable[Any] | None = None,
        batch_sampler: Iterable[Iterable[Any]] | None = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float | None = 120,
        worker_init_fn: Callable[[int], Any] | None = None,
        multiprocessing_context: Any = None,
        generator: "torch.Generator | None" = None,
        *,
        prefetch_factor: int | None = None,
        persistent_workers: bool = True,
        pin_memory_device: str = "",
        in_order: bool = True,  # False allows any order, and the planned one is among them
        device: Any = None,
        last_batch: str = "keep",
        prefetch: int | None = None,
        shuffle_buffer: int | None = None,
        seed: int | None = None,
        worker_type: str = "auto",
        on_error: str = "raise",
        rank: int | None = None,
        world_size: int | None = None,
        distributed: bool | None = None,
        even_shards: bool = True,
    ) -> None:
        self._backend = TorchBackend(worker_init_fn, device, pin_memory)
        self._keeps_workers = persistent_workers
        if drop_last:
            given = None if last_batch == "keep" else last_batch
            last_batch = agreed("last_batch", given, "drop_last=True", means="discard")
        if prefetch_factor is not None:
            if not num_workers:
                raise ValueError("prefetch_factor needs a worker. Pass num_workers=1 or more.")
            depth = whole_number("prefetch_factor", prefetch_factor, minimum=0) * num_workers
            prefetch = agreed("prefetch", prefetch, "prefetch_factor", means=depth)
        if generator is not None:
            seed = agreed("seed", seed, "generator", means=self._backend.draw_seed(generator))
        if worker_init_fn is not None:
            worker_type = agreed("worker_type", worker_type, "worker_init_fn", means="process")
        if multiprocessing_context is not None:
            _check_start_method(multiprocessing_context)
            theirs = "multiprocessing_context"
            worker_type = agreed("worker_type", worker_type, theirs, means="process")
        if pin_memory_device and not pin_memory_device.startswith("cuda"):
            raise ValueError("memory can be pinned only for CUDA. Leave out pin_memory_device.")
        super().__init__(
            dataset,
            batch_size,
            False if shuffle is None else shuffle,
            sampler=sampler,
            batch_sampler=batch_sampler,
            last_batch=last_batch,
            shuffle_buffer=shuffle_buffer,
            collate_fn=collate_fn,
            seed=seed,
            num_workers=num_workers,
            worker_type=worker_type,
            prefetch=prefetch,
            timeout=None if timeout == 0 else timeout,
            on_error=on_error,
            rank=rank,
            world_size=world_size,
            distributed=distributed,
            even_shards=even_shards,
        )

    drop_last = property(lambda self: self._planner.options.last_batch == "discard")


def _check_start_method(context: Any) -> None:
    method = context if isinstance(context, str) else context.get_start_method()
    if method != "spawn":
        raise ValueError(
            f'multiprocessing_context is "{method}", but workers always start afresh, as with '
            '"spawn". Leave it out: lambdas and classes from a notebook work without fork.'
        )
