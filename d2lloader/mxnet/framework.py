"""What the training helpers need from Gluon."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import mxnet as mx
import numpy as np

from d2lloader.arrays import Array
from d2lloader.mxnet.backend import count_gpus
from d2lloader.mxnet.loader import DataLoader
from d2lloader.training.framework import Framework


class Gluon(Framework):
    loader = DataLoader
    label_dtype = np.int32
    has_autograd = True

    def floats(self, values: Array) -> Array:
        return self.array(values, mx.current_context()).astype(np.float32, copy=False)

    def parameter(self, values: np.ndarray) -> Array:
        param = self.array(values)
        param.attach_grad()
        return param

    def dot(self, left: Array, right: Array) -> Array:
        return (mx.np.dot if isinstance(left, mx.np.ndarray) else mx.nd.dot)(left, right)

    def backward(self, loss: Callable[[], Array], params: Sequence[Array], gradients: Any) -> Array:
        with mx.autograd.record():
            value = loss()
        value.backward()
        return value

    def optimizer(self, kind: Any, params: Sequence[Array], hyperparams: dict[str, Any]) -> Any:
        return _Trainer(kind, params, hyperparams)

    def step(self, optimizer: Any) -> None:
        optimizer.step(1)  # the loss is a mean already

    def device_of(self, net: Any, params: Sequence[Array] = ()) -> Any:
        if isinstance(net, mx.gluon.Block):
            return next((param.list_ctx()[0] for param in net.collect_params().values()), None)
        return params[0].ctx if params else None

    def mode(self, net: Any, *, training: bool) -> AbstractContextManager[Any]:
        return nullcontext() if training else mx.autograd.pause()

    def try_gpu(self, i: int = 0) -> Any:
        """GPU number `i` if there is one, and otherwise the CPU, as an MXNet context."""
        return mx.gpu(i) if i < count_gpus() else mx.cpu()


class _Trainer:
    """Gluon's optimisers, stepped as `gluon.Trainer` steps them, on arrays that are in no Block."""

    def __init__(self, name: str, params: Sequence[Array], hyperparams: dict[str, Any]) -> None:
        known = sorted(mx.optimizer.Optimizer.opt_registry)
        if not isinstance(name, str) or name.lower() not in known:
            raise ValueError(f"Gluon has no optimiser {name!r}. Pass one of: {', '.join(known)}.")
        if "lr" in hyperparams:
            raise ValueError('Gluon does not know "lr". Call it "learning_rate".')
        self.params = params
        self.update = mx.optimizer.get_updater(mx.optimizer.create(name, **hyperparams))

    def step(self, batch_size: int) -> None:
        self.update.optimizer.rescale_grad = 1 / batch_size
        for index, param in enumerate(self.params):
            self.update(index, param.grad, param)
