"""The three ways to move pixels, each for an image and for a mask (lesson 8).

An image is blended and padded with black. A mask holds labels, so it is never blended, and is
padded with the label that means "ignore".
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from d2lloader.transforms.base import MAX_PIXELS, in_pillow


@dataclass(frozen=True)
class Canvas:
    is_mask: bool = False
    fill: int = 0
    focus: tuple[int, int] | None = None  # a (row, column) that a random crop must contain

    def resize(self, pixels: np.ndarray, height: int, width: int) -> np.ndarray:
        from PIL.Image import Resampling

        height, width = max(1, height), max(1, width)
        if height * width > MAX_PIXELS:
            raise ValueError(
                f"{height} × {width} is over {MAX_PIXELS:,} pixels. Use a smaller size."
            )
        if not self.is_mask:
            return in_pillow(
                pixels, lambda image: image.resize((width, height), Resampling.BILINEAR)
            )
        # The old pixel under the centre of each new one, which lines up with the image.
        rows, columns = (
            (2 * np.arange(new) + 1) * old // (2 * new)
            for new, old in zip((height, width), pixels.shape)
        )
        return pixels.take(rows, axis=0).take(columns, axis=1)

    def crop(self, pixels: np.ndarray, top: int, left: int, height: int, width: int) -> np.ndarray:
        """A window, which may reach past the edges."""
        inside = pixels[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
        window = np.full((height, width, *pixels.shape[2:]), self.fill, pixels.dtype)
        down, across = max(-top, 0), max(-left, 0)
        window[down : down + inside.shape[0], across : across + inside.shape[1]] = inside
        return window

    def warp(self, pixels: np.ndarray, matrix: Sequence[float]) -> np.ndarray:
        """Move about the centre. New (x, y) comes from (ax + by + c, dx + ey + f)."""
        from PIL import Image

        a, b, c, d, e, f = matrix
        size = pixels.shape[1], pixels.shape[0]
        x, y = size[0] / 2, size[1] / 2
        moved = (
            size,
            Image.Transform.AFFINE,
            (a, b, c + x - a * x - b * y, d, e, f + y - d * x - e * y),
        )
        if not self.is_mask:
            return in_pillow(
                pixels, lambda image: image.transform(*moved, Image.Resampling.BILINEAR)
            )
        labels = Image.fromarray(pixels.astype(np.int32))
        labels = labels.transform(*moved, Image.Resampling.NEAREST, fillcolor=self.fill)
        return np.asarray(labels).astype(pixels.dtype)
