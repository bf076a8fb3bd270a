"""Run: workers fetch batches ahead of the training loop, which receives them in order."""

import os
import threading
import time
import weakref
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import wait
from itertools import islice
from typing import Any

from d2lloader.arguments import whole_number
from d2lloader.core.fetch import Fetched, Fetcher, Task
from d2lloader.workers.threads import Job, Worker

START_UP_TIMEOUT = 300.0


class Pool:
    """Threads or processes behind one queue. They start when needed, and again after `close`."""

    def __init__(self, size: int, kind: str, prefetch: int | None, timeout: float | None) -> None:
        self.size = whole_number("num_workers", size, minimum=0)
        if kind not in ("thread", "process"):
            raise ValueError(f'worker_type is {kind!r}. Pass "auto", "thread" or "process".')
        if prefetch and not size:
            raise ValueError("prefetch needs a worker to fetch ahead. Pass num_workers=1 or more.")
        if timeout is not None and not timeout > 0:
            raise ValueError(f"timeout is {timeout!r}. Pass a number of seconds above 0, or None.")
        depth = 2 * size if prefetch is None else whole_number("prefetch", prefetch, minimum=0)
        self.kind, self.prefetch, self.timeout = kind, depth, timeout
        self._workers: list[Worker] = []
        self._parcel: Any = None
        self._owner = os.getpid()

    def __reduce__(self) -> Any:
        return Pool, (self.size, self.kind, self.prefetch, self.timeout)

    def run(self, fetcher: Fetcher, tasks: Iterable[Task]) -> Generator[Fetched, None, None]:
        """Yield the tasks' outcomes in order, with at most `prefetch` more under way."""
        if not self.size:
            yield from (_inline(fetcher, task) for task in tasks)
            return
        if self._owner != os.getpid():  # a forked copy has the pool, but none of its threads
            self._owner, self._workers = os.getpid(), []
        parcel = self._parcel = self._worker_class().prepare(fetcher, self._parcel)
        jobs = (self._submit(fetcher, task, parcel) for task in tasks)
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

    def wait_until_idle(self) -> None:
        """Let the jobs of an abandoned epoch run out, so that they do not spoil a measurement."""
        for worker in self._workers:
            while worker.busy or not worker.jobs.empty():
                self._check_if_stuck(worker)
                time.sleep(0.001)

    def close(self) -> None:
        if self._workers:
            self._workers, self._parcel = [], None
            self._stop()

    def _worker_class(self) -> type[Worker]:
        if self.kind == "thread":
            return Worker
        from d2lloader.workers.processes import ProcessWorker  # slow to import

        return ProcessWorker

    def _submit(self, fetcher: Fetcher, task: Task, parcel: Any) -> Job:
        if not self._workers:
            self._workers = [self._worker_class()(k, self.size) for k in range(self.size)]
            self._stop = weakref.finalize(self, _stop, self._workers, self._owner)
        # In turn, and not to whoever is free, so that a worker's own state is repeatable too.
        job = Job(fetcher, task, parcel, self._workers[task.position % self.size])
        job.worker.jobs.put(job)
        return job

    def _result(self, job: Job) -> Fetched:
        try:
            while not job.worker.stopped and not wait([job.result], timeout=0.05).done:
                self._check_if_stuck(job.worker)
        except BaseException:  # a timeout or Ctrl-C: the next epoch must not wait for these workers
            self.close()
            raise
        if job.worker.stopped:  # the pool was closed in the middle of this epoch
            return self._result(self._submit(job.fetcher, job.task, job.parcel))
        fetched = job.result.result()()
        fetched.work = (job.worker.number, job.started, job.ended)
        return fetched

    def _check_if_stuck(self, worker: Worker) -> None:
        if not (busy := worker.busy) or not self.timeout:
            return
        limit = max(self.timeout, START_UP_TIMEOUT) if busy.starting else self.timeout
        if time.perf_counter() - busy.since > limit:
            raise TimeoutError(
                f"a worker has spent more than {limit:g} seconds "
                f"{'starting up to read' if busy.starting else 'on'} "
                f"{busy.job.fetcher.describe(busy.job.task)}. Try num_workers=0 to see where it "
                "stops, or raise timeout= if it is only slow."
            )


def _inline(fetcher: Fetcher, task: Task) -> Fetched:
    try:
        return fetcher(task, seed_globals=True)
    except Exception as error:
        return Fetched(task.position, has_batch=False, error=error)


def _stop(workers: list[Worker], owner: int) -> None:
    if owner != os.getpid():
        return
    for worker in workers:
        worker.stop()
    deadline = time.monotonic() + 1  # a thread that is stuck cannot be killed, only left behind
    for worker in workers:
        if worker.thread is not threading.current_thread():
            worker.thread.join(max(0, deadline - time.monotonic()))
