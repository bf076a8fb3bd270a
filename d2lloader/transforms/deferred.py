"""Put off a pipeline's closing `ToTensor` and `Normalize` until its batch is whole (lesson 14).

Until then an image is bytes, a quarter of its size as floats, so it is cheaper to stack and to send
to a device. The two steps then take one pass over the batch.
"""

from typing import Any

import numpy as np

from d2lloader.arrays import like
from d2lloader.datasets.base import Subset, Transformed
from d2lloader.datasets.formats.packed import PackedDataset
from d2lloader.transforms.base import Transform
from d2lloader.transforms.compose import Compose, flatten
from d2lloader.transforms.joint import Joint
from d2lloader.transforms.pixels import Normalize, ToTensor

EVERY_BYTE = np.arange(256, dtype=np.uint8).reshape(1, 256, 1)


class KeepBytes(Transform):
    """Stands where the deferred steps stood. It makes their checks, and changes no pixel."""

    def __init__(self, normalize: Normalize | None) -> None:
        self.normalize = normalize

    def __call__(self, image: Any) -> np.ndarray:
        return super().__call__(image).copy()  # as ToTensor would: a dataset may reuse its buffer

    def _apply_to_batch(self, images: Any) -> np.ndarray:
        images = ToTensor()._byte_images(images)
        if self.normalize:
            self.normalize._check_channels(images.shape[3])
        return images

    def finish(self, batch: Any, to_floats: Any) -> Any:
        """Apply the steps that were put off, to the images: the batch, or its first field."""
        if isinstance(batch, tuple | list):
            return like(batch, [to_floats(batch[0], self.normalize), *batch[1:]])
        return to_floats(batch, self.normalize)


def to_floats(images: np.ndarray, normalize: Normalize | None) -> np.ndarray:
    """`ToTensor` and then `normalize`, bit for bit, for N×H×W×C bytes."""
    count, height, width, channels = images.shape
    if normalize is None or channels > 4 or not images.size:
        floats = ToTensor()._apply_to_batch(images)
        return floats if normalize is None else normalize._apply_to_batch(floats)
    import cv2

    # A byte has only 256 values. Put those through the plain steps, and look the rest up.
    tables = normalize(ToTensor()(EVERY_BYTE.repeat(channels, axis=2)))
    floats = np.empty((count, channels, height * width), np.float32)
    step = max(1, 2**18 // (height * width + 1))  # as many images as stay in the processor's cache
    for start in range(0, count, step):
        part = images[start : start + step].reshape(-1, height * width, channels)
        for channel, plane in enumerate(cv2.split(part) if channels > 1 else [part]):
            cv2.LUT(plane, tables[channel], dst=floats[start : start + step, channel])
    return floats.reshape(count, channels, height, width)


def defer(dataset: Any) -> tuple[Any, KeepBytes | None]:
    """A view of `dataset` without its closing `ToTensor` and `Normalize`, and what stands for them.

    A dataset that does not end in those steps comes back as it is, with None.
    """
    deferred = None
    if type(dataset) is Subset:
        inner, deferred = defer(dataset.dataset)
        view = _changed(dataset, dataset=inner)
    elif type(dataset) is PackedDataset:
        first = dataset.fields[0]
        steps, deferred = _cut(flatten(dataset.pipelines.get(first)))
        view = _changed(dataset, pipelines={**dataset.pipelines, first: Compose(steps)})
    elif type(dataset) is Transformed and type(dataset.fn) is Joint:
        steps, deferred = _cut(dataset.fn.transforms)
        view = _changed(dataset, fn=_changed(dataset.fn, transforms=steps))
    elif type(dataset) is Transformed:
        source, steps = dataset.dataset, flatten(dataset.fn)
        alike = type(source) is Transformed and source.first_only == dataset.first_only
        if alike and list(map(type, steps)) == [Normalize]:  # ToTensor may be in the view before
            source, steps = source.dataset, [*flatten(source.fn), *steps]
        steps, deferred = _cut(steps)
        view = _changed(dataset, dataset=source, fn=Compose(steps))
    return (view, deferred) if deferred else (dataset, None)


def _cut(steps: list[Any]) -> tuple[list[Any], KeepBytes | None]:
    for ending in [ToTensor], [ToTensor, Normalize]:
        if list(map(type, steps[-len(ending) :])) == ending:
            deferred = KeepBytes(steps[-1] if len(ending) == 2 else None)
            return [*steps[: -len(ending)], deferred], deferred
    return [], None


def _changed(original: Any, **attributes: Any) -> Any:
    clone = object.__new__(type(original))  # copy.copy would open a packed dataset's files again
    vars(clone).update(vars(original), **attributes)
    return clone
