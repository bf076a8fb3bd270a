"""The pixels that `read_image` gives.

The JPEGs are stored, because encoders differ between versions. Each is `colour_images(1, 20, 28)`,
saved as its name says. The other formats lose nothing, so they are encoded here.
"""

import io
from functools import partial

import numpy as np
from PIL import Image

import d2lloader
from tests.released.case import Cases
from tests.released.inputs import colour_images
from tests.released.recordings import FOLDER, Pictures

cases = Cases("decoding")

RGB = colour_images(1)[0]


def decoded(source):
    return Pictures(
        colour=d2lloader.read_image(source)[None],
        grey=d2lloader.read_image(source, grey=True)[None],
    )


def encoded_and_decoded(image, kind):
    file = io.BytesIO()
    image.save(file, kind)
    return decoded(file.getvalue())


def with_a_palette():
    image = Image.fromarray(RGB[..., 0] // 16)
    image.putpalette([37 * entry % 256 for entry in range(16 * 3)])
    return image


for name in "subsampled", "progressive", "grey", "cmyk", "turned":
    cases.add(f"jpeg_{name}", partial(decoded, FOLDER / "jpegs" / f"{name}.jpg"))

for kind in "PNG", "BMP", "TIFF", "PPM":
    cases.add("lossless", partial(encoded_and_decoded, Image.fromarray(RGB), kind), way=kind)

for name, image in {
    "transparent": Image.fromarray(np.dstack([RGB, RGB[::-1, :, 0]])),
    "sixteen_bits": Image.fromarray(RGB[..., 0].astype(np.uint16) * 251),
    "palette": with_a_palette(),
}.items():
    cases.add(f"png_{name}", partial(encoded_and_decoded, image, "PNG"))
