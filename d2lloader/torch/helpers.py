"""The book's helpers, bound to PyTorch."""

from typing import Any

from d2lloader.arrays import Array
from d2lloader.torch.framework import Torch
from d2lloader.training import classification, data, model, regression, segmentation
from d2lloader.training.history import History

_framework = Torch()

data_iter = _framework.bind(data.data_iter)
evaluate_accuracy = _framework.bind(classification.evaluate_accuracy)
get_data_ch7 = _framework.bind(data.get_data_ch7)
get_data_ch11 = _framework.bind(data.get_data_ch11)
linreg = _framework.bind(model.linreg)
load_array = _framework.bind(data.load_array)
load_data_fashion_mnist = _framework.bind(data.load_data_fashion_mnist)
load_data_segmentation = _framework.bind(segmentation.load_data_segmentation)
sgd = _framework.bind(model.sgd)
synthetic_data = _framework.bind(data.synthetic_data)
train_ch3 = _framework.bind(classification.train_ch3)
train_ch7 = _framework.bind(regression.train_ch7)
train_ch11 = _framework.bind(regression.train_ch11)
train_concise_ch11 = _framework.bind(regression.train_concise_ch11)
try_gpu = _framework.try_gpu


def train_pytorch_ch7(
    optimizer_fn: Any,
    optimizer_hyperparams: dict[str, Any],
    features: Array,
    labels: Array,
    batch_size: int = 10,
    num_epochs: int = 2,
    *,
    seed: int | None = None,
    plot: bool = True,
    verbose: bool = True,
) -> History:
    """`train_ch7` with one of torch's optimisers, such as `torch.optim.SGD, {"lr": 0.05}`.

    The loss is half the squared error, as in Gluon, so one learning rate takes one step in both.
    """
    update = regression.built_in(_framework, optimizer_fn, optimizer_hyperparams)
    return regression.train_on_arrays(
        _framework, update, features, labels, batch_size, num_epochs, seed, plot, verbose
    )
