"""The helpers that need a framework, bound to NumPy."""

from d2lloader.training import classification, data, model, regression, segmentation
from d2lloader.training.framework import Framework

_framework = Framework()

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
