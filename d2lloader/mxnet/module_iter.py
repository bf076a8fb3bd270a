"""Feed MXNet's older Module API from a loader."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import mxnet as mx
import numpy as np

from d2lloader.arrays import to_numpy


class DataLoaderIter(mx.io.DataIter):
    """A loader of (data, label) as a `DataIter`, whose batches must all be one size.

    A short batch is filled with zeros, and its `pad` says how many rows to leave out of any score.
    """

    def __init__(
        self,
        loader: Iterable[Any],
        data_name: str = "data",
        label_name: str = "softmax_label",
        dtype: Any = "float32",
    ) -> None:
        if not isinstance(data_name, str) or data_name in np.sctypeDict:
            raise TypeError(f"the second argument is the data's name. Pass dtype={data_name!r}.")
        self._loader, self.dtype, batches = loader, dtype, iter(loader)
        if (first := next(batches, None)) is None:
            raise ValueError("the loader has no batches. If it is a generator, make a new one.")
        super().__init__(getattr(loader, "batch_size", None) or len(first[0]))
        self.provide_data, self.provide_label = (
            [mx.io.DataDesc(name, (self.batch_size, *field.shape[1:]), dtype)]
            for name, field in zip((data_name, label_name), first, strict=True)
        )
        self._batches: Any = chain([first], batches)  # so that nothing is lost by looking
        self._batch: Any = None
        self._started = False

    def reset(self) -> None:
        if self._started:
            self._batches, self._started = self._next_epoch(), False

    def _next_epoch(self) -> Any:
        if isinstance(self._loader, Iterator):
            raise ValueError("a generator has one pass. Pass a loader to train for more epochs.")
        yield from self._loader

    def iter_next(self) -> bool:
        self._started, self._batch = True, next(self._batches, None)
        if self._batch is not None and self.getpad() < 0:
            raise ValueError(
                f"a batch has {len(self._batch[0])} rows, and the first had {self.batch_size}. "
                "Use a loader with a fixed batch_size."
            )
        return self._batch is not None

    def getpad(self) -> int:
        return self.batch_size - len(self._batch[0])

    def getdata(self) -> list[Any]:
        return self._padded(0)

    def getlabel(self) -> list[Any]:
        return self._padded(1)

    def getindex(self) -> None:
        return None

    def _padded(self, field: int) -> list[Any]:
        rows = to_numpy(self._batch[field])
        rows = np.pad(rows, [(0, self.getpad())] + [(0, 0)] * (rows.ndim - 1))
        return [mx.nd.array(rows, dtype=self.dtype)]
