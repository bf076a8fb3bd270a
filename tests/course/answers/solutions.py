"""Read each exercise's solution, and the stub that a student starts from, out of the notebooks."""

import json
import os
import re
from functools import cache

import numpy as np
import pytest

import d2lloader
from d2lloader.course.checks.grading import CHECKS
from d2lloader.course.copies import BEGIN, END, find_lessons, lessons_folder

NEEDS = {"mirrored": ["mxnet"], "train_step": ["mxnet"], "finish_on_device": ["torch"]}
EXERCISES = [pytest.param(name, marks=pytest.mark.needs(*NEEDS.get(name, []))) for name in CHECKS]
SOLUTION = re.compile(rf"^( *){BEGIN}\n(.*?)^ *{END}$", re.MULTILINE | re.DOTALL)


@cache
def cells():
    """The source of each exercise's cell, by the exercise's name."""
    found = {}
    for lesson in find_lessons():
        notebook = json.loads((lessons_folder() / lesson).read_text(encoding="utf-8"))
        for cell in notebook["cells"]:
            source = "".join(cell["source"])
            if cell["cell_type"] == "code" and BEGIN in source:
                names = re.findall(r"^(?:def|class) (\w+)", source, re.MULTILINE)
                found |= {name: source for name in names if name in CHECKS}
    return found


def define(name, code, **more):
    """Run a cell's source or compiled code beside what its lesson imports, and give its answer."""
    names = {"np": np, "os": os, "d2lloader": d2lloader, "transforms": d2lloader.transforms, **more}
    names["__name__"] = "__main__"  # as in a notebook
    if "mxnet" in NEEDS.get(name, []):
        from mxnet import autograd, gluon, nd

        names |= {"autograd": autograd, "gluon": gluon, "nd": nd}
    exec(code, names)
    return names[name]


@cache
def solution(name):
    return define(name, cells()[name])


def student_copy(name, above="", below=""):
    """The cell with a stub for each solution, and with some lines above and below its `raise`."""
    stub = ["# YOUR CODE HERE", above, "raise NotImplementedError()", below]
    return SOLUTION.sub(lambda found: "\n".join(found[1] + line for line in stub), cells()[name])
