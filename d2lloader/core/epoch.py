"""Passes over a loader, and the cursor that alone knows where they have got to (lesson 13)."""

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, replace
from typing import Any, Generic

from typing_extensions import TypeVar

from d2lloader.arguments import Indices
from d2lloader.core.result import Result
from d2lloader.samplers.batches import Plan

T_co = TypeVar("T_co", covariant=True, default=Any)


@dataclass(frozen=True, eq=False)
class Place:
    """Where a pass starts: an epoch, and how many of its batches are already done."""

    epoch: int
    position: int = 0
    carried: Indices | None = None  # what rolled over into it; None to work that out from the seed
    checksum: int | None = None  # of the plan that a saved place was part of the way through
    then: "Place | None" = None  # where the next pass starts, if peeks have used up some epochs


@dataclass(eq=False)
class Pass:
    """One `iter(loader)`. Its position counts the batches handed over, and not those fetched."""

    start: Place
    plan: Plan | None  # a stream has none
    position: int
    is_open: bool = True
    is_loop: bool = False  # it has given two batches in a row, so it is more than a peek
    is_finished: bool = False


class Cursor:
    """Knows where the next pass starts, and which pass is the training loop's."""

    def __init__(self, coming: Place) -> None:
        self.coming = coming
        self.passes: list[Pass] = []  # the one that moved last is at the end

    def set_epoch(self, epoch: int) -> None:
        # Loops often call this before every epoch, and that must not undo a resume.
        if epoch != self.coming.epoch:
            carried = {each.start.epoch: each.start.carried for each in self.passes}
            self.coming = Place(epoch, carried=carried.get(epoch))
        self.passes = []

    def begin(self, plan: Plan | None) -> Pass:
        self.passes = [each for each in self.passes if each.is_open]
        self.passes.append(Pass(self.coming, plan, self.coming.position))
        return self.passes[-1]

    def follow(self, current: Pass, results: Iterable[Result]) -> Generator[Result, None, None]:
        """Keep count of a pass's results, and pass on those that hold a batch or an error."""
        for result in results:
            if result.error is None:  # a failed batch is not counted, so a resumed run tries again
                self._advance(current, result.position + 1)
            if result.has_batch or result.error is not None:
                yield result
            if result.has_batch or result.ends_epoch:
                self.use_up(current)
            if result.ends_epoch:
                return
        self.use_up(current)
        current.is_finished = True

    def _advance(self, current: Pass, position: int) -> None:
        if not self.passes or self.passes[-1] is not current:
            self.passes = [each for each in self.passes if each is not current] + [current]
        elif current.position > current.start.position:
            current.is_loop = True
        current.position = max(current.position, position)  # a stream replays up to its place

    def use_up(self, current: Pass) -> None:
        """Make the next pass a new epoch, unless the caller has already chosen another."""
        if self.coming is current.start:
            leftover = None if current.plan is None else current.plan.leftover
            self.coming = current.start.then or Place(current.start.epoch + 1, carried=leftover)

    def training_pass(self) -> Pass | None:
        """A peek or an evaluation inside the training loop does not take its place."""

        def claim(each: Pass) -> tuple[bool, ...]:
            return each.is_loop and each.is_open, each.is_loop or each.is_finished, each.is_open

        return max(reversed(self.passes), key=claim, default=None)

    def __getstate__(self) -> dict[str, object]:
        """A copy has none of the iterators, so none of its passes can go on."""
        current = self.training_pass()
        passes = [] if current is None else [replace(current, is_open=False)]
        return {"coming": self.coming, "passes": passes}


class Epoch(Generic[T_co]):
    """What `iter(loader)` returns: one epoch's batches, which knows how many there are."""

    def __init__(
        self, current: Pass, results: Generator[Result, None, None], count: Callable[[], int]
    ) -> None:
        self.current, self._results, self._count = current, results, count
        self._was_interrupted = False
        self.work: tuple[int, float, float] | None = None  # behind the last batch, for `profile`

    def __iter__(self) -> "Epoch[T_co]":
        return self

    def __len__(self) -> int:
        return self._count()

    def __next__(self) -> T_co:
        if self._was_interrupted:
            self._was_interrupted = False
            raise RuntimeError("this epoch was interrupted and cannot go on. Start a new pass.")
        self.current.is_open = False  # unless a batch comes
        try:
            result = next(self._results)
        except BaseException as error:
            self._was_interrupted = not isinstance(error, StopIteration)
            raise
        if result.error is not None:
            try:
                raise result.error
            finally:
                result.error = None  # its traceback holds this frame, and so the workers
        self.current.is_open, self.work = True, result.work
        return result.batch

    def close(self) -> None:
        """Give up the rest of the epoch. Dropping the iterator does the same."""
        self.current.is_open = False
        self._results.close()

    def __del__(self) -> None:
        self.current.is_open = False
