"""What happens to pixels. Names and argument order are torchvision's; images are H×W×C arrays."""

from d2lloader.transforms.compose import Compose
from d2lloader.transforms.geometry import Resize
from d2lloader.transforms.pixels import Normalize, ToTensor

__all__ = ["Compose", "Normalize", "Resize", "ToTensor"]
