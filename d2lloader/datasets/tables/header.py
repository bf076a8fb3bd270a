"""Tell a table's titles, its header and its rows of data apart."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import takewhile

from d2lloader.datasets.images.listing import some
from d2lloader.datasets.tables.cells import BLANKS, NUMBER, TRUTHS, Row, bare, is_numeral
from d2lloader.datasets.tables.index import counts_rows, names_rows, whole_numbers

Recogniser = Callable[[list[str]], bool]


class Body:
    """What the rows of data look like, so that a row near the top can be compared with them."""

    def __init__(self, rows: list[Row], is_data: Recogniser | None) -> None:
        self.width, self.is_data = usual_width(rows), is_data
        self.rows = [row for _, row in rows[:1000] if len(row) == self.width]
        lower = self.rows[:200]
        lower = lower[len(lower) // 3 :] if len(lower) > 2 else lower[-1:]
        self.numeric, self.texts = [], []
        for k in range(self.width):
            filled = [row[k] for row in lower if row[k].lower() not in BLANKS]
            if 2 * sum(map(_is_value, filled)) > len(filled):
                self.numeric.append(k)
            else:
                self.texts.append(k)

    def numbers(self, row: list[str]) -> list[str]:
        return [row[k] for k in self.numeric if k < len(row) and _is_value(row[k])]

    def words(self, row: list[str]) -> list[str]:
        """The words that the row has where the data has numbers."""
        cells = [row[k] for k in self.numeric if k < len(row)]
        return [cell for cell in cells if not _is_value(cell) and cell.lower() not in BLANKS]

    def repeats(self, row: list[str]) -> bool:
        """Whether another row has one of its words, digits aside, in the same column."""
        texts = {k: re.sub(r"\d+", "0", row[k]) for k in self.texts if k < len(row) and row[k]}
        others = (other for other in self.rows if other is not row)
        return any(re.sub(r"\d+", "0", other[k]) == texts[k] for other in others for k in texts)

    def surely_has(self, row: list[str]) -> bool:
        if self.is_data:
            return self.is_data(row)
        if len(row) != self.width or self.words(row):
            return False
        return all(row) or len(self.numbers(row)) == len(self.numeric) > 0 or self.repeats(row)

    def may_have(self, row: list[str]) -> bool:
        if self.is_data and self.is_data(row):
            return True
        return not self.words(row) and (bool(self.numbers(row)) or self.repeats(row))


def usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row) for _, row in rows[:200])
    return max(widths, key=lambda width: (widths[width], width == len(rows[:200][-1][1])))


def split_header(
    source: str, rows: list[Row], header: bool | None, separator: str, is_data: Recogniser | None
) -> tuple[Row | None, list[Row]]:
    """The row of names, if any, and the rows of data. Titles and notes above them are dropped."""
    body, spaced = Body(rows, is_data), separator == " "
    start = None if header is False else _find_names(rows, body, spaced)
    if start is None:
        titles = (_is_title(row, body, header, spaced) for _, row in rows)
        start = next((k for k, title in enumerate(titles) if not title), 0)
        if start and header is not False and rows[start - 1][0] + 1 == rows[start][0]:
            # A header that does not fit must be reported, and not passed over as a title.
            count = sum(map(bool, rows[start - 1][1]))
            enough_names = count >= min(2, body.width - 1)
            too_many_names = count > body.width and not spaced
            if (header and enough_names) or too_many_names:
                start, header = start - 1, True
    number, first = rows[start]
    header = _is_header(first, body) if header is None else header
    if header is None:
        raise ValueError(
            f"{source}, row {number}: cannot tell whether {some(first)} is names or data. "
            "Pass header=True or header=False; or, if it is a title, remove it."
        )
    if not header:
        return None, rows[start:]
    return (number, _uncommented(first, spaced)), rows[start + 1 :]


def _find_names(rows: list[Row], body: Body, spaced: bool) -> int | None:
    """The position of a row above the data that has the shape of a header, and no numbers."""
    above = takewhile(lambda row: not body.surely_has(row[1]), rows[:200])
    best, best_size = None, 0
    for k, (number, row) in enumerate(above):
        names = _uncommented(row, spaced)
        size = len(_trimmed(names))
        if not (1 < size <= body.width <= len(names) + 1) or body.numbers(names):
            continue
        if best is None:
            wins = not body.may_have(row)
        elif body.repeats(row) or len(body.words(names)) < len(body.numeric):
            wins = False
        else:  # cut at its spaces, a title can have exactly as many words as the header below it
            apart = len(body.numeric) > 1 or number > rows[best][0] + 1
            wins = size > best_size or (spaced and apart and size == best_size)
        if wins:
            best, best_size = k, size
    return best


def _is_title(row: list[str], body: Body, header: bool | None, spaced: bool) -> bool:
    damaged = not spaced and len(row) == body.width - 1 and body.numbers(row)
    if damaged or body.may_have(row):
        return False
    if row[0].startswith("#") and header is False:
        return True
    if len(row) != body.width:  # a trailing separator does not make a title of a header
        return len(_trimmed(row)) != body.width
    # A spreadsheet pads a title to "Pets,,", but "cat,," is data where words belong.
    return len(_trimmed(row)) == 1 < body.width and bool(header or body.words(row))


def _is_header(first: list[str], body: Body) -> bool | None:
    """None where it could be either."""
    words, numbers = body.words(first), body.numbers(first)
    if body.is_data:
        if body.is_data(first):
            return False
        return None if body.may_have(first) or len(_trimmed(first)) < 2 else True
    counting = list(map(str, range(len(first))))  # pandas' names for columns that have none
    if not body.numeric or (len(first) > 1 and first == counting):
        return None
    if len(first) > 1 and first == ["", *counting[:-1]]:
        return True
    if len(first) < body.width and words and not numbers:
        return True
    if words:
        return None if numbers or (len(words) == 1 and body.repeats(first)) else True
    if body.repeats(first) or not any(first[k] for k in body.texts if k < len(first)):
        return False
    # A word that no other row has is a name, unless every row has its own; then the numbers tell.
    columns = [[row[k] for row in body.rows if row[k]] for k in body.texts]
    classes = any(len(set(column)) < len(column) for column in columns)
    return None if classes or _could_be_names(numbers) else False


def _could_be_names(numbers: list[str]) -> bool:
    """Years, wavelengths and the like come in order. Two fractions do so only by chance."""
    if not all(re.fullmatch(r"-?\d+([.,]\d+)?", bare(cell)) for cell in numbers):
        return False
    values = [float(bare(cell).replace(",", ".")) for cell in numbers]
    in_order = sorted(set(values)) in (values, values[::-1])
    return in_order and (len(values) > 2 or all(map(str.isdecimal, numbers)))


def line_up(source: str, header: Row, top: list[Row], all_rows: Iterable[Row]) -> list[str]:
    """One name for each column, whatever separators trail the header or the rows."""
    (number, names), width = header, usual_width(top)
    if len(_trimmed(names)) == width:  # the usual case, which needs no look at the other rows
        return names[:width]
    used, column = 0, []
    for _, row in all_rows:
        used = max(used, len(_trimmed(row)) if len(row) == width else 0)
        if len(names) < width:
            column.append(row[0])
    # R leaves out the name of its row names.
    if len(names) == used - 1 and (counts_rows(whole_numbers(column)) or names_rows(column)):
        return ["", *names]
    if len(names) < used or len(_trimmed(names)) > width:
        raise ValueError(
            f"{source}, row {number}: "
            f"there are {len(_trimmed(names))} names for rows of {used} cells. "
            "Give each column one name; or, if this is a title, remove it or pass header=False."
        )
    return names[: max(used, len(_trimmed(names)))]


def _uncommented(row: list[str], spaced: bool) -> list[str]:
    """NumPy writes its header as a comment."""
    if spaced and row[0] == "#":
        return row[1:]
    return [row[0].removeprefix("#").strip(), *row[1:]]


def _trimmed(row: list[str]) -> list[str]:
    end = len(row)
    while end and not row[end - 1]:
        end -= 1
    return row[:end]


def _is_value(cell: str) -> bool:
    if NUMBER.fullmatch(cell):  # most cells, and far quicker
        return True
    return is_numeral(cell.removesuffix("%").rstrip()) or cell.lower() in TRUTHS
