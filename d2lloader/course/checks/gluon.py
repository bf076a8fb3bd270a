"""Checks for the Gluon companions. They import MXNet only when they run."""

from typing import Any

import numpy as np

from d2lloader.arrays import to_numpy
from d2lloader.course.checks.grading import close, exercise, listed, require, same
from d2lloader.sampling.batches import BatchSampler


@exercise
def rollover_length(answer: Any) -> None:
    for n, size in [(10, 3), (600, 7), (600, 60), (11, 4)]:
        sampler = BatchSampler(range(n), size, "rollover")
        expected = [len(list(sampler)) for _ in range(8)]
        got = [answer(n, size, epoch) for epoch in range(8)]
        case = f"for {n} samples in batches of {size}"
        require(
            same(got, expected) or len(set(got)) > 1 or len(set(expected)) == 1,
            f"{case} you gave {got[0]} for every epoch, but the leftovers pile up until they make "
            "an extra batch. Work out how many are carried into this epoch.",
        )
        require(same(got, expected), f"{case}, epochs 0 to 7 have {expected} batches, not {got}.")


@exercise
def mirrored(answer: Any) -> None:
    from mxnet import gluon, nd

    images = np.random.default_rng(0).integers(255, size=(3, 4, 5, 1), dtype=np.uint8)
    dataset = gluon.data.ArrayDataset(nd.array(images, dtype="uint8"), np.arange(3))
    result = answer(dataset)
    require(hasattr(result, "__getitem__"), "return the new dataset; the old one is not changed.")
    for index, image in enumerate(images):
        try:
            sample = result[index]
        except TypeError as error:
            if "positional argument" not in str(error):
                raise
            require(False, "transform passes the label to your function too. Use transform_first.")
        require(
            isinstance(sample, tuple) and len(sample) == 2 and same(sample[1], index),
            "each sample should still be (image, label). transform_first keeps the label for you.",
        )
        require(
            same(sample[0], image[:, ::-1]),
            "the image is not mirrored left to right. Its axes are height, width and channel.",
        )


@exercise
def train_step(answer: Any) -> None:
    from mxnet import gluon, init, nd, npx

    rng = np.random.default_rng(0)
    for rows in (256, 220, 3):
        X, y = rng.normal(size=(rows, 5)), rng.normal(size=rows)
        net = gluon.nn.Dense(1, in_units=5)
        net.initialize(init.Zero())
        trainer = gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 1.0})
        batch = [nd.array(X), nd.array(y)]
        answer(net, trainer, *(a.as_np_ndarray() if npx.is_np_array() else a for a in batch))
        got, expected = to_numpy(net.weight.data()).ravel(), X.T @ y / rows
        require(got.any(), "the weights did not move. Call backward(), then trainer.step(...).")
        require(
            close(got, expected) or not close(got, expected * rows / 256),
            f"this batch has {rows} rows, but you divided by 256. Use the batch's own length.",
        )
        require(not close(got, expected / rows), "you divided twice: by mean(), and in step().")
        require(
            not close(got, 2 * expected), "the step is twice too long. Halve the squared error."
        )
        require(
            close(got, expected),
            "the step is not the mean gradient. net(X) is a column and y is flat, so subtracting "
            "them gives a whole matrix; L2Loss reshapes y for you.",
        )


@exercise
def gluon_momentum(answer: Any) -> None:
    for lr, momentum in [(0.02, 0.5), (0.004, 0.9)]:
        got = listed(answer(lr, momentum), "a name and a dict")
        require(len(got) == 2 and isinstance(got[1], dict), "return a name and a dict.")
        require(str(got[0]).lower() == "sgd", 'in Gluon, momentum is an option of "sgd".')
        require("lr" not in got[1], 'Gluon calls the learning rate "learning_rate".')
        require(
            got[1] == {"learning_rate": lr, "momentum": momentum},
            'the dict should hold just "learning_rate" and "momentum", as they were passed in.',
        )
