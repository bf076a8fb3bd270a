import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from d2lloader.transforms import Compose, Resize, ToTensor

sides = st.integers(1, 40)


@pytest.mark.needs("torchvision")
@given(sides, sides, st.sampled_from([(), (3,)]), sides | st.tuples(sides, sides))
def test_resize_and_to_tensor_equal_torchvisions(height, width, channels, size):
    from PIL import Image
    from torchvision import transforms

    image = np.random.default_rng(0).integers(256, size=(height, width, *channels), dtype=np.uint8)
    theirs = transforms.ToTensor()(transforms.Resize(size)(Image.fromarray(image)))
    np.testing.assert_array_equal(Compose([Resize(size), ToTensor()])(image), theirs.numpy())


@pytest.mark.parametrize("second", [Resize(2), ToTensor()])
def test_a_step_after_to_tensor_that_needs_bytes_says_so(second):
    with pytest.raises(TypeError, match="Use ToTensor once, after"):
        Compose([ToTensor(), second])(np.zeros((4, 4, 3), np.uint8))


@pytest.mark.parametrize("size", [0, -1, 2.5, (1, 2, 3), "32", True, 10**6])
def test_a_bad_size_is_refused(size):
    with pytest.raises((TypeError, ValueError), match="size is"):
        Resize(size)


def test_a_class_in_place_of_a_step_is_refused():
    with pytest.raises(TypeError, match=r"ToTensor\(\)"):
        Compose([ToTensor])
