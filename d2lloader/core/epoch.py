"""One pass over a loader: what `iter(loader)` returns."""

from collections.abc import Callable, Generator
from typing import Any

from d2lloader.core.fetch import Fetched


class Epoch:
    """An iterator over one epoch's batches that knows how many there are."""

    def __init__(self, outcomes: Generator[Fetched, None, None], length: Callable[[], int]) -> None:
        self._outcomes, self._length = outcomes, length
        self.running, self._broken = True, False
        self.work: tuple[int, float, float] | None = None  # behind the last batch, for `profile`

    def __iter__(self) -> "Epoch":
        return self

    def __len__(self) -> int:
        return self._length()

    def __next__(self) -> Any:
        if self._broken:
            self._broken = False
            raise RuntimeError("this epoch was interrupted and cannot go on. Start a new pass.")
        self.running = False
        try:
            fetched = next(self._outcomes)
        except BaseException as error:
            self._broken = not isinstance(error, StopIteration)  # or it would seem to have ended
            raise
        if fetched.error is not None:
            try:
                raise fetched.error
            finally:
                fetched.error = None  # its traceback holds this frame, and so the workers
        self.running, self.work = True, fetched.work
        return fetched.batch

    def close(self) -> None:
        """Give up the rest of the epoch. Dropping the iterator does the same."""
        self.running = False
        self._outcomes.close()
