"""What our transforms share: they take one image, and most can take a whole batch."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from d2lloader.arrays import to_numpy
from d2lloader.mistakes import whole_number
from d2lloader.sampling.draws import uniforms

MAX_PIXELS = 2**28


class Transform:
    """Written once, for a batch. One image is a batch of one."""

    _takes_one_image = True

    def __call__(self, image: Any) -> np.ndarray:
        return self._apply_to_batch(to_numpy(image)[None])[0]

    def _apply_to_batch(self, images: Any) -> np.ndarray:
        raise NotImplementedError

    def _byte_images(self, images: Any) -> np.ndarray:
        """`images` as N×H×W×C bytes, or an error that says what this step was given instead."""
        images = to_numpy(images)
        if images.dtype != np.uint8 or images.ndim not in (3, 4):
            raise TypeError(
                f"{type(self).__name__} takes a height × width × channels image of uint8, but got "
                f"{images.dtype} of shape {images.shape[1:]}. Use ToTensor once, after the steps "
                "that take bytes."
            )
        return images if images.ndim == 4 else images[..., None]


class PerImage(Transform):
    """Written once, for one H×W×C image and the `_draws` random numbers that decide its fate."""

    _draws = 0

    def _apply(self, image: np.ndarray, draws: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def __call__(self, image: Any) -> np.ndarray:
        return self._given(image, uniforms(1, self._draws)[0])

    def _given(self, image: Any, draws: np.ndarray) -> np.ndarray:
        image = to_numpy(image)
        result = self._apply(self._byte_images(image[None])[0], draws)
        flat = image.ndim == 2 and result.shape[2] == 1
        return np.ascontiguousarray(result[..., 0] if flat else result)

    def _apply_to_batch(self, images: Any) -> np.ndarray:
        draws = uniforms(len(images), self._draws)
        return np.stack(list(map(self._given, to_numpy(images), draws)))


def in_pillow(image: np.ndarray, operation: Any) -> np.ndarray:
    """Apply a function of a Pillow image to RGB bytes, or to each plane of any others."""
    from PIL import Image

    if image.shape[2] == 3:
        return np.array(operation(Image.fromarray(image)))
    planes = [operation(Image.fromarray(image[:, :, k])) for k in range(image.shape[2])]
    return np.stack(list(map(np.asarray, planes)), axis=2)


def checked_size(size: int | Sequence[int]) -> tuple[int, ...]:
    """One side, or (height, width)."""
    sides = size if isinstance(size, tuple | list) else [size]
    if len(sides) not in (1, 2):
        raise ValueError(f"size is {size!r}. Pass one number, or (height, width).")
    checked = tuple(whole_number("size", side, minimum=1) for side in sides)
    if checked[0] * checked[-1] > MAX_PIXELS:
        raise ValueError(f"size is {size!r}. Pass one of at most {MAX_PIXELS:,} pixels.")
    return checked


def checked_range(name: str, value: Any, lowest: float, highest: float) -> tuple[float, float]:
    """A (low, high) pair within limits. One number is a range of its own."""
    pair = tuple(value) if isinstance(value, tuple | list) else (value, value)
    if len(pair) != 2 or not lowest <= pair[0] <= pair[1] <= highest:
        raise ValueError(
            f"{name} is {value!r}. Pass values from {lowest:g} to {highest:g}, rising."
        )
    return float(pair[0]), float(pair[1])


def between(ends: tuple[float, float], draw: float) -> float:
    return float(ends[0] + draw * (ends[1] - ends[0]))
