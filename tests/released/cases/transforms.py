"""The pixels of every transform: alone and in a loader, on grey and colour, and with masks."""

import tempfile
from functools import partial

import numpy as np

import d2lloader
from d2lloader import transforms
from tests.released.case import NAMESPACES, THREADS, Cases, as_numpy, plain
from tests.released.inputs import colour_images, grey_images, masks, unchanged
from tests.released.recordings import Pictures

cases = Cases("transforms")

# The images are 12 high and 16 wide.
EXACT = {
    "center_crop": transforms.CenterCrop((7, 9)),
    "center_crop_padded": transforms.CenterCrop((15, 11)),
    "random_crop": transforms.RandomCrop((7, 9)),
    "random_crop_padded": transforms.RandomCrop(10, padding=3),
    "random_crop_if_needed": transforms.RandomCrop((15, 9), pad_if_needed=True),
    "horizontal_flip": transforms.RandomHorizontalFlip(),
    "vertical_flip": transforms.RandomVerticalFlip(0.7),
    "crop_and_flips": transforms.Compose(
        [
            transforms.RandomCrop((10, 12), padding=1),
            transforms.CenterCrop((8, 11)),  # draws nothing, so the flips' draws do not move up
            transforms.Compose([transforms.RandomHorizontalFlip()]),
            transforms.RandomVerticalFlip(),
        ]
    ),
}
MAY_ROUND = {
    "resize_smaller": transforms.Resize(5),
    "resize_larger": transforms.Resize((15, 21)),
    "resize_double": transforms.Resize(24),
    "resize_height": transforms.ResizeHeight(8),
    "resize_long_side": transforms.ResizeLongSide(10),
    "scale_crop": transforms.RandomScaleCrop((10, 12)),
    "scale_crop_far_smaller": transforms.RandomScaleCrop(7, scale=(0.3, 0.5)),
    "resized_crop": transforms.RandomResizedCrop((9, 11)),
    "resized_crop_far_smaller": transforms.RandomResizedCrop(4, scale=(0.5, 1.0)),
    "resized_crop_that_never_fits": transforms.RandomResizedCrop(8, (0.9, 1.0), (3, 4)),
    "rotation": transforms.RandomRotation(40),
    "rotation_one_way": transforms.RandomRotation((60, 200)),
    "colour_jitter": transforms.ColorJitter(0.7, 0.7, 0.7, 0.3),
    "brightness": transforms.ColorJitter(brightness=0.5),
    "contrast": transforms.ColorJitter(contrast=(0.2, 1.5)),
    "saturation": transforms.ColorJitter(saturation=0.9),
    "hue": transforms.ColorJitter(hue=0.4),
    "gaussian_blur": transforms.GaussianBlur(5),
    "bilateral_blur": transforms.BilateralBlur(),
    "grayscale": transforms.Grayscale(),
    "grayscale_as_colour": transforms.Grayscale(3),
    "randaugment": transforms.RandAugment(),
    "randaugment_strong": transforms.RandAugment(3, 20),
    "usual_recipe": transforms.Compose(
        [
            transforms.Resize(14),
            transforms.RandomResizedCrop(10, scale=(0.4, 1.0)),
            transforms.RandomHorizontalFlip(),
            transforms.ColorJitter(brightness=0.4),
        ]
    ),
}
TO_BYTES = {**EXACT, **MAY_ROUND}
TO_FLOATS = {
    "to_tensor": transforms.ToTensor(),
    "normalize": transforms.Compose(
        [
            transforms.RandomCrop((2, 3)),
            transforms.ToTensor(),
            transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
        ]
    ),
    "normalize_all_channels_alike": transforms.Compose(
        [transforms.ToTensor(), transforms.Normalize(0.5, 0.25)]
    ),
}
WITH_MASKS = {
    "relax_boundaries": transforms.RelaxBoundaries(4),
    "relax_boundaries_but_one": transforms.RelaxBoundaries(
        3, radius=2, ignore_index=3, strict_classes=[1]
    ),
}
# One of each kind of step that moves a mask, and two pipelines.
JOINT = {
    name: transforms.Joint([TO_BYTES[name]])
    for name in [
        "center_crop_padded",
        "random_crop_padded",
        "crop_and_flips",
        "resize_smaller",
        "resize_larger",
        "scale_crop",
        "resized_crop",
        "rotation",
        "randaugment_strong",
        "usual_recipe",
    ]
}
STEPS = [*TO_BYTES.values(), *TO_FLOATS.values(), *WITH_MASKS.values(), *JOINT.values()]


def by_whole_batch(images, step):
    return d2lloader.ArrayDataset(images).transform_first(step)


def after_a_foreign_step(images, step):
    return by_whole_batch(images, transforms.Compose([unchanged, step]))


def before_a_foreign_step(images, step):
    return by_whole_batch(images, transforms.Compose([step, unchanged]))


class ForeignImages:
    """A dataset that can be read only sample by sample, and calls the step itself."""

    def __init__(self, images, step):
        self.images, self.step = images, step

    def __len__(self):
        return len(self.images)

    def __getitem__(self, index):
        return self.step(self.images[index])


def load(d2l, dataset, **workers):
    """Every batch of epoch 1. A batch of three is full, and five samples leave a short one."""
    with d2l.DataLoader(dataset, 3, True, seed=8, **workers) as loader:
        loader.set_epoch(1)
        return list(loader)


def joined(batches):
    return np.concatenate([as_numpy(batch) for batch in batches])


def alone(step):
    np.random.seed(9)
    stacks = {"colour": colour_images(3), "grey": grey_images(2), "flat": grey_images(2)[..., 0]}
    return Pictures(
        {kind: np.stack([step(image) for image in images]) for kind, images in stacks.items()}
    )


