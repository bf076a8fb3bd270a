"""The IDX format of MNIST and Fashion-MNIST: a header of big-endian sizes, and then bytes."""

import gzip
import io
import math
import zlib

import numpy as np

MAX_BYTES = 2**31


def parse_idx(contents: bytes | bytearray, name: object) -> np.ndarray:
    """The array in an IDX file's contents, which may be gzipped.

    Args:
        contents: the whole file.
        name: what to call it in an error.
    """
    problem = "it is not an IDX file of bytes"
    try:
        if contents[:2] == b"\x1f\x8b":
            with gzip.GzipFile(fileobj=io.BytesIO(contents)) as file:
                contents = bytearray(file.read(4))
                contents += file.read(4 * int.from_bytes(contents[3:4], "big"))
                declared = math.prod(np.frombuffer(contents, ">u4", offset=4).tolist())
                while len(contents) <= declared + 2**10 <= MAX_BYTES and (
                    chunk := file.read(2**20)
                ):
                    contents += chunk
        if contents[:3] == b"\0\0\x08" and 1 <= contents[3] <= 4:
            shape = np.frombuffer(contents, ">u4", count=contents[3], offset=4)
            values = np.frombuffer(contents, np.uint8, offset=4 + shape.nbytes)
            if math.prod(shape.tolist()) == values.size > 0:
                return values.reshape(shape.tolist())
            problem = (
                f"its header declares {shape.tolist()}, which it does not hold or is over 2 GB"
            )
    except (EOFError, OSError, zlib.error, ValueError, IndexError):
        problem = "it is cut short or corrupt"
    raise ValueError(f"cannot read {name}: {problem}. Delete it, or copy it again.")
