"""Images with a label for every pixel (lesson 8)."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from d2lloader.arguments import single_index
from d2lloader.core.pipeline import built_in
from d2lloader.datasets.base import Dataset
from d2lloader.datasets.images.decode import read_image, read_mask, read_size
from d2lloader.datasets.images.folders import Folder
from d2lloader.datasets.images.listing import checked_folder, pair_by_name, some
from d2lloader.notices import warn


@built_in
class SegmentationDataset(Dataset[tuple[np.ndarray, np.ndarray]]):
    """Samples of (H×W×3 uint8 image, H×W int64 mask), from two folders of like-named files.

    Args:
        images: the folder of images.
        masks: the folder of masks, each the size of its image.
        ignore_index: the label of pixels that have no class.
        label_map: turns the ids, or the (red, green, blue) colours, in the files into classes. Any
            that it lacks become `ignore_index`.
        image_suffix: use only the images whose names end so before the extension, and pair them
            without that ending. Cityscapes' names need this.
        mask_suffix: the same for the masks. It also chooses among several files for one image.
    """

    def __init__(
        self,
        images: Folder,
        masks: Folder,
        ignore_index: int = 255,
        label_map: Mapping[Any, int] | None = None,
        *,
        image_suffix: str = "",
        mask_suffix: str = "",
    ) -> None:
        folders = checked_folder(images), checked_folder(masks)
        self.samples = pair_by_name(*folders, image_suffix, mask_suffix)
        self.ignore_index, self.label_map = ignore_index, _checked_map(label_map)
        sizes = [(mask, read_size(mask), read_size(image)) for image, mask in self.samples]
        if wrong := [
            f"{mask} is {own} and its image {other}" for mask, own, other in sizes if own != other
        ]:
            raise ValueError(
                f"{len(wrong):,} mask(s) differ in size from their images: {some(wrong)}. "
                "Export them again at the image's size, and the same way up."
            )
        self._warn_if_nothing_is_labelled()

    def _warn_if_nothing_is_labelled(self) -> None:
        """Judged from a few masks spread over the folder. One that fails is reported when read."""
        found: set[int] = set()
        for index in range(0, len(self), -(-len(self) // 8)):
            with suppress(ValueError):
                found.update(np.unique(self.mask(index)).tolist())
        if self.label_map and found == {self.ignore_index}:
            warn("label_map matches no pixel of the masks that were tried. Check its keys.")
        elif not self.label_map and found == {0, 255} and self.ignore_index == 255:
            warn(
                'the masks hold only 0 and 255, and 255 means "ignore". If it is the foreground, '
                "pass label_map={0: 0, 255: 1}."
            )

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        return read_image(self.samples[single_index(index)][0]), self.mask(index)

    def mask(self, index: int) -> np.ndarray:
        """One sample's mask, without decoding its image.

        Args:
            index: the sample's position.
        """
        path = self.samples[index][1]
        ids, label_map = read_mask(path), self.label_map or {}
        if any(isinstance(key, tuple) for key in label_map):
            ids = (read_image(path) * np.array([2**16, 2**8, 1])).sum(axis=2)
            label_map = {r * 2**16 + g * 2**8 + b: new for (r, g, b), new in label_map.items()}
        elif ids.ndim == 3:
            raise ValueError(
                f"{path} holds colours, and not class numbers. "
                "Pass label_map={(red, green, blue): class, ...}."
            )
        if not label_map:
            return ids
        old, new = np.array(sorted(label_map.items()), dtype=np.int64).T
        places = np.searchsorted(old, ids).clip(max=len(old) - 1)
        return np.where(old[places] == ids, new[places], self.ignore_index)


def _checked_map(label_map: Any) -> dict[Any, int] | None:
    """Keys and values as numbers, which JSON would have left as text."""
    if label_map is None:
        return None
    with suppress(AttributeError, TypeError, ValueError):
        checked = {
            tuple(map(int, old)) if isinstance(old, tuple) else int(old): int(new)
            for old, new in label_map.items()
        }
        if {np.shape(old) for old in checked} in (set(), {()}, {(3,)}):
            return checked
    raise TypeError(
        "label_map must be a dict from ids, or from (red, green, blue) colours, to class numbers. "
        "For a table with one entry an id, pass dict(enumerate(table))."
    )
