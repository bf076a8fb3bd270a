"""Checks for lessons 11, 12 and 14: overlap, workers and devices. Their clocks are pretend ones."""

import copy
import io
import mmap
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np

from d2lloader.arrays import is_torch
from d2lloader.course.checks.calling import Answer, Crash, Result, require_end, run
from d2lloader.course.checks.comparing import compare
from d2lloader.course.checks.grading import WrongAnswer, exercise, require


@exercise
def time_per_batch(answer: Answer) -> None:
    compare(
        answer,
        [
            (30, 10, 1),
            (35, 10, 2),
            (30, 10, 6),
            (4, 50, 1),
            (100, 7, 3),
            (0.9, 0.2, 4),
            (9, 8.5, 2),
        ],
        lambda load, compute, workers: max(load / workers, compute),
        {
            "Batches cannot come faster than they are loaded.": lambda _, compute, __: compute,
            "The loop cannot go faster than the model.": lambda load, _, workers: load / workers,
            "That is the faster of loading and computing. The loop waits for the slower.": (
                lambda load, compute, workers: min(load / workers, compute)
            ),
            "Loading and computing happen at the same time, so do not add them.": (
                lambda load, compute, workers: load / workers + compute
            ),
            "Several workers load several batches at once. Use num_workers.": (
                lambda load, compute, _: max(load, compute)
            ),
            "Workers share the loading, but not the computing.": (
                lambda load, compute, workers: max(load, compute) / workers
            ),
        },
    )
    compare(
        answer,
        [(30, 10, 0), (4, 50, 0), (0.25, 1.5, 0)],
        lambda load, compute, _: load + compute,
        {"With no worker, the two take turns.": lambda load, compute, _: max(load, compute)},
    )


class PretendLoop:
    """A loader, a step and a clock. Loading and stepping move the clock on, and take no time."""

    def __init__(self, waits: list[float], steps: list[float]) -> None:
        self.waits, self.steps, self.now = waits, steps, 100.0
        self.batches = [(np.full((2, 3), place), np.arange(2)) for place in range(len(waits))]
        self.events: list[str] = []
        self.clock_was_read = False

    def __len__(self) -> int:
        return len(self.batches)

    def __iter__(self) -> Iterator[Any]:
        for wait, batch in zip(self.waits, self.batches):
            self.now += wait
            self.events.append("load")
            yield batch

    def step(self, batch: Any) -> None:
        done = self.events.count("step")
        require(done < len(self), "you called step more often than there are batches.")
        require(
            isinstance(batch, tuple | list) and batch and batch[0] is self.batches[done][0],
            f"call number {done + 1} of step did not get batch number {done + 1}. "
            "Call step(batch) once for each batch.",
        )
        self.now += self.steps[done]
        self.events.append("step")

    def clock(self) -> float:
        self.clock_was_read = True
        return self.now


@exercise
def waiting_time(answer: Answer) -> None:
    def attempt(waits: list[float], steps: list[float]) -> Result:
        loop = PretendLoop(waits, steps)
        result = answer(loop, loop.step, loop.clock)
        result.number()
        require(loop.clock_was_read, "you never called clock(). Read the time with it.")
        require(loop.events.count("step") == len(loop), "call step(batch) once for each batch.")
        require(
            loop.events == ["load", "step"] * len(loop),
            "go through the loader once, and call step on each batch before you ask for the next. "
            "A loader may work during the step, so the waits depend on that.",
        )
        return Result(result.value, f"with waits of {waits} and steps of {steps}, your total")

    compare(
        attempt,
        [([3, 5, 4], [1, 2, 7]), ([9.5, 1, 0, 0.25], [7, 7, 2.5, 7]), ([250.5], [20])],
        lambda waits, _: sum(waits),
        {
            "That includes the steps' time. Leave it out.": lambda waits, steps: sum(waits + steps),
            "That is the time of the steps, and not of the waiting.": lambda _, steps: sum(steps),
            "The waiting happens in the for statement, when it asks for a batch.": lambda *_: 0,
            "The wait for the first batch counts too.": lambda waits, _: sum(waits[1:]),
            "That is only the last wait. Add them all up.": lambda waits, _: waits[-1],
            "That is the mean wait. Return the total.": lambda waits, _: np.mean(waits),
            "Each wait is measured from the very start. Read the clock again after each step.": (
                lambda waits, steps: sum(np.cumsum(waits) + np.cumsum(steps) - steps)
            ),
            "Read the clock again after the step, and not before it.": (
                lambda waits, steps: sum(waits + steps[:-1])
            ),
        },
    )