def in_a_loader(step, make_dataset, d2l, **workers):
    return Pictures(
        colour=joined(load(d2l, make_dataset(colour_images(5), step), **workers)),
        grey=joined(load(d2l, make_dataset(grey_images(5), step), **workers)),
    )


def joint_alone(joint):
    np.random.seed(9)
    images, labels = zip(*map(joint, colour_images(3), masks(3)))
    return Pictures(images=np.stack(images), masks=np.stack(labels))


def joint_in_a_loader(joint, d2l, **workers):
    dataset = d2lloader.ArrayDataset(colour_images(5), masks(5)).transform(joint)
    images, labels = zip(*load(d2l, dataset, **workers))
    return Pictures(images=joined(images), masks=joined(labels))


def add_every_way_to_load(name, run, may_round=False):
    """Add `run(make_dataset, d2l, **workers)`."""
    add = partial(cases.add_in, name=f"{name}_in_a_loader", may_round=may_round)
    add(NAMESPACES, run=partial(run, by_whole_batch), way="by whole batch")
    add(["numpy"], run=partial(run, by_whole_batch, **THREADS), way="threads")
    add(["numpy"], run=partial(run, after_a_foreign_step), way="after a foreign step")
    add(["numpy"], run=partial(run, before_a_foreign_step), way="before a foreign step")
    add(["numpy"], run=partial(run, ForeignImages), way="sample by sample")


for name, step in TO_BYTES.items():
    may_round = name in MAY_ROUND
    cases.add(f"{name}_alone", partial(alone, step), may_round=may_round)
    add_every_way_to_load(name, partial(in_a_loader, step), may_round)

for name, joint in JOINT.items():
    may_round = name in MAY_ROUND
    cases.add(f"joint_{name}_alone", partial(joint_alone, joint), may_round=may_round)
    in_loader = partial(joint_in_a_loader, joint)
    add = partial(cases.add_in, name=f"joint_{name}_in_a_loader", may_round=may_round)
    add(NAMESPACES, run=in_loader)
    add(["numpy"], run=partial(in_loader, **THREADS), way="threads")


def floats_alone(step):
    np.random.seed(9)
    return plain([step(image) for image in colour_images(2, height=3, width=4)])


def floats_in_a_loader(step, make_dataset, d2l, **workers):
    images = colour_images(4, height=3, width=4)
    return plain(load(d2l, make_dataset(images, step), **workers))


for name, step in TO_FLOATS.items():
    cases.add(f"{name}_alone", partial(floats_alone, step))
    add_every_way_to_load(name, partial(floats_in_a_loader, step))


def relaxed(step):
    _, planes = step(colour_images(1)[0], masks(1)[0])
    return Pictures(planes=planes)


for name, step in WITH_MASKS.items():
    cases.add(name, partial(relaxed, step))


def every_change_of_randaugment():
    """Enough images for each of the fourteen to be drawn, with nothing after it to hide it."""
    np.random.seed(9)
    step = transforms.RandAugment(num_ops=1, magnitude=25)
    return Pictures(colour=np.stack([step(image) for image in colour_images(70)]))


def order_of_colour_jitter():
    """Strong enough to clip, so that another order of the four gives other pixels."""
    np.random.seed(9)
    step = transforms.ColorJitter((1.8, 1.8), (0.4, 0.4), (1.8, 1.8), (0.2, 0.2))
    return Pictures(colour=np.stack([step(image) for image in colour_images(8)]))


for run in every_change_of_randaugment, order_of_colour_jitter:
    cases.add(run.__name__, run, may_round=True)


def around_a_class(crop, d2l):
    images_and_masks = d2lloader.ArrayDataset(colour_images(8), masks(8))
    uniform = d2lloader.ClassUniform(images_and_masks, 4, fraction=1)
    dataset = uniform.transform(transforms.Joint([crop], ignore_index=200))
    images, labels = zip(*d2l.DataLoader(dataset, 3, sampler=uniform.sampler, seed=8))
    return Pictures(images=joined(images), masks=joined(labels))


cases.add_in(NAMESPACES, "crop_around_a_class", partial(around_a_class, transforms.RandomCrop(5)))
cases.add_in(
    NAMESPACES,
    "scale_crop_around_a_class",
    partial(around_a_class, transforms.RandomScaleCrop(7)),
    may_round=True,
)


class Clips:
    """A foreign dataset whose sample is itself a batch, as a clip of video is."""

    def __len__(self):
        return 4

    def __getitem__(self, index):
        frames = d2lloader.ArrayDataset(colour_images(3))
        return frames.transform_first(transforms.RandomCrop(5)).get_batch(np.arange(3))


@cases.everywhere
def clips(d2l):
    return Pictures(frames=joined(load(d2l, Clips())).reshape(-1, 5, 5, 3))


def packed(kind, d2l):
    """Two fields with a pipeline each, of which the second's draws go on from the first's."""
    dataset = d2lloader.ArrayDataset(colour_images(5), grey_images(5))
    pipelines = {"colour": EXACT["crop_and_flips"], "grey": EXACT["random_crop"]}
    # Windows cannot delete a file that is still mapped.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        d2lloader.write_packed(dataset, folder, {"colour": kind, "grey": kind}, progress=False)
        colour, grey = zip(*load(d2l, d2lloader.PackedDataset(folder, pipelines)))
    return Pictures(colour=joined(colour), grey=joined(grey))


for kind in "image", "png":
    cases.add_in(["numpy"], "packed_pipelines", partial(packed, kind), way=kind)
