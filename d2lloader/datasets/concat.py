"""Several datasets, end to end."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

from d2lloader.datasets.base import Dataset, inherited, single_index


class ConcatDataset(Dataset):
    """The samples of each dataset in turn.

    >>> list(ConcatDataset([[1, 2], [], [3]]))
    [1, 2, 3]
    """

    def __init__(self, datasets: Iterable[Any]) -> None:
        self.datasets = list(datasets)
        self._starts = list(accumulate(map(len, self.datasets), initial=0))
        named = [list(c) for c in (inherited(d, "classes") for d in self.datasets) if c is not None]
        if any(classes != named[0] for classes in named):
            raise ValueError(
                "the datasets have different classes, so one label would mean several things. "
                "Load each with the same classes=."
            )
        self.classes = named[0] if named else None

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, index: int) -> Any:
        index = range(len(self))[single_index(index)]
        part = bisect_right(self._starts, index) - 1
        return self.datasets[part][index - self._starts[part]]

    def _parts(self) -> list[Any]:
        return self.datasets
