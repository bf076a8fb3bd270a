"""What `audit` can find, how to mend each fault, and the report that lists them."""

import textwrap
from dataclasses import dataclass
from typing import NamedTuple

from d2lloader.diagnostics.pages import page

# For each fault, the lesson that explains it and the fix.
FAULTS = {
    "same order": (
        2,
        "Pass shuffle=True, and do not seed again before each epoch. If the sampler has set_epoch, "
        "call it before each one.",
    ),
    "empty second epoch": (2, "Use a loader, or a class whose __iter__ starts again."),
    "sorted by class": (2, "Shuffle the whole dataset, or give a stream a larger shuffle buffer."),
    "repeated augmentations": (
        13,
        "Keep no generator in the dataset, and set no fixed seed in worker_init_fn: draw from the "
        "global generators. Gluon's processes copy even those, so use d2lloader.mxnet.DataLoader.",
    ),
    "repeated samples": (
        9,
        "Check that __getitem__ uses its index and returns a new array, that the sampler draws "
        "without replacement, and that each worker reads its own part of a stream.",
    ),
    "unseen samples": (1, "Keep the last batch, and let the sampler cover the whole dataset."),
    "wrong length": (
        1,
        "Make __len__ count what __iter__ makes, or remove it. In torch, each worker of a stream "
        "ends on a short batch of its own.",
    ),
    "overwritten batches": (10, "Return a copy of any buffer that is filled again."),
    "not finite": (10, "Fill in or drop missing values, and do not divide by a deviation of 0."),
    "float64 inputs": (5, "Convert with .astype(np.float32): it is half the size."),
    "unscaled pixels": (7, "Divide by 255 before normalising, as ToTensor does for bytes."),
    "pixels scaled twice": (
        7,
        "Divide by 255 once, as ToTensor does, and normalise with statistics for 0 to 1.",
    ),
    "interpolated masks": (8, "Resize and rotate masks by nearest neighbour."),
    "samples in both": (9, "Split once, so that no sample is in two parts, and then make loaders."),
}


class Finding(NamedTuple):
    """One fault. `loader` is "train" or "test"."""

    fault: str
    evidence: str
    loader: str = "train"

    @property
    def lesson(self) -> int:
        return FAULTS[self.fault][0]

    @property
    def fix(self) -> str:
        return FAULTS[self.fault][1]

    @property
    def title(self) -> str:
        return self.fault.capitalize() + ", in the test loader" * (self.loader == "test")


Outcome = Finding | str  # a string says what could not be checked, and why


@dataclass(repr=False)
class Audit:
    """Print it, or read `findings` and `unchecked`."""

    findings: list[Finding]
    unchecked: list[str]
    batches: int

    @property
    def _title(self) -> str:
        count = len(self.findings)
        return f"{count or 'No'} fault{'s' * (count != 1)} found in {self.batches:,} batches."

    @property
    def _notes(self) -> list[str]:
        return [f"Not checked: {note}" for note in self.unchecked]

    def __repr__(self) -> str:
        parts = [self._title]
        for number, finding in enumerate(self.findings, start=1):
            lines = [_wrapped(text, "   ") for text in (finding.evidence, f"Fix: {finding.fix}")]
            parts.append(
                "\n".join([f"{number}. {finding.title} (lesson {finding.lesson})", *lines])
            )
        if self.unchecked:
            parts.append("\n".join(_wrapped(note, "") for note in self._notes))
        return "\n\n".join(parts)

    def _repr_html_(self) -> str:
        rows = [[f.title, f.evidence, f.fix, str(f.lesson)] for f in self.findings]
        return page(self._title, rows, ["Fault", "Evidence", "Fix", "Lesson"], self._notes)


def times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"


def _wrapped(text: str, indent: str) -> str:
    return textwrap.fill(text, 96, initial_indent=indent, subsequent_indent="   ")
