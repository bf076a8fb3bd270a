"""Transforms that change pixel values and move nothing."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from d2lloader.arrays import to_numpy
from d2lloader.transforms.base import Transform

WHITE = np.array(255, np.float32)


class ToTensor(Transform):
    """Turn H×W×C bytes into C×H×W float32 from 0 to 1. Lesson 5 builds this by hand.

    The result is a NumPy array. The loader turns the whole batch into a framework's tensor.

    >>> ToTensor()(np.array([[[0], [255]]], dtype=np.uint8)).tolist()
    [[[0.0, 1.0]]]
    """

    def _apply_to_batch(self, images: Any) -> np.ndarray:
        planes = self._byte_images(images).transpose(0, 3, 1, 2)
        # Multiplying by 1/255 would differ from torchvision in the last bit.
        return np.divide(planes, WHITE, dtype=np.float32, order="C")


class Normalize(Transform):
    """Subtract a mean from each channel and divide by a deviation. It comes after `ToTensor`.

    >>> Normalize([0.5], [0.25])(np.array([[[0.0, 1.0]]], dtype=np.float32)).tolist()
    [[[-2.0, 2.0]]]
    """

    def __init__(self, mean: float | Sequence[float], std: float | Sequence[float]) -> None:
        self.mean, self.std = (
            to_numpy(v).astype(np.float32).reshape(-1, 1, 1) for v in (mean, std)
        )
        if len(self.mean) != len(self.std) or not (self.std > 0).all():
            raise ValueError(f"std is {std!r}. Pass a deviation above 0 for each mean.")

    def _apply_to_batch(self, images: Any) -> np.ndarray:
        images = to_numpy(images)
        if images.dtype.kind != "f" or images.ndim != 4:
            raise TypeError(
                f"Normalize takes a channels × height × width image of floats, but got "
                f"{images.dtype} of shape {images.shape[1:]}. Put ToTensor before it."
            )
        self._check_channels(images.shape[1])
        return (images - self.mean) / self.std

    def _check_channels(self, channels: int) -> None:
        if len(self.mean) not in (1, channels):
            raise ValueError(
                f"Normalize has {len(self.mean)} means, but the image has {channels} "
                f"channel{'s' * (channels > 1)}. Pass one mean and one deviation for each."
            )
