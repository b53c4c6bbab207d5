"""Find a table's header, with the titles above it and the units below it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from gistbit.files.cells import NUMBER, Head, column_at, filled, is_numbers, shown, tops_numbers, word_count
from gistbit.files.rows import check_distinct

MOST_TITLE_ROWS = 30
_USUAL_NAMES = ("id", "_id", "text", "title", "name", "query", "description", "label", "category")
_BRACKETED = re.compile(r"[(\[].*[)\]]|-?")
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class Hints:
    header: bool | None = None
    expected: Sequence[str] = ()  # the columns that were asked for, by name or by number
    known: Sequence[str] = ()  # the fields of the index, whose letter case the header takes
    likely: Sequence[str] = ()  # names that mark a header where none was asked for

    @property
    def names(self) -> set[str]:
        return {name.casefold() for name in self.expected if not name.isdigit()}


def names_columns(cells: list[Any], names: set[str]) -> bool:
    return names <= {cell.casefold() for cell in shown(cells)}


def title_rows(head: Head, hints: Hints) -> int:
    """How many rows stand above the header."""
    widths = [len(filled(cells)) for cells in head]
    usual = median(widths[len(widths) // 2 :])
    wide = next(number for number, width in enumerate(widths) if width > usual / 2)
    if hints.names:
        named = [
            number for number, cells in enumerate(head[:MOST_TITLE_ROWS]) if names_columns(cells, hints.names)
        ]
        return wide if wide in named else next(iter(named), 0)
    nameless_first_column = len(head[0]) == 2 and not head[0][0]
    if not wide or nameless_first_column or not has_header(head[wide:], hints):
        return 0
    # Several cells above it may be the header themselves, with names left out.
    return wide if max(widths[:wide]) == 1 or tops_numbers(head[wide:]) else 0


def has_header(head: Head, hints: Hints) -> bool:
    """A header names the expected columns, or else is short words that do not come again below."""
    top = head[0]
    if any(cell.casefold() in hints.names for cell in top):
        return True
    shape, *shapes = ([_DIGITS.sub("0", cell) for cell in cells] for cells in head)  # A1 comes again as A2
    repeats = any(
        cell and cell == below for cells in shapes for cell, below in zip(shape, cells, strict=False)
    )
    # Over a single column, only one word is a name. A header read as a text costs less than a lost row.
    most_words = 4 if len(top) > 1 else 1
    if repeats or any(NUMBER.fullmatch(cell) or word_count(cell) > most_words for cell in top):
        return False
    places = [int(name) - 1 for name in hints.expected if name.isdecimal()]
    if not places or hints.names or any(top[place : place + 1] == [""] for place in places):
        return True
    # Asking by number speaks against a header, unless the row is plainly unlike the others.
    return tops_numbers(head) or tops_phrases(head, (place for place in places if 0 <= place < len(top)))


def tops_phrases(head: Head, places: Iterable[int]) -> bool:
    """In one of these columns the first row has one word, and every row below has more."""
    return any(
        word_count(head[0][place]) == 1 and min(map(word_count, column_at(head[1:], place)), default=0) > 1
        for place in places
    )


def is_plain_header(head: Head, hints: Hints) -> bool:
    """It has a name that was expected or is usual, or stands above numbers."""
    names = {*hints.names, *_USUAL_NAMES, *map(str.casefold, (*hints.likely, *hints.known))}
    return tops_numbers(head) or any(cell.casefold() in names for cell in head[0])


def has_units(head: Head, keys: list[int]) -> bool:
    """The first row is all in brackets, or has only short words over numbers: no text and no id in `keys`."""
    if len(head) < 2 or len(head[0]) < 2 or not tops_numbers(head):
        return False
    return all(map(_BRACKETED.fullmatch, head[0])) or all(
        place not in keys
        and len(cell) <= 12
        and not re.search(r"(?<!m)\d", cell)
        and is_numbers(column_at(head[1:], place))
        for place, cell in enumerate(head[0])
        if cell.strip("[(-)]")
    )


def column_names(header: list[str], hints: Hints) -> list[str]:
    """A column with no name goes by its number, from 1. `TITLE` is the `title` that was asked for."""
    wanted, present = {*hints.known, *hints.expected}, set(header)
    spelled = {name.casefold(): name for name in (*hints.known, *hints.expected) if name not in present}
    names = [
        cell if cell in wanted else spelled.get(cell.casefold(), cell) or str(number)
        for number, cell in enumerate(header, 1)
    ]
    check_distinct(names, "Rename one, or give --no-header.")
    return names
