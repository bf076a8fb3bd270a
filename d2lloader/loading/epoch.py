"""One pass over a loader: what `iter(loader)` returns."""

from collections.abc import Callable, Generator
from typing import Any

from d2lloader.loading.fetch import Fetched


class Epoch:
    """An iterator over one epoch's batches that knows how many there are."""

    def __init__(self, outcomes: Generator[Fetched, None, None], length: Callable[[], int]) -> None:
        self._outcomes, self._length = outcomes, length
        self.running = True
        self.work: tuple[int, float, float] | None = None  # behind the last batch, for `profile`

    def __iter__(self) -> "Epoch":
        return self

    def __len__(self) -> int:
        return self._length()

    def __next__(self) -> Any:
        try:
            fetched = next(self._outcomes)
        except BaseException:
            self.running = False
            raise
        self.work = fetched.work
        return fetched.batch

    def close(self) -> None:
        """Give up the rest of the epoch. Dropping the iterator does the same."""
        self.running = False
        self._outcomes.close()
