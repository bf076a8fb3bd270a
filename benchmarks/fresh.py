"""What one side costs in a new process: its first epoch, and the peak memory of its process tree.

python -m benchmarks.fresh WORKLOAD SIDE WORKERS
"""

import json
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module

import psutil


def in_new_process(module: str, *arguments: object) -> dict[str, float]:
    command = [sys.executable, "-m", f"benchmarks.{module}", *map(str, arguments)]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return json.loads(printed.splitlines()[-1])


def megabytes() -> float:
    """This process and its descendants. On Linux, a page that several share counts once."""
    total, me = 0, psutil.Process()
    for process in [me, *me.children(recursive=True)]:
        with suppress(psutil.Error):
            memory = process.memory_full_info() if psutil.LINUX else process.memory_info()
            total += getattr(memory, "pss", memory.rss)
    return total / 1e6


def peak_during(work: Callable[[], object]) -> float:
    done, samples = threading.Event(), [megabytes()]

    def watch() -> None:
        while not done.wait(0.02):
            samples.append(megabytes())

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        work()
    finally:
        done.set()
        watcher.join()
    return max(*samples, megabytes())


def main(key: str, side: str, workers: str) -> None:
    from benchmarks.measure import read
    from benchmarks.run import WORKLOADS

    if key == "gluon":
        import_module("mxnet")
    imports = megabytes()
    began = time.perf_counter()
    loader = WORKLOADS[key].sides[side](int(workers))
    read(loader)
    first_epoch = time.perf_counter() - began
    peak = peak_during(lambda: read(loader, seconds=5))  # apart, since watching takes time
    print(json.dumps({"first_epoch": first_epoch, "megabytes": peak - imports}))


if __name__ == "__main__":
    main(*sys.argv[1:])
