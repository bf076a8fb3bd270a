"""The ways to move pixels, each for an image and for a mask (lesson 8).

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

    def resize(self, pixels: np.ndarray, height: int, width: int, *, quick: bool) -> np.ndarray:
        """Bilinear, with Pillow's pixels exactly, which are antialiased.

        `quick` is ten times as fast, and antialiases only when shrinking by half or more.
        """
        height, width = max(1, height), max(1, width)
        if height * width > MAX_PIXELS:
            raise ValueError(
                f"{height} × {width} is over {MAX_PIXELS:,} pixels. Use a smaller size."
            )
        if self.is_mask:
            return _nearest(pixels, height, width, np.s_[:], np.s_[:])
        rows, columns, channels = pixels.shape
        if quick and channels <= 4 and rows < 2 * height and columns < 2 * width:
            import cv2

            return cv2.resize(pixels, (width, height)).reshape(height, width, -1)
        from PIL.Image import Resampling

        return in_pillow(pixels, lambda image: image.resize((width, height), Resampling.BILINEAR))

    def scale_and_crop(self, pixels: np.ndarray, size: Sequence[int], *window: int) -> np.ndarray:
        """A quick `resize`, and then `crop`. Of a mask, only the part that stays is resized."""
        if not self.is_mask:
            return self.crop(self.resize(pixels, size[0], size[1], quick=True), *window)
        top, left, height, width = window
        rows, columns = np.s_[max(top, 0) : top + height, max(left, 0) : left + width]
        inside = _nearest(pixels, size[0], size[1], rows, columns)
        return self.crop(inside, min(top, 0), min(left, 0), height, width)

    def crop(self, pixels: np.ndarray, top: int, left: int, height: int, width: int) -> np.ndarray:
        """A window, which may reach past the edges."""
        inside = pixels[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
        window = np.full((height, width, *pixels.shape[2:]), self.fill, pixels.dtype)
        down, across = max(-top, 0), max(-left, 0)
        window[down : down + inside.shape[0], across : across + inside.shape[1]] = inside
        return window

    def flip(self, pixels: np.ndarray, axis: int) -> np.ndarray:
        if self.is_mask or pixels.shape[2] > 4:
            return np.flip(pixels, axis)
        import cv2  # NumPy copies a mirrored row three bytes at a time, 40 times slower

        return cv2.flip(pixels, axis).reshape(pixels.shape)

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


def _nearest(mask: np.ndarray, height: int, width: int, rows: slice, columns: slice) -> np.ndarray:
    """Part of a resized mask. Each new pixel is the old one under its centre, as in the image."""
    down, across = (
        (2 * np.arange(new)[part] + 1) * old // (2 * new)
        for new, old, part in zip((height, width), mask.shape, (rows, columns))
    )
    return mask.take(down, axis=0).take(across, axis=1)


def enlarge_all(images: np.ndarray, height: int, width: int) -> np.ndarray | None:
    """`resize` for N×H×W×C images at once; or None, where that would not give the same pixels.

    It does if every blend is in 256ths, as from 28 to 224, since nothing is then rounded early.
    """
    count, rows, columns, channels = images.shape
    exact = all(
        old <= new and 128 * old % new == 0 for old, new in [(rows, height), (columns, width)]
    )
    if not exact or channels > 4:
        return None
    import cv2

    column = images.reshape(count * rows, columns, channels)  # as one tall image
    wide = cv2.resize(column, (width, count * rows), interpolation=cv2.INTER_LINEAR_EXACT)
    wide, result = (
        wide.reshape(count, rows, -1),
        np.empty((count, height, width * channels), np.uint8),
    )
    for row in range(height):  # of every image
        above, share = divmod(max(0, (row + 0.5) * rows / height - 0.5), 1)
        one, other = wide[:, int(above)], wide[:, min(int(above) + 1, rows - 1)]
        cv2.addWeighted(one, 1 - share, other, share, 1 / 512, dst=result[:, row])  # halves go up
    return result.reshape(count, height, width, channels)
