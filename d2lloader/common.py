"""The public names that are the same object in `d2lloader`, `d2lloader.torch` and `.mxnet`."""

from d2lloader import transforms
from d2lloader.datasets.base import Dataset
from d2lloader.datasets.fashion_mnist import FashionMNIST, get_fashion_mnist_labels
from d2lloader.datasets.in_memory import ArrayDataset
from d2lloader.datasets.locate import DataNotFoundError
from d2lloader.diagnostics.profile import profile
from d2lloader.diagnostics.tune import tune
from d2lloader.plotting.images import show_images
from d2lloader.sampling.batches import BatchSampler
from d2lloader.sampling.samplers import RandomSampler, SequentialSampler, SubsetRandomSampler
from d2lloader.sampling.shards import DistributedBatchSampler, DistributedSampler
from d2lloader.training.classification import accuracy
from d2lloader.training.history import History
from d2lloader.training.model import squared_loss

__all__ = [
    "ArrayDataset",
    "BatchSampler",
    "DataNotFoundError",
    "Dataset",
    "DistributedBatchSampler",
    "DistributedSampler",
    "FashionMNIST",
    "History",
    "RandomSampler",
    "SequentialSampler",
    "SubsetRandomSampler",
    "accuracy",
    "get_fashion_mnist_labels",
    "profile",
    "show_images",
    "squared_loss",
    "transforms",
    "tune",
]
