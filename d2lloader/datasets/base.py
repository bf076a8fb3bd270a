"""The dataset base class, and the views that its methods return. Lesson 4 builds a dataset."""

import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from d2lloader.arguments import whole_number
from d2lloader.arrays import like
from d2lloader.fast_paths import gather
from d2lloader.samplers.foreign import Indices, as_indices


class Dataset:
    """Subclass this, and write `__len__` and `__getitem__`, to get the methods below.

    A loader needs only those two, so subclassing is optional. Add `get_batch(indices)`, returning
    the samples already stacked, and our loaders read each batch in that one call.
    """

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} needs a __len__ method.")

    def __getitem__(self, index: int) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs a __getitem__ method.")

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def transform(self, fn: Callable[..., Any], lazy: bool = True) -> "Dataset":
        """Apply `fn` to each sample as it is read. A tuple's fields become separate arguments.

        With `lazy=False`, apply it to every sample now and `cache` the results.
        """
        view = Transformed(self, fn, first_only=False)
        return view if lazy else view.cache()

    def transform_first(self, fn: Callable[[Any], Any], lazy: bool = True) -> "Dataset":
        """Like `transform`, for the first field alone: the image, and not its label."""
        view = Transformed(self, fn, first_only=True)
        return view if lazy else view.cache()

    def subset(self, indices: Iterable[int]) -> "Dataset":
        """The samples at `indices`, in that order."""
        return Subset(self, indices)

    def take(self, count: int | None) -> "Dataset":
        """The first `count` samples, or all of them if there are fewer."""
        count = len(self) if count is None else whole_number("count", count, minimum=0)
        return Subset(self, np.arange(min(count, len(self))))

    def filter(self, fn: Callable[[Any], Any]) -> "Dataset":
        """The samples for which `fn(sample)` is true. Every sample is read now."""
        return Subset(self, [index for index, sample in enumerate(self) if fn(sample)])

    def shard(self, num_shards: int, index: int) -> "Dataset":
        """Part `index` of `num_shards` consecutive parts, whose sizes differ by at most 1."""
        whole_number("num_shards", num_shards, minimum=1)
        if whole_number("index", index, minimum=0) >= num_shards:
            raise ValueError(f"there is no shard {index}. Pass an index below {num_shards}.")
        return Subset(self, np.array_split(np.arange(len(self)), num_shards)[index])

    def cache(self, max_bytes: int = 4 * 2**30) -> "Dataset":
        """Read every sample now and keep it in memory. Put random transforms after this step."""
        from d2lloader.datasets.cache import cache  # which needs this module

        return cache(self, max_bytes)


class View(Dataset):
    """A dataset that reads from another, whose `classes` it shares."""

    dataset: Any

    @property
    def classes(self) -> Any:
        return self.dataset.classes


class Subset(View):
    """Some of another dataset's samples."""

    def __init__(self, dataset: Any, indices: Iterable[int]) -> None:
        self.dataset = dataset
        self.indices = as_indices(indices)
        outside = (self.indices >= len(dataset)) | (self.indices < -len(dataset))
        if outside.any():
            raise IndexError(
                f"there is no sample {self.indices[outside][0]}: the dataset has {len(dataset)}. "
                f"Pass indices from 0 to {len(dataset) - 1}."
            )

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, index: int) -> Any:
        return self.dataset[int(self.indices[single_index(index)])]

    def get_batch(self, indices: Indices) -> Any:
        return gather(self.dataset, self.indices[indices])

    def _parts(self) -> list[Any]:
        return [self.dataset]


class Transformed(View):
    """Another dataset's samples, passed through a function as they are read."""

    def __init__(self, dataset: Any, fn: Any, *, first_only: bool) -> None:
        if not callable(fn):
            raise TypeError(
                f"a transform must be callable, not a {type(fn).__name__}. "
                "Join several steps with transforms.Compose([...])."
            )
        theirs, ours = getattr(fn, "ignore_index", None), inherited(dataset, "ignore_index")
        if None not in (theirs, ours) and theirs != ours:
            raise ValueError(
                f"the masks mark what to ignore with {ours}, but {type(fn).__name__} would use "
                f"{theirs}. Pass ignore_index={ours} to it."
            )
        self.dataset, self.fn, self.first_only = dataset, fn, first_only

    def __len__(self) -> int:
        return len(self.dataset)

    def __getitem__(self, index: int) -> Any:
        return self._apply(self.fn, self.dataset[single_index(index)])

    def get_batch(self, indices: Indices) -> Any:
        return self._apply(self.fn._apply_to_batch, gather(self.dataset, indices))

    def _apply(self, fn: Callable[..., Any], fields: Any) -> Any:
        if not isinstance(fields, tuple):
            return fn(fields)
        if self.first_only:
            return like(fields, [fn(fields[0]), *fields[1:]])
        if len(fields) > 1 and getattr(self.fn, "_takes_one_image", False):
            raise TypeError(f"{type(self.fn).__name__} takes the image alone. Use transform_first.")
        return fn(*fields)

    def _parts(self) -> list[Any]:
        return [self.dataset, self.fn]


def inherited(dataset: Any, name: str) -> Any:
    """An attribute of a dataset, or of the one that it is a view of; or None."""
    while dataset is not None and getattr(dataset, name, None) is None:
        dataset = getattr(dataset, "dataset", None)
    return getattr(dataset, name, None)


def single_index(index: Any) -> int:
    try:
        return operator.index(index)
    except TypeError:
        raise TypeError(
            f"this dataset is read one sample at a time, not with a {type(index).__name__}. "
            "For several samples, use .take(count), .subset(indices) or a DataLoader."
        ) from None
