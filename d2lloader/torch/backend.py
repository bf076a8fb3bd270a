"""Deliver batches as PyTorch tensors."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch.utils.data._utils import worker

from d2lloader.arrays import is_numeric_array, to_numpy
from d2lloader.core.backend import Backend

SHAREABLE = set(map(np.dtype, ["float32", "int64", "uint8"]))  # the usual types, for a quick look


class TorchBackend(Backend):
    tuples = list
    lists_are_fields = True

    def __init__(self, worker_init_fn: Callable[[int], Any] | None = None) -> None:
        self.worker_init_fn, self.default_dtype = worker_init_fn, torch.get_default_dtype()

    def snapshot(self) -> Backend:
        return TorchBackend(self.worker_init_fn)

    def draw_seed(self, generator: torch.Generator | None = None) -> int:
        device = "cpu" if generator is None else generator.device
        return int(torch.randint(2**53, (), generator=generator, device=device))

    def start_process(self, dataset: Any, number: int, count: int, seed: int) -> None:
        torch.set_default_dtype(self.default_dtype)
        # torch has no public way to say what get_worker_info() should return.
        worker._worker_info = worker.WorkerInfo(
            id=number, num_workers=count, seed=seed, dataset=dataset
        )
        if self.worker_init_fn is not None:
            torch.default_generator.manual_seed(seed)  # recipes read it back as initial_seed()
            self.worker_init_fn(number)

    def stack(self, arrays: Sequence[Any]) -> Any:
        if all(isinstance(array, torch.Tensor) for array in arrays):
            return torch.stack(list(arrays))
        return super().stack(arrays)

    def convert(self, field: Any) -> Any:
        # torch can share only memory that is writable, in this machine's byte order, and forwards.
        if type(field) is np.ndarray and field.flags.carray and field.dtype in SHAREABLE:
            return torch.from_numpy(field)
        is_scalar = isinstance(field, np.number | np.bool_)
        if isinstance(field, torch.Tensor) or not (is_scalar or is_numeric_array(field)):
            return field
        array = to_numpy(field)
        return torch.from_numpy(np.require(array, array.dtype.newbyteorder("="), ["C", "W"]))

    def checked_device(self, device: Any) -> torch.device | None:
        if device is None:
            return None
        try:
            return torch.empty(0, device=device).device
        except (AssertionError, RuntimeError, ImportError) as error:
            raise ValueError(
                f'this computer has no device "{device}" that torch can use. '
                "Pass device=try_gpu() to use a GPU only where there is one."
            ) from error

    def move(self, field: Any, device: Any) -> Any:
        field = self.convert(field)
        return field.to(device) if callable(getattr(field, "to", None)) else field
