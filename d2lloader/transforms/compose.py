"""Run several transforms as one."""

from collections.abc import Callable, Iterable
from typing import Any


class Compose:
    """Apply the steps in order. Any callable will do; if all are ours, whole batches go at once."""

    _takes_one_image = True

    def __init__(self, transforms: Iterable[Callable[[Any], Any]]) -> None:
        self.transforms: list[Any] = list(transforms)
        for step in self.transforms:
            if not callable(step) or isinstance(step, type):
                raise TypeError(f"{step!r} is not a step. Pass objects, such as ToTensor().")

    def __call__(self, image: Any) -> Any:
        for step in self.transforms:
            image = step(image)
        return image

    def _apply_to_batch(self, images: Any) -> Any:
        for step in self.transforms:
            images = step._apply_to_batch(images)
        return images

    def _parts(self) -> list[Any]:
        return self.transforms


def flatten(step: Any) -> list[Any]:
    """The steps of nested Composes, in one list."""
    if type(step) is Compose:
        return [inner for part in step.transforms for inner in flatten(part)]
    return [step]
