"""Our DataLoader, with the arguments of torch's."""

from collections.abc import Callable, Iterable
from typing import Any

from d2lloader.loading import loader
from d2lloader.torch.backend import TorchBackend


class DataLoader(loader.DataLoader):
    """`d2lloader.DataLoader`, giving the structures and dtypes that torch's own loader gives.

    `drop_last=True` is `last_batch="discard"`, and `device` is where the batches arrive.
    """

    _backend = TorchBackend()

    def __init__(
        self,
        dataset: Any,
        batch_size: int = 1,
        shuffle: bool | None = None,
        sampler: Iterable[Any] | None = None,
        batch_sampler: Iterable[Iterable[Any]] | None = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        *,
        drop_last: bool = False,
        last_batch: str | None = None,
        device: Any = None,
        **options: Any,
    ) -> None:
        if drop_last and last_batch not in (None, "discard"):
            raise ValueError(
                f"drop_last=True contradicts last_batch={last_batch!r}. Pass only one."
            )
        self.device = self._backend.checked_device(device)
        super().__init__(
            dataset,
            batch_size,
            False if shuffle is None else shuffle,
            sampler=sampler,
            batch_sampler=batch_sampler,
            last_batch=("discard" if drop_last else "keep") if last_batch is None else last_batch,
            collate_fn=collate_fn,
            num_workers=num_workers,
            **options,
        )
