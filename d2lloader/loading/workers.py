"""Run: workers fetch batches ahead of the training loop, which receives them in order."""

import threading
import time
import weakref
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

from d2lloader.loading.errors import name_samples
from d2lloader.loading.fetch import Fetcher, Task


@dataclass
class Job:
    fetcher: Fetcher
    task: Task
    result: Future[Any] = field(default_factory=Future)
    workers: Any = None  # who was there to do it when it was submitted


class Worker:
    """A thread that takes jobs from a queue until it is handed None."""

    def __init__(self, jobs: SimpleQueue[Job | None]) -> None:
        self.busy: tuple[float, Task] | None = None  # since when, and with what
        # A daemon thread, because Python waits for any other kind at exit, even a stuck one.
        self.thread = threading.Thread(
            target=self._serve, args=[jobs], name="d2lloader", daemon=True
        )
        self.thread.start()

    def _serve(self, jobs: SimpleQueue[Job | None]) -> None:
        while job := jobs.get():
            if job.result.set_running_or_notify_cancel():
                try:
                    job.result.set_result(self._fetch(job))
                except BaseException as error:
                    job.result.set_exception(error)
                self.busy = None
            del job  # or an idle worker would keep its last batch alive

    def _fetch(self, job: Job) -> Any:
        self.busy = (time.monotonic(), job.task)
        return job.fetcher(job.task, seed_globals=False)


class Pool:
    """Some workers behind one queue. They start when first needed, and again after `close`."""

    def __init__(self, size: int, prefetch: int, timeout: float | None) -> None:
        self.size, self.prefetch, self.timeout = size, prefetch, timeout
        self._workers: list[Worker] = []

    def run(self, fetcher: Fetcher, tasks: Iterable[Task]) -> Generator[Any, None, None]:
        """Yield the tasks' batches in order, with at most `prefetch` more under way."""
        jobs = (self._submit(Job(fetcher, task)) for task in tasks)
        waiting: deque[Job] = deque()
        try:
            while True:
                waiting.extend(islice(jobs, self.prefetch + 1 - len(waiting)))
                if not waiting:
                    return
                yield self._result(waiting.popleft())
        finally:
            for job in waiting:
                job.result.cancel()

    def close(self) -> None:
        if self._workers:
            self._workers = []
            self._stop()

    def _submit(self, job: Job) -> Job:
        if not self._workers:
            self._jobs: SimpleQueue[Job | None] = SimpleQueue()
            self._workers = [Worker(self._jobs) for _ in range(self.size)]
            self._stop = weakref.finalize(self, _stop, self._workers, self._jobs)
        job.workers = self._workers
        self._jobs.put(job)
        return job

    def _result(self, job: Job) -> Any:
        try:
            while job.workers is self._workers and not wait([job.result], timeout=0.05).done:
                self._check_for_stuck_workers()
        except BaseException:  # a timeout or Ctrl-C: the next epoch must not wait for these workers
            self.close()
            raise
        if job.workers is not self._workers:  # the pool was closed in the middle of this epoch
            return self._result(self._submit(Job(job.fetcher, job.task)))
        return job.result.result()

    def _check_for_stuck_workers(self) -> None:
        for busy in [worker.busy for worker in self._workers]:
            if busy and self.timeout and time.monotonic() - busy[0] > self.timeout:
                raise TimeoutError(
                    f"a worker has spent more than {self.timeout:g} seconds on "
                    f"{name_samples(busy[1].indices.tolist())}. Read them with num_workers=0 to "
                    "see where they stop, or raise timeout= if they are only slow."
                )


def _stop(workers: list[Worker], jobs: SimpleQueue[Job | None]) -> None:
    with suppress(Empty):
        while True:
            jobs.get_nowait()
    for _ in workers:
        jobs.put(None)
    deadline = time.monotonic() + 1  # a thread that is stuck cannot be killed, only left behind
    for worker in workers:
        if worker.thread is not threading.current_thread():
            worker.thread.join(max(0, deadline - time.monotonic()))
