"""Data loading, from a sliced array to parallel workers. Batches here are NumPy arrays.

`d2lloader.torch` and `d2lloader.mxnet` have the same names and give those frameworks' arrays.
"""

from d2lloader import common
from d2lloader.common import *  # noqa: F403
from d2lloader.core.loader import DataLoader
from d2lloader.training.framework import Parameter
from d2lloader.training.helpers import Helpers as _Helpers

__version__ = "0.1.0"

_helpers = _Helpers()
data_iter = _helpers.data_iter
evaluate_accuracy = _helpers.evaluate_accuracy
get_data_ch7 = _helpers.get_data_ch7
get_data_ch11 = _helpers.get_data_ch11
linreg = _helpers.linreg
load_array = _helpers.load_array
load_data_fashion_mnist = _helpers.load_data_fashion_mnist
load_data_segmentation = _helpers.load_data_segmentation
sgd = _helpers.sgd
synthetic_data = _helpers.synthetic_data
train_ch3 = _helpers.train_ch3
train_ch7 = _helpers.train_ch7
train_ch11 = _helpers.train_ch11
train_concise_ch11 = _helpers.train_concise_ch11
try_gpu = _helpers.try_gpu

__all__ = [
    "DataLoader",
    "Parameter",
    "data_iter",
    "evaluate_accuracy",
    "get_data_ch7",
    "get_data_ch11",
    "linreg",
    "load_array",
    "load_data_fashion_mnist",
    "load_data_segmentation",
    "sgd",
    "synthetic_data",
    "train_ch3",
    "train_ch7",
    "train_ch11",
    "train_concise_ch11",
    "try_gpu",
]
__all__ += common.__all__
