"""The notebooks prove that each check accepts its solution. These prove what else it does."""

import numpy as np
import pytest

from d2lloader.course import WrongAnswer, check
from d2lloader.course.checks.grading import CHECKS
from tests.course import answers, answers_on_data

WRONG = answers.WRONG | answers_on_data.WRONG
ALSO_RIGHT = answers.ALSO_RIGHT | answers_on_data.ALSO_RIGHT


def cases(table):
    return [
        pytest.param(
            name, *case, id=f"{name}-{k}", marks=pytest.mark.needs(*answers.NEEDS.get(name, []))
        )
        for name, rows in table.items()
        for k, case in enumerate(rows)
    ]


@pytest.mark.parametrize(("name", "answer", "hint"), cases(WRONG))
def test_a_usual_wrong_answer_gets_its_own_hint(name, answer, hint):
    with pytest.raises(WrongAnswer, match=hint):
        check(name, answer)


@pytest.mark.parametrize(
    ("name", "answer"), cases({name: [[answer]] for name, answer in ALSO_RIGHT.items()})
)
def test_a_right_answer_unlike_the_solution_is_accepted(name, answer, capsys):
    check(name, answer)
    assert capsys.readouterr().out == f"{name}: correct.\n"


@pytest.mark.parametrize(("name", "answer"), cases({name: [[lambda *_: None]] for name in CHECKS}))
def test_a_forgotten_return_gets_a_hint_and_not_a_crash(name, answer):
    with pytest.raises(WrongAnswer):
        check(name, answer)


def test_every_exercise_is_covered_here():
    assert set(CHECKS) == set(WRONG) == set(ALSO_RIGHT)


def test_a_crash_in_the_students_own_code_is_not_hidden():
    with pytest.raises(IndexError):
        check("count_batches", lambda *_: np.zeros(0)[1])


def test_under_nbgrader_an_exercise_that_is_not_attempted_earns_nothing(monkeypatch):
    def blank(*_):
        raise NotImplementedError

    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    with pytest.raises(WrongAnswer, match="not attempted"):
        check("count_batches", blank)
