"""Each fault in a real torch loader, and none in healthy loaders of any kind."""

import random
import sys
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

import d2lloader
from d2lloader import ArrayDataset, audit, profile
from d2lloader import transforms as T
from d2lloader.diagnostics.findings import FAULTS
from tests.support import assert_identical, real_data, save

torch = pytest.importorskip("torch")
data = torch.utils.data

FASHION = d2lloader.FashionMNIST(sample=True)
BYTES, LABELS = FASHION.images[:200].transpose(0, 3, 1, 2), FASHION.labels[:200]
PIXELS = BYTES.astype(np.float32) / 255
BY_CLASS = np.argsort(LABELS, kind="stable")
RNG = np.random.default_rng(0)


def loader(inputs=PIXELS, labels=LABELS, batch_size=16, **options):
    ordered = {"sampler", "batch_sampler"} & set(options)
    options = {"shuffle": not ordered, **options}
    return data.DataLoader(ArrayDataset(inputs, labels), batch_size, **options)


def faults(*loaders, **options):
    return [finding.fault for finding in audit(*loaders, **options).findings]


class Flipped:
    """Mirrors half of its images: the least augmentation that anyone uses."""

    def __init__(self, rng=None):
        self.rng = rng

    def __len__(self):
        return len(PIXELS)

    def __getitem__(self, index):
        draw = (self.rng or np.random).random()
        return PIXELS[index, :, :, :: -1 if draw < 0.5 else 1].copy(), LABELS[index]


def flipped(rng=None, batch_size=16, **options):
    return data.DataLoader(Flipped(rng), batch_size, shuffle=True, **options)


def seed_by_number(worker):
    np.random.seed(worker)


class Noisy(Flipped):
    """Two augmentations, of which the noise is always seeded well."""

    def __getitem__(self, index):
        image, label = super().__getitem__(index)
        return torch.from_numpy(image) + 0.01 * torch.randn(1, 28, 28), label


def seed_its_own(worker):
    info = data.get_worker_info()
    info.dataset.rng = np.random.default_rng(info.seed)


class Rewinding:
    """A loader that is its own iterator."""

    def __iter__(self):
        self.batches = iter(loader())
        return self

    def __next__(self):
        return next(self.batches)


def endless():
    while True:
        yield from loader()


def erased(pixels):
    pixels[::2, :, 5:15, 5:15] = 0
    return pixels


class Stream(data.IterableDataset):
    def __init__(self, split, inputs=PIXELS):
        self.split, self.inputs = split, inputs

    def __iter__(self):
        worker = data.get_worker_info()
        rows = range(200)[worker.id :: worker.num_workers] if self.split else range(200)
        return ((self.inputs[k], LABELS[k]) for k in random.sample(rows, len(rows)))


class Batches(data.Sampler):
    """Shuffled batches of 16, of which there are 13."""

    def __init__(self, claimed=13, samples=200):
        self.claimed, self.samples = claimed, samples

    def __len__(self):
        return self.claimed

    def __iter__(self):
        return (part.tolist() for part in torch.randperm(self.samples).split(16))


def into_one_buffer():
    buffer = torch.empty(20, 1, 28, 28)
    return lambda samples: torch.stack([torch.from_numpy(x) for x, _ in samples], out=buffer)


def masks(how, dtype):
    shapes = [np.where(np.hypot(*np.ogrid[-9:9, -k : 18 - k]) < 6, 7, 1) for k in range(4, 14)]
    resized = [Image.fromarray(shape.astype(dtype)).resize((28, 28), how) for shape in shapes]
    return np.stack(resized * 20)


def with_nan():
    inputs = PIXELS.copy()
    inputs[77, 0, 3, 3] = np.nan
    return inputs


