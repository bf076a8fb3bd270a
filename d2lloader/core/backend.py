"""Deliver: all that the loader needs to know of a framework. This one is NumPy's."""

import random
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np

from d2lloader.arrays import Array, is_array, to_numpy
from d2lloader.randomness import draw_seed


class Backend:
    """Seeds, stacks and converts. `d2lloader.torch` and `d2lloader.mxnet` each subclass it."""

    tuples: type = tuple  # what a batch of tuples is delivered as
    lists_are_fields = False  # whether [1, 2] is two fields, or one array

    def draw_seed(self) -> int:
        return draw_seed()

    def snapshot(self) -> "Backend":
        """This backend, holding any settings of the calling thread that workers must share."""
        return self

    def settings(self) -> AbstractContextManager[Any]:
        """Put a snapshot's settings into force on a worker."""
        return nullcontext()

    def start_process(self, dataset: Any, number: int, count: int, seed: int) -> None:
        """Called in worker process `number` of `count`, whenever it has loaded a dataset."""

    def stack(self, arrays: Sequence[Any]) -> Array:
        return np.stack([to_numpy(array) for array in arrays])

    def convert(self, field: Any) -> Any:
        """Turn an array into this framework's kind, and leave anything else alone."""
        return to_numpy(field) if is_array(field) else field

    def checked_device(self, device: Any) -> Any:
        """The framework's own name for `device`, or an error if this computer lacks it."""
        if device not in (None, "cpu"):
            raise ValueError(f"NumPy has no device {device!r}. Use d2lloader.torch or .mxnet.")
        return None

    def move(self, field: Any, device: Any) -> Any:
        """Put an array of any kind on a checked device."""
        return self.convert(field)


@contextmanager
def seeded_globals(rng: np.random.Generator) -> Iterator[None]:
    """Seed the global generators from `rng` for a while, then put them back as they were."""
    restore: list[tuple[Callable[[Any], Any], Any]] = [
        (random.setstate, random.getstate()),
        (np.random.set_state, np.random.get_state()),
    ]
    words = rng.integers(2**32, size=6)
    random.seed(words[:2].tobytes())
    np.random.seed(words[2:5])
    # Any loader may be given a dataset that uses torch, but none imports it for that.
    if generator := getattr(sys.modules.get("torch"), "default_generator", None):
        restore.append((generator.set_state, generator.get_state()))
        generator.manual_seed(int(words[5]))  # torch.manual_seed would seed every GPU too
    try:
        yield
    finally:
        for set_state, state in restore:
            set_state(state)
