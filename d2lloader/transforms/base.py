"""What our transforms share: each is written once, for a batch, and one image is a batch of one."""

from typing import Any

import numpy as np

from d2lloader.arrays import to_numpy


class Transform:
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
