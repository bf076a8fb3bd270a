"""Checks for lesson 16: a loader with no silent fault, and one fault that `audit` cannot see."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from d2lloader.arrays import to_numpy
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
    require(isinstance(loader, Iterable), f"expected a loader, but got {loader!r}. Return it.")
    require(
        not isinstance(loader, Iterator), "an iterator is empty after one epoch. Return a loader."
    )
    for finding in audit(loader).findings:
        require(False, f"audit finds {finding.fault!r}. {finding.evidence} {finding.fix}")
    label_of = {image.tobytes(): label for image, label in zip(images, labels)}
    batches = [list(map(to_numpy, batch)) for batch in listed(loader, "batches")]
    require(
        sum(len(y) for _, y in batches) == len(labels), "some samples never come. Keep them all."
    )
    for X, y in batches:
        require(
            X.shape[1:] == (1, 28, 28), f"an image has the shape {X.shape[1:]}, not (1, 28, 28)."
        )
        found = [label_of.get(np.rint(255 * image).astype(np.uint8).tobytes()) for image in X]
        require(None not in found, "the pixels should be the bytes divided by 255, and no more.")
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
        require(
            not close(got, np.count_nonzero(given != labels)),
            "the loader shuffles, so its k-th sample is not images[k]. Look each image up.",
        )
        require(False, f"{spoiled} of 90 samples had the wrong label, but you counted {got!r}.")
