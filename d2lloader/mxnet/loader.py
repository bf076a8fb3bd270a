"""Our DataLoader, with the arguments of Gluon's."""

from collections.abc import Callable, Iterable
from typing import Any

from mxnet import gluon

from d2lloader.loading import loader
from d2lloader.mxnet.backend import GluonBackend


class DataLoader(loader.DataLoader, gluon.data.DataLoader):
    """`d2lloader.DataLoader`, giving the structures and dtypes that Gluon's own loader gives.

    `batchify_fn` is Gluon's name for `collate_fn`, and `device` is the context where the batches
    arrive. Gluon's class is a base only because `Estimator.fit` accepts nothing else.
    """

    _backend = GluonBackend()
    _worker_pool = None  # Gluon's destructor looks for it

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = None,
        shuffle: bool = False,
        sampler: Iterable[Any] | None = None,
        last_batch: str | None = None,
        batch_sampler: Iterable[Iterable[Any]] | None = None,
        batchify_fn: Callable[[Any], Any] | None = None,
        num_workers: int = 0,
        *,
        device: Any = None,
        **options: Any,
    ) -> None:
        if batch_size is None and batch_sampler is None:
            raise ValueError("there is no batch size. Pass batch_size, or a batch_sampler.")
        if batchify_fn is not None:
            if options.get("collate_fn") is not None:
                raise ValueError("batchify_fn and collate_fn are one thing. Pass only one.")
            options["collate_fn"] = batchify_fn
        self.device = self._backend.checked_device(device)
        super().__init__(
            dataset,
            1 if batch_size is None else batch_size,
            shuffle,
            sampler=sampler,
            batch_sampler=batch_sampler,
            last_batch="keep" if last_batch is None else last_batch,
            num_workers=num_workers,
            **options,
        )