@exercise
def best_speedup(answer: Answer) -> None:
    compare(
        answer,
        [
            (8, 2, 1.0),
            (8, 2, 0.1),
            (8, 2, 0.8),
            (1, 4, 1.0),
            (3, 16, 0.5),
            (20, 3, 0.35),
            (2, 1, 0.9),
        ],
        lambda workers, cores, busy: min(workers, cores / busy),
        {
            "Together the workers would need more cores than there are.": lambda workers, *_: (
                workers
            ),
            "A worker that is waiting needs no core.": lambda workers, cores, _: min(
                workers, cores
            ),
            "That is the cores' limit. The number of workers is a limit too.": (
                lambda _, cores, busy: cores / busy
            ),
        },
    )


@exercise
def Records(answer: Answer) -> None:
    rng = np.random.default_rng(0)
    # Zeros and line ends are ordinary bytes in a record.
    small = b"\0a\0\0" + b" \r\n\n" + rng.bytes(28)
    with ExitStack() as cleanup:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))

        def opened(name: str, contents: bytes) -> Result:
            Path(folder, name).write_bytes(contents)
            dataset = answer(Path(folder, name))
            cleanup.callback(_let_go_of_files, dataset.value)
            return dataset

        dataset = opened("small", small)
        _pickled(dataset, "when it is new", "Keep the path, and open the file later.")
        _require_records(dataset, small, [2, 0, 8, 1, 1, 5])
        advice = "Close the file each time, or leave it out in __getstate__."
        _pickled(dataset, "once it has been read", advice)
        require_end(dataset, len(small) // 4)

        large = rng.bytes(4004) * 500  # 2 MB, which is far more than a file's buffer holds
        big = opened("large", large)
        require(
            _peak_memory(big, len(large) // 4 - 1) < len(large) // 2,
            "getting one record reads the whole file, or most of it. Seek, and read 4 bytes.",
        )
        _require_records(big, large, [70_001, 3, len(large) // 4 - 1])
        require(
            len(_pickled(big, "once it has been read", advice)) < len(large) // 2,
            "pickling it copies the whole file. Keep only the path, and read one record at a time.",
        )
        # deepcopy takes the same steps as pickle, and unpickling would replace the class's methods.
        twin = run(f"a pickled copy of {big.source}", copy.deepcopy, big.value)
        cleanup.callback(_let_go_of_files, twin.value)
        _require_records(twin, large, [7])
        _require_records(big, large, [9])
        for records, count in [(dataset, len(small) // 4), (big, len(large) // 4)]:
            length = records.length()
            require(length == count, f"for {count:,} records, your length is {length:,}.")
        require_end(big, len(large) // 4)


def _require_records(dataset: Result, contents: bytes, indices: list[int]) -> None:
    for index in indices:
        record, expected = dataset.at(index), contents[4 * index : 4 * index + 4]
        record.should_be(isinstance(record.value, bytes), "of the type bytes")
        record.should_be(record.value == expected, f"{expected!r}, the 4 bytes from 4 * {index} on")


def _pickled(dataset: Result, when: str, advice: str) -> bytes:
    import cloudpickle

    try:
        return run(f"pickling {dataset.source}", cloudpickle.dumps, dataset.value).value
    except Crash as crash:
        if "pickle" not in str(crash.error):
            raise
        raise WrongAnswer(f"it cannot be pickled {when} ({crash.error}). {advice}") from None


def _peak_memory(dataset: Result, index: int) -> int:
    """How many more bytes are in use, at the most, while one item is read."""
    was_tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    try:
        tracemalloc.reset_peak()
        before = tracemalloc.get_traced_memory()[0]
        dataset.at(index)
        return tracemalloc.get_traced_memory()[1] - before
    finally:
        if not was_tracing:
            tracemalloc.stop()


def _let_go_of_files(dataset: Any) -> None:
    """Windows cannot delete a file that the student's dataset still has open or mapped."""
    attributes = getattr(dataset, "__dict__", {})
    for name, held in list(attributes.items()):
        if isinstance(held, io.IOBase | mmap.mmap):
            with suppress(BufferError):  # an array still points into the map
                held.close()
        elif isinstance(held, np.ndarray):
            attributes[name] = None


@exercise
def device_seconds(answer: Answer) -> None:
    def attempt(earlier: float, seconds: float) -> Result:
        now, queued, calls = 50.0, earlier, 0

        def work() -> None:
            nonlocal queued, calls
            queued, calls = queued + seconds, calls + 1

        def synchronize() -> None:
            nonlocal now, queued
            now, queued = now + queued, 0

        result = answer(work, synchronize, lambda: now)
        result.number()
        require(calls, "you never called work().")
        case = f"with {earlier} seconds of earlier work and {seconds} of this work, your result"
        return Result(result.value, case)

    compare(
        attempt,
        [(0, 5), (7, 2), (0.5, 0.125), (3, 400)],
        lambda _, seconds: seconds,
        {
            "No work ended between your two readings of the clock. work() only queues it, and "
            "synchronize() waits for it.": lambda earlier, seconds: 0,
            "That includes work queued before yours. Wait for it before you start the clock.": (
                lambda earlier, seconds: earlier + seconds
            ),
            "Subtract the earlier time from the later one.": lambda _, seconds: -seconds,
        },
    )


@exercise
def finish_on_device(answer: Answer) -> None:
    import torch

    def case(shape: tuple[int, ...], top: int) -> tuple[Any, ...]:
        images = rng.integers(top, size=shape, dtype=np.uint8)
        mean, std = rng.uniform(0.1, 0.6, (2, 3)).astype(np.float32)
        return images, mean, std

    def attempt(*arrays: np.ndarray) -> Result:
        result = answer(*map(torch.from_numpy, arrays))
        result.should_be(is_torch(result.value), "a tensor, since NumPy cannot work on a device")
        return result

    def right(images: np.ndarray, mean: np.ndarray, std: np.ndarray) -> np.ndarray:
        return np.moveaxis((images / 255 - mean) / std, 3, 1)

    rng = np.random.default_rng(0)
    mistakes: dict[str, Callable[..., Any]] = {
        "Divide by 255 first.": lambda images, mean, std: right(255.0 * images, mean, std),
        "Put the channels first.": lambda images, mean, std: (images / 255 - mean) / std,
        "The height and the width are swapped.": (
            lambda images, mean, std: right(images, mean, std).swapaxes(2, 3)
        ),
        "The means went along the width, the last axis. Give them the shape (3, 1, 1).": (
            lambda images, mean, std: (np.moveaxis(images, 3, 1) / 255 - mean) / std
        ),
    }
    # At a width of 3 that last mistake raises no error, so it can be seen and named.
    narrow = [case((2, 5, 3, 3), 256), case((4, 2, 3, 3), 200)]
    compare(attempt, narrow, right, mistakes, read=Result.array)
    compare(attempt, [case((1, 4, 6, 3), 256), case((3, 2, 5, 3), 2)], right, {}, read=Result.array)
