"""Keep the recorded results, and tell whether a new result is the same as one.

Each subject has a JSON file. Pictures go in a PNG for each case, and the JSON has their shapes.
"""

import json
import math
from pathlib import Path

import numpy as np
from PIL import Image

FOLDER = Path(__file__).parent.parent / "fixtures" / "released"

# A step that resamples or changes colours may round differently, by under this many grey levels.
AVERAGE_LIMIT = 1
# One picture may be unlucky, but a wrong one must not be able to hide among many right ones.
ONE_PICTURE_LIMIT = 3


class Pictures(dict):
    """A result that is named stacks of N×H×W or N×H×W×C: uint8 images, or int64 masks."""


class Recordings:
    """One subject's results. They can be added to, but never changed."""

    def __init__(self, subject, folder=FOLDER):
        self.path, self.pictures_folder = folder / f"{subject}.json", folder / subject
        self.entries = json.loads(self.path.read_bytes()) if self.path.exists() else {}

    def __contains__(self, name):
        return name in self.entries

    def __getitem__(self, name):
        entry = self.entries[name]
        if isinstance(entry, dict) and "pictures" in entry:
            with Image.open(self.pictures_folder / f"{name}.png") as sheet:
                return _cut_out(np.array(sheet), entry["pictures"])
        return entry

    def add(self, name, result):
        if name in self:
            raise ValueError(f"{name} is recorded already. Give a new case a new name.")
        if isinstance(result, Pictures):
            self.pictures_folder.mkdir(exist_ok=True)
            with open(self.pictures_folder / f"{name}.png", "xb") as file:
                Image.fromarray(_lay_out(result)).save(file, "PNG", optimize=True)
            layout = {part: [stack.dtype.name, *stack.shape] for part, stack in result.items()}
            result = {"pictures": layout}
        self.entries[name] = result
        self.path.write_text(_as_text(self.entries) + "\n", encoding="utf-8", newline="\n")


def _as_text(value, indent=""):
    """JSON in which whatever fits on a line has one, so that a diff can be read."""
    line = json.dumps(value)
    if len(indent + line) <= 100 or not isinstance(value, dict | list):
        return line
    inner = indent + " "
    if isinstance(value, dict):
        items = [f"{json.dumps(key)}: {_as_text(item, inner)}" for key, item in value.items()]
        opening, closing = "{", "}"
    elif any(isinstance(item, dict | list) for item in value):
        items = [_as_text(item, inner) for item in value]
        opening, closing = "[", "]"
    else:
        return line
    body = ",\n".join(inner + item for item in items)
    return f"{opening}\n{body}\n{indent}{closing}"


def _lay_out(pictures):
    """One RGB sheet, with a row of pictures for each stack."""
    rows = [np.atleast_3d(np.hstack(list(stack))) for stack in pictures.values()]
    sheet = np.zeros((sum(map(len, rows)), max(row.shape[1] for row in rows), 3), np.uint8)
    top = 0
    for row in rows:
        sheet[top : top + len(row), : row.shape[1]] = row
        top += len(row)
    return sheet


def _cut_out(sheet, layout):
    pictures, top = Pictures(), 0
    for part, (dtype, count, height, width, *channels) in layout.items():
        row = sheet[top : top + height, : count * width]
        row = row[..., : channels[0]] if channels else row[..., 0]
        pictures[part] = np.stack(np.split(row, count, axis=1)).astype(dtype)
        top += height
    return pictures


def differences(now, released, *, may_round=False, where="result"):
    """Yield a sentence for each place in which a result is not the released one."""
    if isinstance(released, np.ndarray):
        yield from _pixel_differences(now, released, may_round, where)
    elif isinstance(now, dict) and isinstance(released, dict) and now.keys() == released.keys():
        for key in released:
            inside = f"{where}[{key!r}]"
            yield from differences(now[key], released[key], may_round=may_round, where=inside)
    elif isinstance(now, list) and isinstance(released, list) and len(now) == len(released):
        for position, (new, old) in enumerate(zip(now, released)):
            yield from differences(new, old, may_round=may_round, where=f"{where}[{position}]")
    elif not _same_value(now, released):
        yield f"{where} is {now!r}, and was {released!r}"


def _same_value(now, released):
    if isinstance(now, float) and isinstance(released, float):
        return math.isclose(now, released, rel_tol=1e-5, abs_tol=1e-6)  # float32's rounding
    return type(now) is type(released) and now == released


def _pixel_differences(now, released, may_round, where):
    if (now.dtype, now.shape) != (released.dtype, released.shape):
        yield f"{where} is {now.dtype} {now.shape}, and was {released.dtype} {released.shape}"
        return
    errors = np.abs(now.astype(np.int64) - released.astype(np.int64))
    worst = errors.reshape(len(errors), -1).mean(axis=1).max()
    is_mask = released.dtype != np.uint8  # a label that is off by one is another class
    if is_mask or not may_round:
        if errors.any():
            yield f"{where} must be exact, but {np.count_nonzero(errors)} values have changed"
    elif errors.mean() >= AVERAGE_LIMIT or worst >= ONE_PICTURE_LIMIT:
        yield f"{where} is off by {errors.mean():.2f} grey levels, and one picture by {worst:.2f}"
