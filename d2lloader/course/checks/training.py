"""Checks for lesson 3: averaging losses, and an optimiser."""

from typing import Any

import numpy as np

from d2lloader.course.checks.grading import close, exercise, require
from d2lloader.training.framework import Parameter


@exercise
def epoch_loss(answer: Any) -> None:
    rng = np.random.default_rng(0)
    for sizes in ([256] * 5 + [3], [10, 10], [1], [4, 9, 2]):
        losses = [rng.exponential(1 + k, size) for k, size in enumerate(sizes)]
        means, expected = [float(batch.mean()) for batch in losses], np.concatenate(losses).mean()
        got = answer(list(means), list(sizes))
        require(
            close(got, expected) or not close(got, np.mean(means)),
            f"that is the mean of the batch means, in which the batch of {min(sizes)} counts as "
            f"much as a batch of {max(sizes)}. Weight each mean by its batch's size.",
        )
        require(
            close(got, expected),
            f"for batches of {sizes} you gave {got}, but the mean over samples is {expected:.4f}. "
            "Recover each batch's total, and divide by the number of samples.",
        )


@exercise
def rmsprop(answer: Any) -> None:
    rng = np.random.default_rng(0)
    for lr, gamma in [(0.01, 0.9), (0.3, 0.6)]:
        expected = [rng.normal(size=(5, 1)), rng.normal(size=1)]
        params = [values.copy().view(Parameter) for values in expected]
        states, squares = ([np.zeros_like(values) for values in expected] for _ in range(2))
        for _ in range(3):
            before = [values.copy() for values in expected]
            for param, values, square in zip(params, expected, squares):
                param.grad = 0.5 + rng.exponential(size=param.shape)
                square[:] = gamma * square + (1 - gamma) * param.grad**2
                values -= lr * param.grad / np.sqrt(square + 1e-6)
            answer(params, states, {"lr": lr, "gamma": gamma})
            require(
                not any(map(close, params, before)),
                "a parameter did not move. p = p - ... only rebinds the name; write p[:] -= ...",
            )
            require(
                all(state.any() for state in states),
                "the state is still zero, so the next step forgets this one. Write s[:] = ...",
            )
            require(
                all(map(close, states, squares)),
                "the state should keep a share gamma of itself, and take 1 - gamma of grad ** 2.",
            )
            require(
                all(close(param, values, 1e-4) for param, values in zip(params, expected)),
                "the state is right but the step is not. Divide by the root of the updated state.",
            )
    still = np.ones(1).view(Parameter)
    still.grad = np.zeros(1)
    with np.errstate(invalid="ignore"):
        answer([still], [np.zeros(1)], {"lr": 0.01, "gamma": 0.9})
    require(close(still, [1]), "a gradient of 0 makes you divide 0 by 0. Add AdaGrad's 1e-6.")
