"""RandAugment: a few changes, picked at random from fourteen, all at one strength."""

from functools import partial
from typing import Any

import numpy as np

from d2lloader.arguments import whole_number
from d2lloader.core.pipeline import built_in
from d2lloader.transforms.base import checked_range, in_pillow
from d2lloader.transforms.canvas import Canvas
from d2lloader.transforms.colour import enhance, grey_or_rgb
from d2lloader.transforms.geometry import Geometric, rotation


@built_in
class RandAugment(Geometric):
    """Apply a few changes, picked at random from fourteen, with torchvision's ranges.

    Shears are about the centre. Inside `Joint`, the changes that shear, shift or rotate move the
    mask too.

    Args:
        num_ops: how many changes to apply.
        magnitude: their strength, from 0 to 30.
    """

    def __init__(self, num_ops: int = 2, magnitude: float = 9) -> None:
        self.num_ops = whole_number("num_ops", num_ops, minimum=1)
        self.magnitude = checked_range("magnitude", magnitude, 0, 30)[0]
        self._draws = 2 * self.num_ops

    def _move(self, pixels: np.ndarray, draws: np.ndarray, canvas: Canvas) -> np.ndarray:
        for which, sign in draws.reshape(-1, 2):
            strength = self.magnitude / 30 * (1 if sign < 0.5 else -1)
            changes = _changes(strength, *pixels.shape[:2])
            change = changes[int(which * len(changes))]
            if isinstance(change, tuple):
                pixels = canvas.warp(pixels, change)
            elif not canvas.is_mask:
                pixels = in_pillow(grey_or_rgb(self, pixels), change)
        return pixels


def _changes(strength: float, height: int, width: int) -> list[Any]:
    """Each is a matrix for `Canvas.warp`, or a function of a Pillow image."""
    from PIL import ImageOps

    shear, shift = 0.3 * strength, 150 / 331 * strength
    enhancements = ("Brightness", "Color", "Contrast", "Sharpness")
    return [
        lambda pixels: pixels,
        (1, shear, 0, 0, 1, 0),
        (1, 0, 0, shear, 1, 0),
        (1, 0, int(shift * width), 0, 1, 0),
        (1, 0, 0, 0, 1, int(shift * height)),
        rotation(30 * strength),
        *(partial(enhance, what, 1 + 0.9 * strength) for what in enhancements),
        partial(ImageOps.posterize, bits=8 - round(4 * abs(strength))),
        partial(ImageOps.solarize, threshold=round(255 * (1 - abs(strength)))),
        ImageOps.autocontrast,
        ImageOps.equalize,
    ]
