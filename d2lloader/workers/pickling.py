"""Turn datasets and batches into bytes for another process, with their arrays kept apart.

cloudpickle sends a class or a lambda from a notebook by value. Arrays stay outside the pickle, as
blocks of their own, so that `buffers` can share them.
"""

import io
import marshal
import mmap
import os
import pickle
import sys
import weakref
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from types import CodeType, FunctionType, MethodType
from typing import Any

import cloudpickle
import numpy as np

from d2lloader.arrays import is_mxnet, is_torch

SMALL_ARRAY = 2**12
GLOBAL_GENERATORS = [
    ("random", "_inst"),
    ("numpy.random.mtrand", "_rand"),
    ("torch", "default_generator"),
]

# A class that came back by value would overwrite the original's methods with copies that see stale
# globals. So each class goes out with a number, and only the number returns.
_classes_sent: weakref.WeakValueDictionary[int, type] = weakref.WeakValueDictionary()
_classes_received: dict[type, int] = {}


def pack_dataset(value: Any) -> list[memoryview]:
    pickler = _Pickler(outward=True)
    pickler.dump(value)
    _classes_sent.update(pickler.classes)
    pickler.dump(dict(pickler.classes))
    return pickler.blocks()


def unpack_dataset(blocks: Sequence[Any]) -> Any:
    unpickler = pickle.Unpickler(io.BytesIO(blocks[0]), buffers=blocks[1:])
    value = unpickler.load()
    for number, cls in unpickler.load().items():
        _classes_received[cls], _classes_sent[number] = number, cls
    return value


def pack_result(value: Any) -> list[memoryview]:
    pickler = _Pickler(outward=False)
    pickler.dump(value)
    return pickler.blocks()


def unpack_result(blocks: Sequence[Any]) -> Any:
    return pickle.loads(blocks[0], buffers=blocks[1:])


class _Pickler(cloudpickle.Pickler):
    def __init__(self, *, outward: bool) -> None:
        self.outward, self.file = outward, io.BytesIO()
        self.classes: dict[int, type] = {}
        arrays: list[memoryview] = []

        def inside_pickle(buffer: pickle.PickleBuffer) -> bool:
            if not outward and buffer.raw().nbytes < SMALL_ARRAY:
                return True
            arrays.append(buffer.raw())
            return False

        self.arrays = arrays
        super().__init__(self.file, protocol=5, buffer_callback=inside_pickle)

    def blocks(self) -> list[memoryview]:
        return [memoryview(self.file.getvalue()), *self.arrays]

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type):
            if not self.outward and value in _classes_received:
                return _class_sent, (_classes_received[value],)
            reduced = super().reducer_override(value)
            if reduced is not NotImplemented:
                self.classes[id(value)] = value
            return reduced
        for module, name in GLOBAL_GENERATORS:
            # `from random import randrange` binds one, and a copy of it would never be seeded.
            if value is getattr(sys.modules.get(module), name, None) is not None:
                return _global, (module, name)
        if isinstance(value, CodeType):  # cloudpickle would drop the file name from tracebacks
            return marshal.loads, (marshal.dumps(value, 2),)  # version 2 is the same every time
        if type(value) in (np.ndarray, np.memmap) and not value.dtype.hasobject:
            return (self.outward and _reduce_mapped(value)) or _reduce_array(value)
        if is_torch(value):
            return _reduce_tensor(value)
        if is_mxnet(value):
            return _reduce_mxnet(value, share=self.outward)
        return super().reducer_override(value)


def _global(module: str, name: str) -> Any:
    return getattr(import_module(module), name)


def _class_sent(number: int) -> type:
    return _classes_sent[number]


def _reduce_array(array: np.ndarray) -> Any:
    """NumPy keeps only a plain, contiguous array outside the pickle."""
    plain = np.asarray(array)
    return (plain if plain.flags.forc else plain.copy()).__reduce_ex__(5)


