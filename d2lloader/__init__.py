"""Data loading, from a sliced array to parallel workers. Batches here are NumPy arrays.

`d2lloader.torch` and `d2lloader.mxnet` have the same names and give those frameworks' arrays.
"""

from d2lloader import common
from d2lloader.common import *  # noqa: F403
from d2lloader.core.loader import DataLoader
from d2lloader.training.framework import Parameter
from d2lloader.training.numpy_helpers import (
    data_iter,
    evaluate_accuracy,
    get_data_ch7,
    get_data_ch11,
    linreg,
    load_array,
    load_data_fashion_mnist,
    load_data_segmentation,
    sgd,
    synthetic_data,
    train_ch3,
    train_ch7,
    train_ch11,
    train_concise_ch11,
    try_gpu,
)

__version__ = "0.1.0"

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
