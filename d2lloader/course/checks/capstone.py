"""Checks for lesson 16: a loader with no silent fault, and one fault that `audit` cannot see."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from d2lloader.arrays import fields_of, to_numpy
from d2lloader.course.checks.grading import close, exercise, listed, require
from d2lloader.datasets.fashion_mnist import FashionMNIST
from d2lloader.diagnostics.audit import audit


def _clothes(count: int) -> tuple[np.ndarray, np.ndarray]:
    fashion = FashionMNIST(train=False, sample=True)
    order = np.argsort(fashion.labels[:count], kind="stable")
    return fashion.images[order], fashion.labels[order]


@exercise
def sound_loader(answer: Any) -> None:
    images, labels = _clothes(300)
    loader = answer(images.copy(), labels.copy())
    require(not hasattr(loader, "transform"), "that is the dataset. Return a loader of it.")
    require(isinstance(loader, Iterable), f"expected a loader, but got {loader!r}. Return it.")
    for finding in audit(loader, max_batches=len(labels)).findings:
        require(False, f"audit finds {finding.fault!r}. {finding.evidence} {finding.fix}")
    label_of = {image.tobytes(): label for image, label in zip(images, labels)}
    batches = [list(map(to_numpy, fields_of(batch))) for batch in listed(loader, "batches")]
    require({len(batch) for batch in batches} == {2}, "a batch should be (images, labels).")
    count = sum(y.size for _, y in batches)
    require(count == len(labels), f"an epoch has {count:,} samples. Use just the 300 given.")
    for X, y in batches:
        require(X.shape[1:] == (1, 28, 28), f"an image's shape is {X.shape[1:]}, not (1, 28, 28).")
        found = [label_of.get(np.rint(255 * image).astype(np.uint8).tobytes()) for image in X]
        require(None not in found, "divide the bytes by 255, and do not normalise or augment.")
        require(found == y.tolist(), "the images have lost their labels. Shuffle them together.")


@exercise
def count_mislabelled(answer: Any) -> None:
    images, labels = _clothes(90)
    order = np.random.default_rng(0).permutation(90)
    for spoiled in [0, 7, 90]:
        given = np.where(np.arange(90) >= 90 - spoiled, (labels[order] + 1) % 10, labels[order])
        batches = [(images[order[k : k + 16]], given[k : k + 16]) for k in range(0, 90, 16)]
        got = answer(batches, images, labels)
        if close(got, spoiled):
            continue
        require(got is not None, "expected a number, but got None. Return the count.")
        require(not close(got, spoiled / 90), "that is their share. Return how many there are.")
        require(
            not close(got, np.count_nonzero(given != labels)),
            "the loader shuffles, so its k-th sample is not images[k]. Look each image up.",
        )
        require(False, f"{spoiled} of 90 were wrong, not {got!r}. Count samples, in every batch.")