def _reduce_mapped(array: np.ndarray) -> Any:
    """Send a view of a mapped file as its place in the file, which may be larger than memory."""
    root: Any = array
    while isinstance(root.base, np.ndarray):
        root = root.base
    if not (isinstance(root, np.memmap) and isinstance(root.base, mmap.mmap)):
        return None
    if root.mode == "c" or not root.filename or not os.path.exists(root.filename) or not array.size:
        return None
    offset = root.offset + array.ctypes.data - root.ctypes.data
    mode = "c" if array.flags.writeable else "r"
    # The file's number is here so that a file replaced under the same name counts as a change.
    identity = os.stat(root.filename).st_ino
    return _mapped, (root.filename, identity, mode, array.shape, array.dtype, offset, array.strides)


def _mapped(path: str, _: int, mode: Any, shape: Any, dtype: Any, offset: int, strides: Any) -> Any:
    return np.ndarray(shape, dtype, np.memmap(path, mode=mode), offset, strides)


def _reduce_tensor(tensor: Any) -> Any:
    torch = import_module("torch")  # already imported, since here is one of its tensors
    plain = type(tensor) is torch.Tensor and tensor.layout is torch.strided and not vars(tensor)
    if not plain or tensor.is_nested or tensor.is_quantized or tensor.requires_grad:
        return NotImplemented
    if tensor.device.type != "cpu" or not tensor.numel():
        return NotImplemented
    flat = tensor.resolve_conj().resolve_neg().reshape(-1)
    flat = flat if flat.stride(0) == 1 else flat.clone(memory_format=torch.contiguous_format)
    # As bytes, because NumPy lacks some of torch's types, such as bfloat16.
    return _tensor, (flat.view(torch.uint8).numpy(), tensor.dtype, tuple(tensor.shape))


def _tensor(data: np.ndarray, dtype: Any, shape: tuple[int, ...]) -> Any:
    return import_module("torch").from_numpy(data).view(dtype).reshape(shape)


def _reduce_mxnet(array: Any, *, share: bool) -> Any:
    """MXNet's own pickles load only in the mode, `npx.set_np()` or not, that they were made in."""
    if array.stype != "default" or array.ctx.device_type == "gpu":
        return NotImplemented
    np_kind = isinstance(array, import_module("mxnet").np.ndarray)
    return _mxnet_array, (array.asnumpy(), np_kind, share and array.size >= SMALL_ARRAY)


def _mxnet_array(data: np.ndarray, np_kind: bool, share: bool) -> Any:
    mx = import_module("mxnet")
    with mx.util.np_shape(np_kind or not data.size):
        array = mx.nd.from_numpy(data) if share else mx.np.array(data, data.dtype, mx.cpu())
    return array.as_np_ndarray() if np_kind else array.as_nd_ndarray()


def find_unpicklable(value: Any, path: str, seen: set[int] | None = None) -> str | None:
    """The path to the innermost part of `value` that cannot be pickled, or None if all can."""
    seen = set() if seen is None else seen
    if id(value) in seen:
        return None
    seen.add(id(value))
    try:
        pack_dataset(value)
    except Exception:
        inner = (find_unpicklable(part, name, seen) for name, part in _parts(value, path))
        return next(filter(None, inner), f"{path} (a {type(value).__name__})")
    return None


def _parts(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        yield from ((f"{path}[{key!r}]", part) for key, part in value.items())
    elif isinstance(value, list | tuple):
        yield from ((f"{path}[{number}]", part) for number, part in enumerate(value))
    elif isinstance(value, MethodType):
        yield f"{path}.__self__", value.__self__
    elif isinstance(value, FunctionType):
        code, cells = value.__code__, value.__closure__ or ()
        used = {name: value.__globals__.get(name) for name in code.co_names}
        used |= {name: cell.cell_contents for name, cell in zip(code.co_freevars, cells)}
        yield from ((f"the variable {name!r} that {path} uses", v) for name, v in used.items())
    yield from ((f"{path}.{name}", part) for name, part in getattr(value, "__dict__", {}).items())
    if not isinstance(value, type):
        yield type(value).__name__, type(value)
