"""Answers that a student might give: wrong ones with the hint that each must get, and right ones.

In `WRONG`, a hint is a regular expression. One that ends in `$` proves that nothing is said after
the plain facts, where no known mistake was made.
"""

from tests.course.answers import gluon, lessons_01_to_05, lessons_06_to_10, lessons_11_to_16

MODULES = [lessons_01_to_05, lessons_06_to_10, lessons_11_to_16, gluon]
WRONG = {name: rows for module in MODULES for name, rows in module.WRONG.items()}
ALSO_RIGHT = {name: rows for module in MODULES for name, rows in module.ALSO_RIGHT.items()}
