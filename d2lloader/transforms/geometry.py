"""Transforms that move pixels."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from d2lloader.arrays import to_numpy
from d2lloader.mistakes import whole_number
from d2lloader.transforms.base import Transform

MAX_PIXELS = 2**28


class Resize(Transform):
    """Resize to (height, width), or so that the shorter side is `size`. Bilinear, antialiased.

    >>> Resize(4)(np.zeros((2, 3, 1), dtype=np.uint8)).shape
    (4, 6, 1)
    """

    def __init__(self, size: int | Sequence[int]) -> None:
        sides = size if isinstance(size, tuple | list) else [size]
        if len(sides) not in (1, 2):
            raise ValueError(f"size is {size!r}. Pass one number, or (height, width).")
        self.size = tuple(whole_number("size", side, minimum=1) for side in sides)
        if self.size[0] * self.size[-1] > MAX_PIXELS:
            raise ValueError(f"size is {size!r}. Pass one of at most {MAX_PIXELS:,} pixels.")

    def _apply_to_batch(self, images: Any) -> np.ndarray:
        from PIL import Image

        images = to_numpy(images)
        source = self._byte_images(images)
        count, height, width, channels = source.shape
        if len(self.size) == 2:
            height, width = self.size
        else:
            height, width = (self.size[0] * side // min(height, width) for side in (height, width))
        resized = np.empty((count, height, width, channels), dtype=np.uint8)
        for index, channel in np.ndindex(count, channels):
            plane = Image.fromarray(source[index, :, :, channel])
            resized[index, :, :, channel] = plane.resize((width, height), Image.Resampling.BILINEAR)
        return resized if images.ndim == 4 else resized[..., 0]
