"""Cut the embedded sample from full Fashion-MNIST: python scripts/cut_sample.py [FOLDER]."""

import gzip
import sys
from pathlib import Path

import numpy as np

from d2lloader import FashionMNIST
from d2lloader.datasets.named.fashion_mnist import SAMPLE_FOLDER


def write_idx(path: Path, array: np.ndarray) -> None:
    header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
    path.write_bytes(gzip.compress(header + array.astype(np.uint8).tobytes(), mtime=0))


def main(folder: Path) -> None:
    for prefix, per_class in [("train", 600), ("t10k", 100)]:
        full = FashionMNIST(train=prefix == "train")
        firsts = [np.flatnonzero(full.labels == label)[:per_class] for label in range(10)]
        images, labels = full.get_batch(np.sort(np.concatenate(firsts)))
        write_idx(folder / f"sample-{prefix}-images-idx3-ubyte.gz", images[..., 0])
        write_idx(folder / f"sample-{prefix}-labels-idx1-ubyte.gz", labels)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else SAMPLE_FOLDER)
