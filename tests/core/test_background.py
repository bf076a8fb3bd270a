"""Loaders in a background thread, across a fork, and in a job that is suspended."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from d2lloader import ArrayDataset, DataLoader
from tests.support import run_python, values

on_posix = pytest.mark.skipif(not psutil.POSIX, reason="forks, or sends POSIX signals")


@pytest.mark.parametrize("wrap", [lambda dataset: dataset, iter], ids=["indexed", "stream"])
def test_a_background_threads_loader_leaves_the_main_threads_draws_alone(wrap):
    reading, drawn = threading.Event(), threading.Event()
    dataset = ArrayDataset([1]).transform(lambda x: reading.set() or drawn.wait(30))
    np.random.seed(1)
    with ThreadPoolExecutor(1) as thread, pytest.warns(UserWarning, match="background thread"):
        batches = thread.submit(lambda: list(DataLoader(wrap(dataset), seed=0)))
        assert reading.wait(30)
        during = np.random.random()
        drawn.set()
        batches.result()
    assert [during, np.random.random()] == np.random.RandomState(1).random(2).tolist()


def test_the_remedy_gives_a_background_thread_the_main_threads_batches():
    noisy = ArrayDataset(range(4)).transform(lambda x: x + np.random.rand())
    with ThreadPoolExecutor(1) as thread:
        batches = thread.submit(values, DataLoader(noisy, 2, seed=0, num_workers=1)).result()
    assert batches == values(DataLoader(noisy, 2, seed=0))


def test_our_own_code_needs_no_warning_in_a_background_thread():
    loader = DataLoader(ArrayDataset(range(4)), 2, sampler=[3, 2, 1, 0])
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(values, loader).result() == [[3, 2], [1, 0]]


@on_posix
@pytest.mark.parametrize("kind", ["thread", "process"])
def test_parent_and_child_both_finish_an_epoch_that_was_forked_in_the_middle(kind):
    code = """
        import os, signal, sys, d2lloader
        epoch = iter(d2lloader.DataLoader(range(40), 2, num_workers=2, worker_type=sys.argv[1]))
        next(epoch)
        if child := os.fork():
            os.waitpid(child, 0)
        signal.alarm(60)
        print([index for batch in epoch for index in batch.tolist()], flush=True)
        if not child:
            os._exit(0)
    """
    assert run_python(code, kind) == 2 * f"{list(range(2, 40))}\n"


@pytest.mark.slow
@on_posix
def test_time_spent_suspended_does_not_count_towards_the_timeout(tmp_path):
    code = """if True:
        import os, sys, time, d2lloader
        def read(index):
            print("reading", flush=True)
            while not os.path.exists(sys.argv[1]):
                time.sleep(0.01)
            time.sleep(0.2)
            return index
        dataset = d2lloader.ArrayDataset([1]).transform(read)
        print(len(list(d2lloader.DataLoader(dataset, num_workers=1, timeout=2))))
    """
    command = [sys.executable, "-c", code, tmp_path / "go"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as job:
        try:
            job.stdout.readline()
            os.killpg(job.pid, signal.SIGSTOP)
            time.sleep(3)
            (tmp_path / "go").touch()
            os.killpg(job.pid, signal.SIGCONT)
            assert job.communicate(timeout=60)[0] == b"1\n"
        finally:
            job.kill()
