"""Every released name, method, argument, command and flag is still there, and means the same."""

from importlib import import_module
from inspect import Parameter

import numpy as np
import pytest

import d2lloader
from tests.released import interface
from tests.released.inputs import colour_images, masks


def modules(names):
    needs = {"d2lloader.torch": ["torch"], "d2lloader.mxnet": ["mxnet"]}
    return [pytest.param(name, marks=pytest.mark.needs(*needs.get(name, []))) for name in names]


@pytest.mark.parametrize("name", modules(interface.MODULES))
def test_a_module_has_its_released_names_and_arguments(name):
    lines = interface.released_lines(name)
    assert lines, "nothing is recorded"
    assert interface.broken_in_module(import_module(name), lines) == []


def test_the_command_line_has_its_released_commands_and_flags():
    lines = interface.released_lines(interface.COMMAND_LINE)
    assert lines, "nothing is recorded"
    assert interface.broken_in_commands(interface.commands(), lines) == []


TABLE = np.zeros((4, 2), np.float32), np.zeros(4, np.float32)
SEGMENTED = d2lloader.ArrayDataset(colour_images(2), masks(2))
# The functions that were released with **options, and the least that each must be given.
PASS_OPTIONS_ON = {
    "DataLoader": {"dataset": range(4), "batch_size": 2},
    "load_array": {"data_arrays": TABLE, "batch_size": 2},
    "get_data_ch11": {"batch_size": 2, "sample": True},
    "load_data_fashion_mnist": {"batch_size": 2, "sample": True},
    "load_data_segmentation": {
        "train": SEGMENTED,
        "validation": SEGMENTED,
        "batch_size": 2,
        "crop_size": 4,
    },
}


@pytest.mark.parametrize("function", PASS_OPTIONS_ON)
@pytest.mark.parametrize("name", modules(["d2lloader", "d2lloader.torch", "d2lloader.mxnet"]))
def test_every_released_keyword_is_really_accepted(name, function):
    """A signature with **options claims to take anything, so only a call can tell."""
    released = dict(map(interface.split_line, interface.released_lines(name)))
    keywords = {
        option.name: option.default
        for option in released["DataLoader"].parameters.values()
        if option.name in released[function].parameters and option.default is not Parameter.empty
    }
    arguments = {**keywords, **PASS_OPTIONS_ON[function], "seed": 12}
    made = getattr(import_module(name), function)(**arguments)
    loader = made[0] if isinstance(made, tuple) else made
    assert loader.seed == 12
