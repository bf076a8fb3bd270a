"""A table as columns of cells, and what kind of thing each cell holds."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from d2lloader.datasets.images.listing import some

NUMBER = re.compile(r"[-+−]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
CURRENCY = "[$€£¥₹₩₽]"
SPACED = re.compile(r"[-+−]?[1-9]\d{0,2}([\s'’]\d{3})+([.,]\d+)?")  # 1 200,50 or 1'200.50
TRUTHS = {"true": "1", "false": "0"}
NO_VALUE = {"", "?", "na", "n/a", "n.a.", "nan", "null", "<na>", "#n/a", "#ref!", "#value!"}
BLANKS = NO_VALUE | {"-", "none"}  # these two are gaps among numbers, but can be real classes
LARGEST = float(np.finfo(np.float32).max)

Row = tuple[int, list[str]]  # its number in the file, and its cells


class Exact(str):
    """A cell that a DataFrame held as a number, so that no decimal mark applies to it."""


@dataclass(slots=True)
class Column:
    """One column: as numbers if pandas read it cleanly, and as text once that is needed."""

    place: int  # in the file, before any column was left out
    top: Sequence[str] = ()  # its first cells, as they were written
    numbers: np.ndarray | None = None  # float32, with NaN for gaps
    whole: bool = False  # whether those numbers were written as integers
    text: list[str] | None = None


@dataclass
class Cells:
    """A table, by column. Rows are numbered as an editor shows them."""

    source: str
    names: list[str]
    columns: list[Column]
    row_numbers: Any
    read_text: Callable[[list[int]], list[list[str]]]  # the cells of the columns at these places
    separator: str = ","
    decimal: str | None = None  # the mark that pandas was given; a DataFrame's numbers need none

    def text(self, column: int) -> list[str]:
        self.load_text([self.columns[column]])
        return self.columns[column].text or []

    def load_text(self, columns: Iterable[Column]) -> None:
        """Read several columns as text at once, as each reading passes over the whole file."""
        if unread := [column for column in columns if column.text is None]:
            for column, text in zip(unread, self.read_text([column.place for column in unread])):
                column.text = text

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
        if "" in (cells := self.text(column)):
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
        cell = self.text(column)[row]
        return ValueError(f"{self.source}, {where}: {cell!r} {problem}. {remedy}")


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
