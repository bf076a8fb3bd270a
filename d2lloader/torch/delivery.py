"""Deliver batches to a torch device, or to pinned memory."""

from collections.abc import Generator, Iterable
from typing import Any

import torch

from d2lloader.arguments import warn
from d2lloader.arrays import map_fields
from d2lloader.core.backend import Backend
from d2lloader.core.delivery import Delivery
from d2lloader.core.fetch import Fetched
from d2lloader.torch.staging import Cuda, Staging
from d2lloader.transforms.deferred import KeepBytes


class TorchDelivery(Delivery):
    def __init__(self, device: torch.device | None, pin_memory: bool) -> None:
        self.device = device
        self.remote = device is not None and device.type != "cpu"
        if pin_memory and not torch.cuda.is_available():
            warn("pin_memory=True needs a CUDA device and there is none, so nothing is pinned.")
        # Batches on their way to a CUDA device always pass through pinned memory.
        self.pins = pin_memory and torch.cuda.is_available() and not self.remote
        self._staging: Staging | None = None
        self._statistics: dict[bytes, torch.Tensor] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_staging": None, "_statistics": {}}

    def __call__(
        self,
        outcomes: Iterable[Fetched],
        backend: Backend,
        converts: bool,
        deferred: KeepBytes | None,
    ) -> Generator[Fetched, None, None]:
        if self._staging is None and self.remote and self.device.type == "cuda":
            self._staging = Staging(Cuda(self.device))
        if self._staging is not None:
            for fetched in self._staging.one_ahead(outcomes, backend.convert):
                yield self.finish(fetched, deferred)
            return
        for fetched in super().__call__(outcomes, backend, converts, deferred):
            if self.pins:
                fetched.batch = map_fields(_pinned, fetched.batch)
            yield fetched

    def to_floats(self, images: Any, normalize: Any) -> Any:
        planes = images.permute(0, 3, 1, 2)
        floats = planes.to(torch.float32, memory_format=torch.contiguous_format).div_(255)
        if normalize is None:
            return floats
        return floats.sub_(self._kept(normalize.mean)).div_(self._kept(normalize.std))

    def _kept(self, values: Any) -> torch.Tensor:
        """Copied once, since an ordinary copy to the device waits for all its queued work."""
        if (key := values.tobytes()) not in self._statistics:
            self._statistics[key] = torch.tensor(values, device=self.device)
        return self._statistics[key]


def _pinned(field: Any) -> Any:
    return field.pin_memory() if hasattr(field, "pin_memory") else field