MEAN, STD = (np.float32(v).reshape(3, 1, 1) for v in ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]))
FAULTY = {
    "not shuffled": (lambda: loader(shuffle=False), ["same order"]),
    "no set_epoch": (lambda: loader(sampler=data.DistributedSampler(LABELS, 2, 0)), ["same order"]),
    "a list of batches": (lambda: list(loader()), ["same order"]),
    "a generator": (lambda: iter(loader()), ["empty second epoch"]),
    "sorted": (
        lambda: loader(PIXELS[BY_CLASS], LABELS[BY_CLASS], shuffle=False),
        ["same order", "sorted by class"],
    ),
    "an own generator": (
        lambda: flipped(np.random.default_rng(0), num_workers=2),
        ["repeated augmentations"] * 2,
    ),
    "one with batches of one": (
        lambda: flipped(np.random.default_rng(0), 1, num_workers=2),
        ["repeated augmentations"] * 2,
    ),
    "one in persistent workers": (
        lambda: flipped(np.random.default_rng(0), num_workers=2, persistent_workers=True),
        ["repeated augmentations"],
    ),
    "a fixed seed for each worker": (
        lambda: flipped(num_workers=2, worker_init_fn=seed_by_number),
        ["repeated augmentations"],
    ),
    "one that another step hides": (
        lambda: data.DataLoader(Noisy(np.random.default_rng(0)), 16, True, num_workers=2),
        ["repeated augmentations"] * 2,
    ),
    "a long generator": (lambda: (b for b in loader(batch_size=1) if b[1]), ["empty second epoch"]),
    "one row of a table": (
        lambda: loader(RNG.normal(size=(1, 8)).astype("f4").repeat(200, axis=0)),
        ["repeated samples"],
    ),
    "and then erased": (
        lambda: loader(erased((PIXELS / 255 - MEAN) / STD)),
        ["pixels scaled twice"],
    ),
    "smaller masks": (
        lambda: loader(PIXELS.repeat(2, axis=2), masks(Image.BILINEAR, "u1")),
        ["interpolated masks"],
    ),
    "replacement": (
        lambda: loader(sampler=data.RandomSampler(LABELS, replacement=True)),
        ["repeated samples", "unseen samples"],
    ),
    "a stream in each worker": (
        lambda: data.DataLoader(Stream(split=False), 16, num_workers=2),
        ["repeated samples"],
    ),
    "a stream of numbers in each worker": (
        lambda: data.DataLoader(Stream(False, np.arange(200)), 16, num_workers=2),
        ["repeated samples"],
    ),
    "an ignored index": (lambda: loader(PIXELS[np.arange(200) % 50]), ["repeated samples"]),
    "a sampler that is one short": (
        lambda: loader(batch_size=1, batch_sampler=Batches(samples=199)),
        ["unseen samples"],
    ),
    "the same samples dropped": (
        lambda: loader(shuffle=False, drop_last=True),
        ["same order", "unseen samples"],
    ),
    "a NaN": (lambda: loader(with_nan()), ["not finite"]),
    "infinite labels": (lambda: loader(labels=np.where(LABELS, 1, np.inf)), ["not finite"]),
    "float64": (lambda: loader(BYTES / 255), ["float64 inputs"]),
    "never scaled": (lambda: loader(255 * PIXELS), ["unscaled pixels"]),
    "normalised bytes": (lambda: loader((BYTES - MEAN) / STD), ["unscaled pixels"]),
    "halved bytes": (lambda: loader((255 * PIXELS[:, 0] - 0.5) / 0.5), ["unscaled pixels"]),
    "scaled twice": (lambda: loader(PIXELS / 255), ["pixels scaled twice"]),
    "and then normalised": (lambda: loader((PIXELS / 255 - MEAN) / STD), ["pixels scaled twice"]),
    "blended masks": (lambda: loader(labels=masks(Image.BILINEAR, "u1")), ["interpolated masks"]),
    "fractional masks": (
        lambda: loader(labels=masks(Image.BILINEAR, "f4")),
        ["interpolated masks"],
    ),
    "a reused buffer": (
        lambda: loader(batch_size=20, collate_fn=into_one_buffer()),
        ["overwritten batches"],
    ),
    "a short len": (lambda: loader(batch_size=1, batch_sampler=Batches(12)), ["wrong length"]),
    "a long len": (lambda: loader(batch_size=1, batch_sampler=Batches(200)), ["wrong length"]),
}
RAGGED = [(np.ones(1 + k % 40, np.int64) * k, k % 3) for k in range(200)]
HEALTHY = {
    "shuffled": loader,
    "dropping a different batch": lambda: loader(drop_last=True),
    "one at a time": lambda: loader(batch_size=1),
    "unbatched": lambda: loader(PIXELS.repeat(3, axis=1), batch_size=None),
    "one whole batch": lambda: loader(PIXELS[BY_CLASS], LABELS[BY_CLASS], 500, shuffle=False),
    "bytes": lambda: loader(BYTES),
    "normalised": lambda: loader((PIXELS - MEAN) / STD),
    "Caffe's mean": lambda: loader(255 * PIXELS - 120),
    "12-bit scans": lambda: loader(RNG.uniform(0, 2000, PIXELS.shape).astype("f4")),
    "augmented": flipped,
    "an own generator and no workers": lambda: flipped(np.random.default_rng(0)),
    "augmented in workers": lambda: flipped(num_workers=2),
    "augmented one at a time": lambda: flipped(batch_size=1, num_workers=2),
    "augmented in fours": lambda: flipped(batch_size=4, num_workers=2),
    "two steps": lambda: data.DataLoader(Noisy(), 16, True, num_workers=2),
    "an own generator, seeded apart": lambda: data.DataLoader(
        Noisy(np.random.default_rng(0)), 16, True, num_workers=2, worker_init_fn=seed_its_own
    ),
    "its own iterator": Rewinding,
    "an endless generator": endless,
    "captions": lambda: loader(PIXELS[np.arange(200) // 5], RNG.integers(999, size=(200, 12))),
    "short epochs": lambda: loader(sampler=data.RandomSampler(LABELS, num_samples=100)),
    "metres": lambda: loader(RNG.uniform(0, 80, PIXELS.shape).astype("f4")),
    "sparse": lambda: loader(
        collate_fn=lambda s: (data.default_collate(s), torch.eye(3).to_sparse())
    ),
    "a split stream": lambda: data.DataLoader(Stream(split=True), 16, num_workers=2),
    "weighted": lambda: loader(sampler=data.WeightedRandomSampler(1.0 + LABELS, 200)),
    "a subset": lambda: loader(sampler=data.SubsetRandomSampler(range(150)), drop_last=True),
    "a rare class": lambda: loader(labels=(np.arange(200) < 4).astype(int)),
    "dummy labels": lambda: loader(labels=0 * LABELS, batch_size=1),
    "a table of categories": lambda: loader(RNG.integers(2, size=(200, 4)).astype("f4") * 0.3),
    "a regression": lambda: loader(*(RNG.normal(size=s).astype("f4") for s in [(200, 5), 200])),
    "nearest masks": lambda: loader(labels=masks(Image.NEAREST, "u1")),
    "an autoencoder": lambda: loader(labels=PIXELS),
    "an autoencoder of bytes": lambda: loader(BYTES, BYTES),
    "depth maps": lambda: loader(labels=np.cumsum(PIXELS, axis=2)),
    "dicts": lambda: data.DataLoader(ArrayDataset({"y": LABELS, "x": PIXELS}), 16, shuffle=True),
    "text": lambda: data.DataLoader([f"line {k}" for k in range(99)], 8, shuffle=True),
    "unstacked": lambda: data.DataLoader(RAGGED, 8, shuffle=True, collate_fn=list),
    "length buckets": lambda: data.DataLoader(
        RAGGED,
        batch_sampler=d2lloader.LengthBucketSampler([len(row) for row, _ in RAGGED], 4),
        collate_fn=d2lloader.Tuple(d2lloader.Pad(ret_length=True), d2lloader.Stack()),
    ),
    "class-balanced": lambda: loader(
        batch_size=1, batch_sampler=d2lloader.ClassBalancedSampler(LABELS, 2, 16)
    ),
}


def affordable(loader):
    restarts_workers = getattr(loader, "num_workers", 0) and not loader.persistent_workers
    if restarts_workers and sys.platform == "win32":
        pytest.skip("torch spawns its workers for each of six passes, which takes a minute")
    return loader


@pytest.mark.slow
@pytest.mark.parametrize("name", FAULTY)
def test_a_faulty_torch_loader_gets_its_findings_and_no_others(name):
    make, expected = FAULTY[name]
    assert faults(affordable(make())) == expected


def test_every_fault_is_tried_here():
    assert {"samples in both", *(f for _, found in FAULTY.values() for f in found)} == set(FAULTS)


@pytest.mark.slow
@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_torch_loader_gets_none(name):
    assert faults(affordable(HEALTHY[name]())) == []


@pytest.mark.parametrize(
    "options",
    [{}, {"last_batch": "rollover"}, {"num_workers": 2}, {"rank": 1, "world_size": 3}],
    ids=str,
)
def test_our_loaders_get_none_and_are_left_as_they_were(d2l, options):
    steps = T.Compose([T.RandomCrop(28, 2), T.ToTensor()])
    train, untouched = (
        d2l.DataLoader(FASHION.take(203).transform_first(steps), 16, True, seed=1, **options)
        for _ in range(2)
    )
    test = d2l.load_data_fashion_mnist(256, sample=True)[1]
    generators = np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
    assert faults(train, test) == []
    assert generators == (np.random.get_state()[1].tolist(), torch.get_rng_state().tolist())
    assert_identical(list(train), list(untouched))


@pytest.mark.slow
def test_an_own_generator_is_found_in_our_processes_too():
    own = Flipped(np.random.default_rng(0))
    with d2lloader.DataLoader(own, 16, shuffle=True, num_workers=2) as ours:
        assert faults(ours) == ["repeated augmentations"]


@pytest.mark.slow
@pytest.mark.needs("mxnet")
def test_gluons_loader_is_audited_like_the_others():
    from mxnet.gluon.data import DataLoader

    assert faults(DataLoader(Flipped(), 16, shuffle=True, last_batch="rollover")) == []
    assert faults(DataLoader(Flipped(), 16, last_batch="discard")) == [
        "same order",
        "unseen samples",
    ]
    assert faults(DataLoader(Flipped(), 16, shuffle=True, num_workers=2, thread_pool=True)) == []


@pytest.mark.parametrize(("how", "found"), [(Image.NEAREST, []), (Image.BILINEAR, ["masks"])])
@pytest.mark.parametrize("size", [(120, 90), (300, 200), (720, 540)])
def test_real_masks_are_judged_by_how_they_were_resized(how, found, size):
    folder = real_data("camvid")
    pairs = d2lloader.SegmentationDataset(folder / "val", folder / "valannot", 11)
    samples = [
        [np.array(Image.fromarray(a.astype("u1")).resize(size, how)) for a in pair]
        for pair in pairs
    ]
    assert [f.split()[-1] for f in faults(test=data.DataLoader(samples, 4))] == found


def test_samples_in_both_are_found_through_augmentation_or_as_copies():
    dataset = Flipped()
    train = data.DataLoader(data.Subset(dataset, range(160)), 16, shuffle=True)
    [finding] = audit(train, data.DataLoader(data.Subset(dataset, range(150, 200)), 16)).findings
    assert finding.evidence == "10 of the 50 test samples are training samples too."
    [finding] = audit(
        loader(PIXELS[:160], LABELS[:160]), loader(PIXELS[157:], LABELS[157:])
    ).findings
    assert finding.evidence.startswith("At least 3 of the test") and finding.lesson == 9
    assert faults(train, data.DataLoader(data.Subset(dataset, range(160, 200)), 16)) == []


def test_a_leak_is_sought_in_the_tokens_and_not_in_their_attention_mask():
    ids = RNG.integers(2, 999, size=(64, 40))
    batches = [[{"mask": np.ones_like(part), "ids": part}] for part in (ids[:40], ids[30:])]
    assert faults(*batches) == ["samples in both"]


def test_a_test_loader_need_not_shuffle_but_must_drop_nothing():
    assert faults(test=loader(PIXELS[BY_CLASS], LABELS[BY_CLASS], shuffle=False)) == []
    [finding] = audit(test=loader(drop_last=True)).findings
    assert (finding.fault, finding.loader) == ("unseen samples", "test")


def test_a_long_epoch_is_judged_from_its_start_and_its_sampler():
    ordered = loader(PIXELS[BY_CLASS], LABELS[BY_CLASS], 4, shuffle=False)
    assert faults(ordered, max_batches=4) == ["same order", "sorted by class"]
    lying = loader(batch_size=1, batch_sampler=Batches(claimed=12))
    assert faults(lying, max_batches=3) == ["wrong length"]


def test_an_endless_loader_is_read_for_a_bounded_time_and_the_gaps_are_named():
    class Endless:
        taken = 0

        def __iter__(self):
            while True:
                self.taken += 1
                yield RNG.normal(size=(8, 3)).astype("f4")

    report = audit(source := Endless(), max_batches=5)
    assert (report.findings, report.batches, source.taken) == ([], 10, 12)
    for gap in "augmentations", "never come", "len()", "pixel ranges", "first 5 batches":
        assert gap in " ".join(report.unchecked)


def test_reports_are_text_and_html_in_which_a_file_name_stays_text(tmp_path):
    tag = "" if sys.platform == "win32" else "<img src=x onerror=alert(1)>"  # Windows forbids <
    name = f"{tag}&amp;$x$.png"
    save(tmp_path / "coats" / name, BYTES[0, 0])
    save(tmp_path / "shirts" / name, BYTES[1, 0])
    train, test = (data.DataLoader(d2lloader.ImageFolderDataset(tmp_path)) for _ in range(2))
    report, tags, texts = audit(train, test), set(), []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    parser.feed(report._repr_html_() + profile(train)._repr_html_())
    assert "img" not in tags and "table" in tags and name in "".join(texts)
    assert {"Samples in both", FAULTS["samples in both"][1], "start-up"} <= set(texts)
    assert "1. Samples in both (lesson 9)" in str(report) and "Not checked:" in str(report)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((), "nothing to audit"), ((FASHION,), "Pass a loader"), ((iter([]),), "gave no batches")],
)
def test_a_mistake_says_what_to_do(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        audit(*arguments)
