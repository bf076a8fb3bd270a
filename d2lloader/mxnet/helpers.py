"""The book's helpers, bound to Gluon."""

from collections.abc import Iterable
from typing import Any

from d2lloader.arrays import Array
from d2lloader.mxnet.framework import Gluon
from d2lloader.training import classification, data, model, regression, segmentation
from d2lloader.training.history import History

_framework = Gluon()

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
try_gpu = _framework.try_gpu


def train_gluon_ch7(
    trainer_name: str,
    trainer_hyperparams: dict[str, Any],
    features: Array,
    labels: Array,
    batch_size: int = 10,
    num_epochs: int = 2,
    *,
    seed: int | None = None,
    plot: bool = True,
    verbose: bool = True,
) -> History:
    """`train_ch7` with one of Gluon's optimisers, such as `"sgd", {"learning_rate": 0.05}`."""
    update = regression.built_in(_framework, trainer_name, trainer_hyperparams)
    return regression.train_on_arrays(
        _framework, update, features, labels, batch_size, num_epochs, seed, plot, verbose
    )


def train_concise_ch11(
    tr_name: str,
    hyperparams: dict[str, Any],
    data_iter: Iterable[Any],
    num_epochs: int = 2,
    *,
    seed: int | None = None,
    plot: bool = True,
    verbose: bool = True,
) -> History:
    """`train_ch11` with one of Gluon's optimisers, by name."""
    return regression.train_concise_ch11(
        _framework,
        tr_name,
        hyperparams,
        data_iter,
        num_epochs,
        seed=seed,
        plot=plot,
        verbose=verbose,
    )
