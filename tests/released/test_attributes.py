"""The released attributes are still there.

They are looked for on objects, and not on classes, so a property may become an attribute or the
other way round. The lists hold what the manual names, and what torch's classes have too.
"""

import numpy as np
import pytest
from PIL import Image

import d2lloader
from d2lloader import course, transforms
from tests.released.inputs import LABELS, colour_images, masks

LOADER = (
    "dataset batch_size sampler batch_sampler collate_fn num_workers worker_type device seed "
    "epoch skipped"
)
DATASET_METHODS = "transform transform_first subset take filter shard cache"


def missing(thing, names):
    return [name for name in names.split() if not hasattr(thing, name)]


def labelled():
    return d2lloader.ArrayDataset(np.arange(len(LABELS)), LABELS)


def loader():
    return d2lloader.DataLoader(labelled(), 4)


def confusion_matrix():
    matrix = d2lloader.ConfusionMatrix(2)
    matrix.update(np.array([0, 1]), np.array([0, 1]))
    return matrix


def tuning():
    return d2lloader.tune(loader(), num_workers=[0], max_batches=4)


IN_MEMORY = {
    "DataLoader": (loader, LOADER),
    "ArrayDataset": (labelled, "arrays"),
    "ConcatDataset": (
        lambda: d2lloader.ConcatDataset([labelled()]),
        "datasets classes ignore_index",
    ),
    "FashionMNIST": (lambda: d2lloader.FashionMNIST(sample=True), "images labels classes files"),
    "ClassUniform": (
        lambda: d2lloader.ClassUniform(d2lloader.ArrayDataset(colour_images(8), masks(8)), 4),
        "sampler",
    ),
    "a part of a split": (
        lambda: d2lloader.random_split(labelled(), [20, 3])[0],
        f"dataset indices {DATASET_METHODS}",
    ),
    "a transformed dataset": (lambda: labelled().transform_first(abs), DATASET_METHODS),
    "BatchSampler": (lambda: d2lloader.BatchSampler(range(4), 2), "sampler batch_size last_batch"),
    "SubsetRandomSampler": (lambda: d2lloader.SubsetRandomSampler([1]), "indices"),
    "WeightedRandomSampler": (lambda: d2lloader.WeightedRandomSampler([1]), "weights replacement"),
    "DistributedSampler": (
        lambda: d2lloader.DistributedSampler(4, 2, 0),
        "rank num_replicas shuffle seed",
    ),
    "DistributedBatchSampler": (
        lambda: d2lloader.DistributedBatchSampler(4, 2, 2, 0),
        "rank num_replicas batch_size",
    ),
    "Compose": (lambda: transforms.Compose([]), "transforms"),
    "Joint": (lambda: transforms.Joint([]), "transforms ignore_index"),
    "Parameter": (lambda: np.zeros(1).view(d2lloader.Parameter), "grad"),
    "History": (
        d2lloader.History,
        "epochs examples times losses train_accuracies test_accuracies params diverged",
    ),
    "ConfusionMatrix": (
        confusion_matrix,
        "counts accuracy mean_accuracy iou mean_iou weighted_iou",
    ),
    "an audit": (lambda: d2lloader.audit(loader()), "findings unchecked batches"),
    "a finding": (
        lambda: d2lloader.audit(loader()).findings[0],
        "fault evidence fix lesson loader",
    ),
    "a profile": (
        lambda: d2lloader.profile(loader()),
        "samples_per_second startup waiting computing max_speedup advice steps plot",
    ),
    "a tuning": (tuning, "trials best"),
    "a trial": (lambda: tuning().trials[0], "num_workers worker_type samples_per_second"),
}


@pytest.mark.parametrize(("make", "names"), IN_MEMORY.values(), ids=IN_MEMORY)
def test_an_object_has_its_released_attributes(make, names):
    assert missing(make(), names) == []


def test_datasets_of_image_files_have_their_released_attributes(tmp_path):
    for folder, pixels in {"cats": colour_images(1)[0], "masks": masks(1)[0]}.items():
        (tmp_path / folder).mkdir()
        Image.fromarray(pixels).save(tmp_path / folder / "a.png")
    assert missing(d2lloader.ImageFolderDataset(tmp_path), "classes labels samples") == []
    segmented = d2lloader.SegmentationDataset(tmp_path / "cats", tmp_path / "masks")
    assert missing(segmented, "ignore_index") == []


def test_a_packed_dataset_has_its_released_attributes(tmp_path):
    d2lloader.write_packed(range(3), tmp_path, {"index": "number"}, progress=False)
    assert missing(d2lloader.PackedDataset(tmp_path), "fields") == []


@pytest.mark.needs("pandas")
def test_a_table_has_its_released_attributes(tmp_path):
    (tmp_path / "pets.csv").write_text("weight,kind\n4,cat\n20,dog\n", encoding="utf-8")
    table = d2lloader.read_table(tmp_path / "pets.csv", "kind")
    assert missing(table, "features labels columns target classes") == []


@pytest.mark.needs("torch")
def test_the_torch_loader_has_its_released_attributes():
    from d2lloader.torch import DataLoader

    assert missing(DataLoader(range(4), 2), f"{LOADER} drop_last") == []


@pytest.mark.needs("mxnet")
def test_the_gluon_classes_have_their_released_attributes_and_bases():
    import mxnet as mx

    from d2lloader.mxnet import DataLoader, DataLoaderIter

    batches = DataLoader(labelled(), 2)
    assert missing(batches, LOADER) == []
    assert isinstance(batches, mx.gluon.data.DataLoader)
    assert missing(DataLoaderIter(batches), "provide_data provide_label batch_size") == []
    assert issubclass(DataLoaderIter, mx.io.DataIter)


def test_errors_are_caught_by_the_same_except_clauses():
    assert issubclass(d2lloader.DataNotFoundError, FileNotFoundError)
    assert issubclass(course.WrongAnswer, AssertionError)


def test_the_photographs_keep_their_names():
    assert {"astronaut", "cat", "coffee", "rocket"} <= set(course.PHOTOS)
