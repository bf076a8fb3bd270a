"""What the named datasets of images share."""

from collections.abc import Sequence

import numpy as np

from d2lloader.datasets.base import ArrayDataset


class LabelledImages(ArrayDataset):
    """A dataset with `.images` as N×H×W×C bytes, `.labels` and `.classes`."""

    def __init__(
        self, images: np.ndarray, labels: np.ndarray, classes: Sequence[str], source: object
    ) -> None:
        fits = images.dtype == np.uint8 and images.ndim == 4 and labels.shape == (len(images),)
        if not fits or not np.isin(labels, range(len(classes))).all() or not len(labels):
            raise ValueError(
                f"{source} does not hold images with one label each, from 0 to {len(classes) - 1}. "
                "Delete it, or copy it again."
            )
        self.images, self.labels, self.classes = images, labels.astype(np.int64), tuple(classes)
        super().__init__(self.images, self.labels)
