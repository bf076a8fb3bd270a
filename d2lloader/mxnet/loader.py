"""Our DataLoader, with the arguments of Gluon's."""

from collections.abc import Callable, Iterable
from typing import Any

from mxnet import context, gluon

from d2lloader.arguments import translate
from d2lloader.core import loader
from d2lloader.mxnet.backend import GluonBackend
from d2lloader.mxnet.delivery import GluonDelivery

NO_EARLY_START = "an epoch starts only when you iterate. Leave out auto_reload and refresh()."


class DataLoader(loader.DataLoader, gluon.data.DataLoader):
    """A replacement for `gluon.data.DataLoader`, with its arguments, structures and dtypes.

    It adds the keywords of `d2lloader.DataLoader`, and `device`, the context where the batches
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
        pin_memory: bool = False,
        pin_device_id: int = 0,
        prefetch: int | None = None,
        thread_pool: bool = False,
        timeout: float | None = 120,
        auto_reload: bool = False,
        *,
        device: Any = None,
        **options: Any,
    ) -> None:
        if batch_size is None and batch_sampler is None:
            raise ValueError("there is no batch size. Pass batch_size, or a batch_sampler.")
        if auto_reload:
            raise ValueError(NO_EARLY_START)
        if batchify_fn is not None:
            translate(options, "batchify_fn", collate_fn=batchify_fn)
        if thread_pool:
            translate(options, "thread_pool=True", worker_type="thread")
        device = self._backend.checked_device(device)
        if pin_memory and (device is None or device.device_type == "cpu"):
            device = context.cpu_pinned(pin_device_id)
        self._delivery = GluonDelivery(device)
        super().__init__(
            dataset,
            1 if batch_size is None else batch_size,
            shuffle,
            sampler=sampler,
            batch_sampler=batch_sampler,
            last_batch="keep" if last_batch is None else last_batch,
            num_workers=num_workers,
            prefetch=prefetch,
            timeout=timeout,
            **options,
        )

    def refresh(self) -> None:
        """Refused. Gluon's version would quietly start an epoch that nobody reads."""
        raise ValueError(NO_EARLY_START)

    def clean(self) -> None:
        """Gluon's name for `close`."""
        self.close()
