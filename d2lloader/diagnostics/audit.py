"""Look for the faults in a loader that raise no error (lesson 16)."""

import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from d2lloader.arrays import is_array
from d2lloader.diagnostics import augmentation_faults, order_faults
from d2lloader.diagnostics.findings import Audit, Finding, Outcome
from d2lloader.diagnostics.loaders import keeping_its_place, list_batches, look_inside, workers_of
from d2lloader.diagnostics.order_faults import Seen
from d2lloader.diagnostics.reading import read_epoch
from d2lloader.diagnostics.value_faults import Values
from d2lloader.loading.backend import seeded_globals
from d2lloader.mistakes import whole_number
from d2lloader.sampling.seeds import FETCH, stream


def audit(
    train: Iterable[Any] | None = None, test: Iterable[Any] | None = None, *, max_batches: int = 100
) -> Audit:
    """Read up to `max_batches` of two epochs from any loader, and report its silent faults.

    `train` must shuffle and `test` need not; pass either or both. With both, it also looks for
    samples that they share. One of our loaders is left at the epoch where it was, and the global
    random generators as they were.

    >>> from d2lloader import DataLoader
    >>> [finding.fault for finding in audit(DataLoader(range(100), batch_size=10)).findings]
    ['same order']
    """
    whole_number("max_batches", max_batches, minimum=2)
    if train is None and test is None:
        raise TypeError("there is nothing to audit. Call audit(loader), or audit(train, test).")
    report, seen, augmented = Audit([], [], 0), {}, False
    # Seeded, so that an audit finds the same each time. torch would warn of a wrong len() itself.
    with seeded_globals(stream(0, FETCH)), warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.filterwarnings("ignore", "Length of IterableDataset")
        for role, loader in ("train", train), ("test", test):
            if loader is None:
                continue
            values = Values()
            seen[role] = _watch(role, loader, max_batches, values)
            report.batches += values.batches
            if role == "train":
                augmented, outcomes = _training_faults(loader, seen[role])
                _add(report, role, outcomes)
            _add(report, role, _common_faults(seen[role], values, training=role == "train"))
    if len(seen) == 2:
        _add(report, "train", order_faults.in_both(*seen.values(), augmented=augmented))
    return report


def _watch(role: str, loader: Any, max_batches: int, values: Values) -> Seen:
    is_dataset = hasattr(loader, "__getitem__") and not isinstance(loader, list | tuple)
    if not isinstance(loader, Iterable) or is_array(loader) or is_dataset:
        raise TypeError(
            f"{role} is of the type {type(loader).__name__}, which does not yield batches. "
            "Pass a loader, such as DataLoader(dataset, 64, shuffle=True)."
        )
    inside = look_inside(loader)
    with keeping_its_place(loader):
        epochs = [read_epoch(loader, max_batches, values)]
        if not epochs[0].batches:
            raise ValueError(f"{role} gave no batches. If it is a generator, make a new one.")
        # An iterator would go on from where we stopped, and so seem to have a second epoch.
        again = [] if isinstance(loader, Iterator) else loader
        epochs.append(read_epoch(again, max_batches, values))
    with keeping_its_place(loader):
        plans = [plan for ahead in (0, 1) if (plan := list_batches(loader, inside, ahead))]
    return Seen(inside, workers_of(loader), epochs, plans if len(plans) == 2 else [])


def _training_faults(loader: Any, seen: Seen) -> tuple[bool, list[Outcome]]:
    """Whether the samples are augmented, and the faults that matter only for training."""
    repeats = []
    if seen.plans:
        size = max(map(len, seen.plans[0]))  # a collate function may count on it
        repeats = augmentation_faults.read_again_and_again(loader, seen.orders[0], size)
        seen.spread = repeats[0]
    return not repeats or augmentation_faults.is_augmented(repeats), [
        *order_faults.same_order(seen),
        *order_faults.sorted_by_class(seen),
        *augmentation_faults.repeated_augmentations(repeats, seen.workers),
    ]


def _common_faults(seen: Seen, values: Values, *, training: bool) -> Iterator[Outcome]:
    yield from values.outcomes()
    yield from order_faults.coverage(seen, training=training)
    yield from order_faults.length(seen)
    yield from order_faults.overwriting(seen)
    if not seen.epochs[0].complete:
        yield f"the contents of any but the first {len(seen.epochs[0].batches):,} batches."


def _add(report: Audit, role: str, outcomes: Iterable[Outcome]) -> None:
    for outcome in outcomes:
        if isinstance(outcome, Finding):
            report.findings.append(outcome._replace(loader=role))
        else:
            report.unchecked.append("in the test loader, " * (role == "test") + outcome)
