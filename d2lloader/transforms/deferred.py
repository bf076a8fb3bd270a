"""Put off `ToTensor` and `Normalize` until a batch is on its device (lesson 14).

An image crosses to the device as bytes, a quarter of its size as floats.
"""

from typing import Any

import numpy as np

from d2lloader.datasets.base import Subset, Transformed
from d2lloader.transforms.base import Transform
from d2lloader.transforms.compose import Compose, flatten
from d2lloader.transforms.pixels import Normalize, ToTensor


class KeepBytes(Transform):
    """Stands where the deferred steps stood. It makes their checks, and changes no pixel."""

    def __init__(self, normalize: Normalize | None) -> None:
        self.normalize = normalize

    def _apply_to_batch(self, images: Any) -> np.ndarray:
        images = ToTensor()._byte_images(images)
        if self.normalize:
            self.normalize._check_channels(images.shape[3])
        return images


def defer(dataset: Any) -> tuple[Any, KeepBytes | None]:
    """A view of `dataset` without its closing `ToTensor` and `Normalize`, and what stands for them.

    A dataset that does not end in those steps comes back as it is, with None.
    """
    if type(dataset) is Subset:
        inner, deferred = defer(dataset.dataset)
        return (Subset(inner, dataset.indices), deferred) if deferred else (dataset, None)
    source = dataset
    steps: list[Any] = []
    while type(source) is Transformed and source.first_only == dataset.first_only:
        steps[:0] = flatten(source.fn)
        source = source.dataset
        kinds = list(map(type, steps))
        for ending in [ToTensor], [ToTensor, Normalize]:
            if kinds[-len(ending) :] == ending:
                deferred = KeepBytes(steps[-1] if len(ending) == 2 else None)
                early = Compose([*steps[: -len(ending)], deferred])
                return Transformed(source, early, first_only=dataset.first_only), deferred
        if kinds != [Normalize]:
            break
    return dataset, None
