"""Read a pickle of plain values and arrays of whole numbers, and run nothing that it names.

An ordinary `pickle.load` calls any function that the file asks for. CIFAR's Python version needs
only NumPy's, and here even those are replaced by stand-ins that merely collect their arguments.
"""

import io
import pickle
from typing import Any

import numpy as np


class _Parts:
    """Stands for an array or a dtype."""

    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Unpickler(pickle._Unpickler):
    """The version written in Python: the one in C allocates whatever sizes a file declares."""

    dispatch = dict(pickle._Unpickler.dispatch)  # noqa: RUF012
    del dispatch[pickle.BYTEARRAY8[0]]  # which does so even here

    def find_class(self, module: str, name: str) -> Any:
        if module.split(".")[0] == "numpy" and name in ("_reconstruct", "ndarray", "dtype"):
            return lambda *arguments: _Parts(*arguments)  # not the class, which a file could alter
        if (module, name) == ("_codecs", "encode"):  # how Python 3 writes bytes for Python 2
            return lambda text, _: text.encode("latin1")
        raise ValueError(f"it asks to run {module}.{name}, which was refused")


def load_plain(contents: bytes | bytearray) -> dict[str, Any]:
    """The dict in a pickle, with text for its keys.

    Args:
        contents: the whole file.
    """
    try:
        loaded = _Unpickler(io.BytesIO(contents), encoding="bytes").load()
        return {_text(key): _array(v) if isinstance(v, _Parts) else v for key, v in loaded.items()}
    except Exception as error:
        raise ValueError(f"it is not a pickle of plain data ({error})") from error


def _array(parts: _Parts) -> np.ndarray:
    _, shape, kind, is_fortran, data = parts.state
    dtype = np.dtype(_text(kind.state[1]) + _text(kind.arguments[0]))
    if dtype.kind not in "iu":
        raise ValueError(f"it holds an array of {dtype}")
    return np.frombuffer(data, dtype).reshape(shape, order="F" if is_fortran else "C")


def _text(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else value
