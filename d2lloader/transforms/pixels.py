"""Transforms that change pixel values and move nothing."""

from typing import Any

import numpy as np

from d2lloader.transforms.base import Transform


class ToTensor(Transform):
    """Turn H×W×C bytes into C×H×W float32 from 0 to 1. Lesson 5 builds this by hand.

    The result is a NumPy array. The loader turns the whole batch into a framework's tensor.

    >>> ToTensor()(np.array([[[0], [255]]], dtype=np.uint8)).tolist()
    [[[0.0, 1.0]]]
    """

    def _apply_to_batch(self, images: Any) -> np.ndarray:
        planes = self._byte_images(images).transpose(0, 3, 1, 2)
        # Multiplying by 1/255 would differ from torchvision in the last bit.
        return np.divide(planes, np.float32(255), dtype=np.float32, order="C")
