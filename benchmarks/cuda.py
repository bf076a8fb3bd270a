"""Our CUDA path beside torch's `pin_memory=True`: python benchmarks/cuda.py [DEVICE].

Both sides read the same random bytes, and hand the same small network normalised float32 batches
on the device. torch gets persistent workers at each count, and non-blocking copies.
"""

import statistics
import sys
import time
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch

from d2lloader import torch as d2l

IMAGES, SIDE, BATCH_SIZE, EPOCHS = 4096, 224, 128, 5
MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]


class PerSample(torch.utils.data.Dataset):
    def __init__(self, images: np.ndarray) -> None:
        self.images = torch.from_numpy(images)
        self.mean, self.std = (torch.tensor(values).view(3, 1, 1) for values in (MEAN, STD))

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        return (self.images[index].permute(2, 0, 1) / 255 - self.mean) / self.std, index


def make_loaders(images: np.ndarray, device: torch.device) -> dict[str, Iterable[Any]]:
    steps = d2l.transforms.Compose([d2l.transforms.ToTensor(), d2l.transforms.Normalize(MEAN, STD)])
    ours = d2l.ArrayDataset(images, range(len(images))).transform_first(steps)
    loaders: dict[str, Iterable[Any]] = {}
    for workers in (0, 2):
        loaders[f"d2lloader, {workers} workers"] = d2l.DataLoader(
            ours, BATCH_SIZE, shuffle=True, num_workers=workers, device=device
        )
    for workers in [n for n in (0, 2, 4, 8, 16) if n <= torch.get_num_threads()]:
        loaders[f"torch, {workers} workers"] = torch.utils.data.DataLoader(
            PerSample(images),
            BATCH_SIZE,
            shuffle=True,
            num_workers=workers,
            pin_memory=device.type == "cuda",
            persistent_workers=workers > 0,
        )
    return loaders


def epoch_seconds(loader: Iterable[Any], net: torch.nn.Module, device: torch.device) -> float:
    started = time.perf_counter()
    for X, _ in loader:
        net(X.to(device, non_blocking=True)).sum().backward()
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    return time.perf_counter() - started


def main(device: torch.device, count: int = IMAGES) -> None:
    images = np.random.default_rng(0).integers(256, size=(count, SIDE, SIDE, 3), dtype=np.uint8)
    loaders, reference = make_loaders(images, device), PerSample(images)
    net = torch.nn.Sequential(torch.nn.Conv2d(3, 64, 7, 4), torch.nn.Conv2d(64, 64, 3, 2)).to(
        device
    )
    for loader in loaders.values():
        X, indices = next(iter(loader))
        torch.testing.assert_close(X.cpu(), torch.stack([reference[int(i)][0] for i in indices]))
    # Interleaved, after one epoch of warm-up, so that a busy moment does not fall on one side.
    rounds = [
        [epoch_seconds(loader, net, device) for loader in loaders.values()]
        for _ in range(EPOCHS + 1)
    ]
    print(
        torch.cuda.get_device_name(device) if device.type == "cuda" else device, torch.__version__
    )
    for name, seconds in zip(loaders, zip(*rounds[1:])):
        print(f"{name:<24}{count / statistics.median(seconds):>10,.0f} images a second")


if __name__ == "__main__":
    if len(sys.argv) > 1 or torch.cuda.is_available():
        main(torch.device(sys.argv[1] if len(sys.argv) > 1 else "cuda"))
    else:
        print("Skipped: there is no CUDA device.")
