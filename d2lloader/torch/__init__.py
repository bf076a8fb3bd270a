"""The names of `d2lloader`, giving PyTorch tensors."""

from d2lloader import common
from d2lloader.common import *  # noqa: F403
from d2lloader.torch import installed  # noqa: F401
from d2lloader.torch.helpers import TorchHelpers as _Helpers
from d2lloader.torch.loader import DataLoader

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
train_pytorch_ch7 = _helpers.train_pytorch_ch7
try_gpu = _helpers.try_gpu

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
