"""Deliver batches as PyTorch tensors."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from d2lloader.arrays import is_numeric_array, to_numpy
from d2lloader.loading.backend import Backend


class TorchBackend(Backend):
    tuples = list
    lists_are_fields = True

    def draw_seed(self, generator: torch.Generator | None = None) -> int:
        device = "cpu" if generator is None else generator.device
        return int(torch.randint(2**53, (), generator=generator, device=device))

    @contextmanager
    def seeded(self, rng: np.random.Generator) -> Iterator[None]:
        # Not torch.manual_seed, which also seeds every GPU and takes a hundred times as long.
        state = torch.default_generator.get_state()
        torch.default_generator.manual_seed(int(rng.integers(2**63)))
        try:
            with super().seeded(rng):
                yield
        finally:
            torch.default_generator.set_state(state)

    def stack(self, arrays: Sequence[Any]) -> Any:
        if all(isinstance(array, torch.Tensor) for array in arrays):
            return torch.stack(list(arrays))
        return super().stack(arrays)

    def convert(self, field: Any) -> Any:
        if isinstance(field, torch.Tensor) or not is_numeric_array(field):
            return field
        array = to_numpy(field)
        # torch can share only memory that is writable, in this machine's byte order, and forwards.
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
        return field.to(device) if isinstance(field, torch.Tensor) else field
