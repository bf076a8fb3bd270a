"""Checks for lessons 11, 12 and 14: overlap, workers and devices. Their clocks are pretend ones."""

import tempfile
import tracemalloc
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from d2lloader.course.checks.grading import close, exercise, require


@exercise
def time_per_batch(answer: Any) -> None:
    for load, compute, workers in [(30, 10, 0), (30, 10, 1), (35, 10, 2), (30, 10, 6), (4, 50, 1)]:
        got = answer(load, compute, workers)
        case = (
            f"for {load} ms of loading, {compute} of computing and {workers} workers you gave {got}"
        )
        if not workers:
            require(close(got, load + compute), f"{case}. With no worker, the two take turns.")
            continue
        if close(got, max(load / workers, compute)):
            continue
        require(
            not close(got, compute), f"{case}. Batches cannot come faster than they are loaded."
        )
        require(
            not close(got, load / workers), f"{case}. The loop cannot go faster than the model."
        )
        require(False, f"{case}. All work at the same time, so the slower side sets the pace.")


@exercise
def waiting_time(answer: Any) -> None:
    def attempt(loads: list[int], compute: int) -> None:
        now, stepped = [100], []

        def loader() -> Iterator[int]:
            for position, seconds in enumerate(loads):
                now[0] += seconds
                yield position

        def step(batch: int) -> None:
            now[0] += compute
            stepped.append(batch)

        got = answer(loader(), step, lambda: now[0])
        require(stepped == list(range(len(loads))), "call step(batch) once for each batch.")
        require(not close(got, now[0] - 100), "that includes the step's time. Leave it out.")
        require(not close(got, 0), "you measured nothing. The waiting is in the for statement.")
        require(
            close(got, sum(loads)),
            f"the waits were {loads}, and you gave {got}. Restart the clock after each step.",
        )

    attempt([3, 3, 3], 1)
    attempt([9, 1, 0, 2], 7)


@exercise
def best_speedup(answer: Any) -> None:
    for workers, cores, busy in [(8, 2, 1), (8, 2, 0.1), (8, 2, 0.8), (1, 4, 1), (3, 16, 0.5)]:
        got, expected = answer(workers, cores, busy), min(workers, cores / busy)
        case = (
            f"for {workers} workers on {cores} cores, busy {busy:.0%} of the time, you gave {got}"
        )
        if close(got, expected):
            continue
        require(not close(got, workers), f"{case}. Together they would need more cores than that.")
        require(not close(got, cores), f"{case}. A worker that is waiting needs no core.")
        require(False, f"{case}. The workers cannot do the work of more, nor can the cores.")


@exercise
def Records(answer: Any) -> None:
    import cloudpickle

    def pickled(dataset: Any, hint: str) -> bytes:
        try:
            return cloudpickle.dumps(dataset)
        except Exception:
            require(False, hint)
            raise

    contents = np.random.default_rng(0).bytes(2_000_000)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        (path := Path(folder, "records")).write_bytes(contents)
        dataset = answer(path)
        require(hasattr(dataset, "__getitem__"), "the dataset needs a __getitem__.")
        pickled(dataset, "it cannot be pickled when new. Keep the path, and open the file later.")
        require(dataset[2] == contents[8:12], "record i is the 4 bytes that start at 4 * i.")
        tracemalloc.start()
        try:
            dataset[5]
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        require(peak < len(contents), "each item reads the whole file. Seek, and read 4 bytes.")
        hint = "it cannot be pickled once it has been read, as it then holds an open file."
        packed = pickled(dataset, f"{hint} Close it each time, or leave it out in __getstate__.")
        require(
            len(packed) < 50_000, "the whole file is in memory. Read only the record asked for."
        )
        require(
            cloudpickle.loads(packed)[7] == contents[28:32], "a copy must read the same records."
        )


@exercise
def device_seconds(answer: Any) -> None:
    def attempt(earlier: int, work: int) -> None:
        now, queued = [0], [earlier]

        def synchronize() -> None:
            now[0] += sum(queued)
            queued.clear()

        got = answer(lambda: queued.append(work), synchronize, lambda: now[0])
        require(not close(got, 0), "that is only the time to queue the work. Wait for it to end.")
        require(
            not earlier or not close(got, earlier + work),
            "that includes work queued before yours. Wait for it before you start the clock.",
        )
        require(close(got, work), f"the work took {work} seconds, and you gave {got}.")

    attempt(0, 5)
    attempt(7, 2)


@exercise
def finish_on_device(answer: Any) -> None:
    import torch

    mean, std = torch.tensor([0.2, 0.4, 0.6]), torch.tensor([0.5, 0.25, 0.1])
    for shape in [(2, 5, 3, 3), (1, 4, 6, 3)]:  # the first is 3 wide, so that a slip broadcasts
        images = torch.from_numpy(
            np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
        )
        expected = ((images / 255 - mean) / std).permute(0, 3, 1, 2)
        got = answer(images.clone(), mean, std)
        require(torch.is_tensor(got), "return a tensor. NumPy cannot work on a device.")
        require(got.shape == expected.shape, f"you gave {tuple(got.shape)}. Put channels first.")
        require(got.max() < 20, f"your values reach {got.max():.0f}. Divide by 255 first.")
        require(
            not close(got, (images.permute(0, 3, 1, 2) / 255 - mean) / std)
            if shape[2] == 3
            else True,
            "the means went along the width, the last axis. Give them the shape (3, 1, 1).",
        )
        require(close(got, expected), "each channel should be (pixel / 255 - mean) / std.")
        require(got.dtype == torch.float32, f"the result is {got.dtype}. Models expect float32.")
