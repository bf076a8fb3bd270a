"""A table as columns of text, and what kind of thing each cell holds."""

import re
import unicodedata
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from d2lloader.datasets.images.listing import some

NUMBER = re.compile(r"[-+−]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
CURRENCY = "[$€£¥₹₩₽]"
SPACED = re.compile(r"[-+−]?[1-9]\d{0,2}([\s'’]\d{3})+([.,]\d+)?")  # 1 200,50 or 1'200.50
TRUTHS = {"true": "1", "false": "0"}
NO_VALUE = {"", "?", "na", "n/a", "n.a.", "nan", "null", "<na>", "#n/a", "#ref!", "#value!"}
BLANKS = NO_VALUE | {"-", "none"}  # these two are gaps among numbers, but can be real classes


class Exact(str):
    """A cell that a DataFrame held as a number, so that no decimal mark applies to it."""


@dataclass
class Cells:
    """A table of text, by column. Rows are numbered as an editor shows them."""

    source: str
    names: list[str]
    columns: list[list[str]]
    row_numbers: list[int]
    separator: str = ","

    def find(self, column: Any) -> int:
        """A column's position, from a position or from a name in any letter case."""
        if isinstance(column, str):
            found = [k for k, name in enumerate(self.names) if name == column]
            found = found or [
                k for k, name in enumerate(self.names) if _plain(name) == _plain(column)
            ]
        elif not isinstance(column, Integral):
            raise TypeError(f"{column!r} is not one column. Pass a name or a position.")
        else:
            found = [k for k in range(len(self.names)) if column in (k, k - len(self.names))]
        if len(found) != 1:
            raise ValueError(
                f"{self.source} has {'several columns' if found else 'no column'} {column!r}. "
                f"Pass a position, or one of: {some(self.names)}."
            )
        return found[0]

    def filled(self, column: int) -> list[str]:
        if "" in (cells := self.columns[column]):
            raise self.error(column, cells.index(""), "is empty", "Fill it in, or remove the row.")
        return cells

    def refuse_near_twins(self, classes: list[str]) -> None:
        """One class typed in two ways would silently become two."""
        seen: dict[str, str] = {}
        for name in classes:
            if (twin := seen.setdefault(_plain(name).rstrip(".,;"), name)) != name:
                raise ValueError(
                    f"{self.source} has the classes {twin!r} and {name!r}, which look like one. "
                    "Spell it one way or, if they do differ, list them in classes=."
                )

    def error(self, column: int, row: int, problem: str, remedy: str) -> ValueError:
        where = f"row {self.row_numbers[row]}, column {self.names[column]!r}"
        return ValueError(
            f"{self.source}, {where}: {self.columns[column][row]!r} {problem}. {remedy}"
        )


def bare(cell: str) -> str:
    """A number without its currency sign, or the spaces between its thousands.

    >>> bare("1 200,50 €"), bare("-$3"), bare("big cat")
    ('1200,50', '-3', 'big cat')
    """
    if NUMBER.fullmatch(cell):
        return cell
    cell = re.sub(rf"^([-+−]?){CURRENCY}\s?|\s?{CURRENCY}$", r"\1", cell, count=1)
    return re.sub(r"[\s'’]", "", cell) if SPACED.fullmatch(cell) else cell


def is_numeral(cell: str) -> bool:
    return NUMBER.fullmatch(bare(cell)) is not None


def _plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
