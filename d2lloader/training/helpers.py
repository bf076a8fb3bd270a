"""Gather the helpers that need a framework into one class, which each framework extends."""

from d2lloader.training import classification, data, model, regression, segmentation
from d2lloader.training.framework import Framework


class Helpers(Framework):
    """NumPy's helpers. Each function takes the framework first, and so works here as a method.

    Editors and type checkers follow that. They cannot see through `functools.partial`.
    """

    data_iter = data.data_iter
    evaluate_accuracy = classification.evaluate_accuracy
    get_data_ch7 = data.get_data_ch7
    get_data_ch11 = data.get_data_ch11
    linreg = model.linreg
    load_array = data.load_array
    load_data_fashion_mnist = data.load_data_fashion_mnist
    load_data_segmentation = segmentation.load_data_segmentation
    sgd = model.sgd
    synthetic_data = data.synthetic_data
    train_ch3 = classification.train_ch3
    train_ch7 = regression.train_ch7
    train_ch11 = regression.train_ch11
    train_concise_ch11 = regression.train_concise_ch11
