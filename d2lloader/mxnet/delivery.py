"""Deliver batches to an MXNet context. MXNet's engine queues the copies by itself."""

from typing import Any

import mxnet as mx

from d2lloader.core.delivery import Delivery


class GluonDelivery(Delivery):
    def __init__(self, device: Any) -> None:
        self.device = device
        self.remote = device is not None and device.device_type == "gpu"

    def to_floats(self, images: Any, normalize: Any) -> Any:
        floats = images.as_nd_ndarray().transpose((0, 3, 1, 2)).astype("float32") / 255
        if normalize is not None:
            mean, std = (mx.nd.array(v[None], self.device) for v in (normalize.mean, normalize.std))
            floats = (floats - mean) / std
        return floats.as_np_ndarray() if mx.util.is_np_array() else floats
