import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from d2lloader.transforms import Compose, Normalize, Resize, ToTensor

sides = st.integers(1, 40)


@pytest.mark.needs("torchvision")
@given(sides, sides, st.sampled_from([(), (3,)]), sides | st.tuples(sides, sides))
@example(28, 28, (), 224)
@example(7, 21, (3,), (32, 24))
@example(1, 5, (3,), (128, 5))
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


@pytest.mark.needs("torchvision")
def test_normalize_equals_torchvisions():
    from torchvision import transforms

    image = np.random.default_rng(0).integers(256, size=(5, 6, 3), dtype=np.uint8)
    statistics = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
    theirs = transforms.Normalize(*statistics)(transforms.ToTensor()(image))
    np.testing.assert_array_equal(Normalize(*statistics)(ToTensor()(image)), theirs.numpy())


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        (lambda: [Normalize(0.5, 0.5)], "Put ToTensor before it"),
        (lambda: [ToTensor(), Normalize([0.5] * 3, [0.5] * 3)], "3 means, but the image has 1"),
        (lambda: [Normalize(0.5, 0)], "deviation above 0"),
    ],
)
def test_normalising_wrongly_says_so(steps, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Compose(steps())(np.zeros((4, 4, 1), np.uint8))
