from collections import namedtuple

import numpy as np
import pytest

from d2lloader import DataLoader
from tests.support import assert_identical

Box = namedtuple("Box", "left right")


def test_nested_samples_keep_their_structure():
    samples = [(np.float32(i), {"box": Box(i, 0.5), "name": f"n{i}"}, [i, 7]) for i in range(2)]
    expected = (
        np.array([0, 1], np.float32),
        {"box": Box(np.array([0, 1], np.int64), np.array([0.5, 0.5])), "name": ["n0", "n1"]},
        np.array([[0, 7], [1, 7]], np.int64),
    )
    assert_identical(list(DataLoader(samples, 2)), [expected])


def test_a_whole_number_among_fractions_does_not_truncate_them():
    assert next(iter(DataLoader([1, 2.5], 2))).tolist() == [1.0, 2.5]


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (
            {"image": np.zeros((3, 5))},
            {"image": np.zeros((4, 5))},
            r'field "image": sample 17 has shape \(3, 5\) but sample 2 has \(4, 5\)',
        ),
        ((1, 2), (1,), "sample 17 has length 2 but sample 2 has 1"),
        ({"a": 1}, {"a": 1, "b": 2}, "sample 17 has the keys"),
        ((0, {"a": 1}), (0, {"a": None}), 'field 1 > "a": .* sample 2 has NoneType'),
        (1, "1", "sample 2 has str"),
        ([1, 2], [1], "sample 17 has (shape|length)"),
        (object(), object(), "in sample 17 it has the type object"),
    ],
)
def test_samples_that_cannot_be_stacked_are_named(d2l, first, second, message):
    with pytest.raises((TypeError, ValueError), match=message):
        list(d2l.DataLoader({17: first, 2: second}, batch_sampler=[[17, 2]]))
