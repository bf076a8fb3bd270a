"""The names of `d2lloader`, giving PyTorch tensors."""

from d2lloader import common
from d2lloader.common import *  # noqa: F403
from d2lloader.torch import installed  # noqa: F401
from d2lloader.torch.helpers import (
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
    train_pytorch_ch7,
    try_gpu,
)
from d2lloader.torch.loader import DataLoader

__all__ = [
    "DataLoader",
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
    "train_pytorch_ch7",
    "try_gpu",
]
__all__ += common.__all__
