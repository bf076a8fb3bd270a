"""What a case is: a small program whose result was recorded from a release."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module

import numpy as np

NAMESPACES = {"numpy": "d2lloader", "torch": "d2lloader.torch", "mxnet": "d2lloader.mxnet"}

INLINE = {"num_workers": 0}
THREADS = {"num_workers": 2, "worker_type": "thread"}
ONE_PROCESS = {"num_workers": 1, "worker_type": "process"}
PROCESSES = {"num_workers": 2, "worker_type": "process"}


@dataclass(frozen=True)
class Case:
    """One way to a recorded result. Cases of one subject and name must all give the same one."""

    subject: str  # names the file of recordings
    name: str
    run: Callable
    way: str = ""
    needs: tuple[str, ...] = ()
    may_round: bool = False  # it resamples or changes colours, so its pixels need not be exact

    def __str__(self):
        return "/".join(filter(None, [self.subject, self.name, self.way]))


class Cases(list):
    """The cases of one subject."""

    def __init__(self, subject):
        super().__init__()
        self.subject = subject

    def add(self, name, run, *, way="", needs=(), may_round=False):
        self.append(Case(self.subject, name, run, way, tuple(needs), may_round))

    def add_in(self, frameworks, name, run, *, way="", needs=(), may_round=False):
        """Add `run(d2l)` once for each framework, where `d2l` is that framework's namespace."""
        for framework in frameworks:
            self.add(
                name,
                partial(_run_in, framework, run),
                way=f"{framework} {way}".strip(),
                needs=needs if framework == "numpy" else (framework, *needs),
                may_round=may_round,
            )

    def everywhere(self, run):
        """A decorator: `run(d2l)` gives one result in every framework."""
        self.add_in(NAMESPACES, run.__name__, run)
        return run

    def only_in(self, framework):
        """A decorator: `run(d2l)` is for this framework alone."""

        def add(run):
            self.add_in([framework], run.__name__, run)
            return run

        return add


def _run_in(framework, run):
    return run(import_module(NAMESPACES[framework]))


def as_numpy(array):
    return array.asnumpy() if hasattr(array, "asnumpy") else np.asarray(array)


def plain(value):
    """Any framework's arrays as lists of Python's numbers, all the way down."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "asnumpy"):
        return value.asnumpy().tolist()
    return value.tolist() if hasattr(value, "tolist") else value


def epochs(batches, count=3):
    """All that a loader or a sampler yields, with one list for each epoch."""
    return [[plain(batch) for batch in batches] for _ in range(count)]
