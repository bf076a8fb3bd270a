"""One pass over a loader: what `iter(loader)` returns."""

from collections.abc import Generator
from typing import Any


class Epoch:
    """An iterator over one epoch's batches that knows how many there are."""

    def __init__(self, batches: Generator[Any, None, None], length: int) -> None:
        self._batches, self._length = batches, length
        self.running = True

    def __iter__(self) -> "Epoch":
        return self

    def __len__(self) -> int:
        return self._length

    def __next__(self) -> Any:
        try:
            return next(self._batches)
        except BaseException:
            self.running = False
            raise

    def close(self) -> None:
        """Give up the rest of the epoch. Dropping the iterator does the same."""
        self.running = False
        self._batches.close()
