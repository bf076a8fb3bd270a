"""Count what a student must read to follow one shuffled batch: python scripts/reading_path.py"""

import ast
import sys
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

import d2lloader

PACKAGE = Path(d2lloader.__file__).parent


def count_code_lines(path: Path) -> int:
    """Docstrings, comments and blank lines do not count."""
    source = path.read_text(encoding="utf-8")
    lines = dict(enumerate(source.splitlines(), start=1))
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            for number in range(node.lineno, (node.end_lineno or node.lineno) + 1):
                lines[number] = ""
    return sum(bool(line.strip()) and not line.lstrip().startswith("#") for line in lines.values())


def follow_one_batch() -> tuple[set[Path], int]:
    """The files of ours that run, from making the dataset on, and how many calls deep they go."""
    files: set[Path] = set()
    deepest = 0

    def note_call(frame: FrameType, event: str, argument: Any) -> None:
        nonlocal deepest
        callers = []
        caller: FrameType | None = frame
        while caller is not None:
            callers.append(Path(caller.f_code.co_filename))
            caller = caller.f_back
        ours = [path for path in callers if PACKAGE in path.parents]
        files.update(ours)
        deepest = max(deepest, len(ours))

    sys.setprofile(note_call)
    dataset = d2lloader.ArrayDataset(np.zeros((10, 2)), np.arange(10))
    next(iter(d2lloader.DataLoader(dataset, batch_size=4, shuffle=True)))
    sys.setprofile(None)
    return files, deepest


if __name__ == "__main__":
    files, deepest = follow_one_batch()
    for path in sorted(files):
        print(f"{count_code_lines(path):>6}  {path.relative_to(PACKAGE).as_posix()}")
    total = sum(map(count_code_lines, files))
    print(f"{len(files)} files, {total:,} lines of code, {deepest} calls deep")
    print(f"the whole package: {sum(map(count_code_lines, PACKAGE.rglob('*.py'))):,} lines of code")
