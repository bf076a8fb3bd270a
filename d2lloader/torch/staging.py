"""Copy each batch to a CUDA device while the one before it is in use (lesson 14)."""

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, field
from typing import Any

import torch

from d2lloader.arrays import map_fields
from d2lloader.core.result import Result


class Cuda:
    """The few CUDA calls that staging makes. The tests put a simulated device in its place."""

    def __init__(self, device: torch.device) -> None:
        self.device, self.side = device, torch.cuda.Stream(device)

    def pinned(self, size: int) -> torch.Tensor:
        return torch.empty(size, dtype=torch.uint8, device="cpu", pin_memory=True)

    def start_copy(self, pinned: torch.Tensor) -> torch.Tensor:
        with torch.cuda.stream(self.side):
            return pinned.to(self.device, non_blocking=True)

    def mark(self) -> Any:
        """An event that happens once every copy started so far has finished."""
        return self.side.record_event()

    def hand_over(self, copied: Any, tensors: list[torch.Tensor]) -> None:
        """Make the caller's stream, and not the caller, wait for the copies."""
        current = torch.cuda.current_stream(self.device)
        current.wait_event(copied)
        for tensor in tensors:
            # It was allocated on the side stream, which would otherwise reuse its memory as soon
            # as Python let go of it, while the caller's queued work may still be reading it.
            tensor.record_stream(current)


@dataclass
class _Slot:
    """Pinned buffers for one batch, and the event after which they may be filled again."""

    buffers: list[torch.Tensor] = field(default_factory=list)
    copied: Any = None


class Staging:
    """Two slots, used in turn: one can be filled while the other is still being copied."""

    def __init__(self, cuda: Cuda) -> None:
        self.cuda, self._slots = cuda, [_Slot(), _Slot()]

    def one_ahead(
        self, results: Iterable[Result], convert: Callable[[Any], Any]
    ) -> Generator[Result, None, None]:
        results = iter(results)
        ready = self._start(next(results, None), convert)
        while ready is not None:
            result, copied, tensors = ready
            failure = None
            try:
                ready = self._start(next(results, None), convert)
            except Exception as error:  # it belongs to the next batch, so this one goes first
                failure = error
            self.cuda.hand_over(copied, tensors)
            yield result
            if failure is not None:
                raise failure

    def _start(
        self, result: Result | None, convert: Callable[[Any], Any]
    ) -> tuple[Result, Any, list[torch.Tensor]] | None:
        if result is None:
            return None
        self._slots.reverse()
        slot = self._slots[0]
        tensors: list[torch.Tensor] = []
        if slot.copied is not None:
            slot.copied.synchronize()  # or we would overwrite bytes that are yet to be sent

        def send(value: Any) -> Any:
            value = convert(value)
            if not _can_stage(value):
                return value.to(self.cuda.device) if callable(getattr(value, "to", None)) else value
            tensors.append(self.cuda.start_copy(self._fill(slot, len(tensors), value)))
            return tensors[-1]

        try:
            result.batch = map_fields(send, result.batch)
        finally:
            slot.copied = self.cuda.mark()
        return result, slot.copied, tensors

    def _fill(self, slot: _Slot, number: int, tensor: torch.Tensor) -> torch.Tensor:
        size = tensor.numel() * tensor.element_size()
        if number == len(slot.buffers) or len(slot.buffers[number]) < size:
            # Pinning is slow, so a buffer only ever grows. Made outside inference mode, so that
            # an evaluation does not leave training with a buffer that it may not write to.
            with torch.inference_mode(False):
                slot.buffers[number : number + 1] = [self.cuda.pinned(size)]
        return slot.buffers[number][:size].view(tensor.dtype).view(tensor.shape).copy_(tensor)


def _can_stage(value: Any) -> bool:
    if type(value) is not torch.Tensor or value.device.type != "cpu" or value.requires_grad:
        return False
    plain = value.layout is torch.strided and not (value.is_nested or value.is_quantized)
    return plain and value.numel() > 0
