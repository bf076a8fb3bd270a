"""Deliver: hand each fetched batch to the training loop, in its framework and on its device."""

from collections.abc import Generator, Iterable
from typing import Any

from d2lloader.arrays import map_fields
from d2lloader.core.backend import Backend
from d2lloader.core.fetch import Fetched
from d2lloader.transforms.deferred import KeepBytes


class Delivery:
    """Delivery to ordinary memory. The frameworks subclass it for devices and pinned memory."""

    device: Any = None
    remote = False  # whether batches cross to a device, so that it pays to send bytes

    def __call__(
        self,
        outcomes: Iterable[Fetched],
        backend: Backend,
        converts: bool,
        deferred: KeepBytes | None,
    ) -> Generator[Fetched, None, None]:
        """`converts` is False after a collate_fn, whose arrays are left alone unless they move."""
        for fetched in outcomes:
            if self.device is not None:
                fetched.batch = map_fields(lambda f: backend.move(f, self.device), fetched.batch)
            elif converts:
                fetched.batch = map_fields(backend.convert, fetched.batch)
            yield self.finish(fetched, deferred)

    def finish(self, fetched: Fetched, deferred: KeepBytes | None) -> Fetched:
        if deferred is not None and fetched.has_batch:
            fetched.batch = deferred.finish(fetched.batch, self.to_floats)
        return fetched

    def to_floats(self, images: Any, normalize: Any) -> Any:
        """`ToTensor`, and then `normalize` if there is one, on the device."""
        raise NotImplementedError
