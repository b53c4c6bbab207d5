"""Tell a table's rows from what people put around them: titles, a header, units, totals and notes."""

import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import median
from typing import Any, TypeAlias

from gistbit.errors import InputError
from gistbit.files import spellings
from gistbit.files.rows import ABSENT, BadRow, Numbered, first
from gistbit.progress import notices
from gistbit.text.segment import UNSPACED

Line: TypeAlias = tuple[int, list[Any] | BadRow]
Head: TypeAlias = list[list[str]]

SAMPLE_ROWS = 200
MOST_TITLE_ROWS = 30
_MOST_FOOTER_ROWS = 5
_NUMBER = re.compile(r"[-+−(]?[$€£¥]? ?-?\d[\d.,:/'\s-]*[$€£¥%)]?")
_TOTAL = re.compile(r"(?i)((grand |sub-?)?totals?|totale|totaal|sum|summe|gesamt|итого|合计|总计|合計):?")
_BRACKETED = re.compile(r"[(\[].*[)\]]|-?")
_DIGITS = re.compile(r"\d+")
_UNSPACED = f"[{UNSPACED}]"  # slow to compile, so left until a table is read


@dataclass(frozen=True)
class Hints:
    header: bool | None = None
    expected: Sequence[str] = ()  # the columns that were asked for, by name or by number
    known: Sequence[str] = ()  # the fields of the index, whose letter case the header takes
    likely: Sequence[str] = ()  # names that mark a header where none was asked for

    @property
    def names(self) -> set[str]:
        return {name.casefold() for name in self.expected if not name.isdigit()}


def rows(lines: Iterator[Line], hints: Hints, delimiter: str | None = None) -> Iterator[Numbered]:
    """`lines` are those that are not blank. Their cells keep their types, and lose the spaces around them."""
    sample = first(lines, SAMPLE_ROWS, lambda line: len(str(line)))
    yield from ((number, cells) for number, cells in sample if isinstance(cells, BadRow))
    good = [(number, cells) for number, cells in sample if not isinstance(cells, BadRow)]
    if not good:
        if next(lines, None):
            raise InputError(f"none of the first {len(sample)} rows can be read.")
        return
    head = [_shown(cells) for _, cells in good]
    start = 0 if hints.header is False else _title_rows(head, hints)
    if start:
        notices.info("Skipping the title above the header, %s.", _quoted(head[0]))
    top = head[start]
    has_header = _has_header(head[start:], hints) if hints.header is None else hints.header
    names = _names(top if has_header else [""] * len(top), hints)
    unnamed = [name for name, cell in zip(names, top, strict=True) if not cell]
    # Nobody quotes the commas in a list of titles.
    one_column = len(names) == 1 and (names[0] in hints.expected or median(map(len, head[start:])) == 1)
    if has_header and hints.header is None and not _is_plain_header(head[start:], hints):
        notices.info("Taking %s as the header. If it is a row, give --no-header.", _quoted(top))
    start += has_header
    keys = [place for place, name in enumerate(names) if name in hints.expected or name.lower() == "id"]
    if has_header and _has_units(head[start:], keys):
        notices.info("Skipping the units below the header, %s.", _quoted(head[start]))
        start += 1
    for number, cells in _without_footer(chain(good[start:], lines), head[start:], keys):
        if isinstance(cells, BadRow):
            yield number, cells
            continue
        if one_column and delimiter:
            cells = [delimiter.join(cells)]
        if len(cells) > len(names) and (fault := too_wide(cells, len(names), delimiter)):
            yield number, BadRow(f"it {fault}", cells)
            continue
        row = dict(zip(names, map(str.strip, cells) if delimiter else cells, strict=False))
        for name in unnamed:  # a separator at the end of each line makes no column
            if row.get(name) == "":
                del row[name]
        yield number, row


def too_wide(cells: list[Any], width: int, delimiter: str | None) -> str:
    if not any(_shown(cells[width:])):
        return ""
    return f"has {len(cells)} cells, and the first row has {width}. Quote cells that hold {delimiter!r}."


def names_columns(cells: list[Any], names: set[str]) -> bool:
    return names <= {cell.casefold() for cell in _shown(cells)}


def _shown(cells: list[Any]) -> list[str]:
    return [str(cell).strip() for cell in cells]


def _filled(cells: list[str]) -> list[str]:
    return list(filter(None, cells))


def _quoted(cells: list[str]) -> str:
    return repr(" ".join(_filled(cells))[:60])


def _column(head: Head, place: int) -> list[str]:
    return [cells[place] for cells in head if place < len(cells) and cells[place].lower() not in ABSENT]


def _tops_numbers(head: Head) -> bool:
    """The first row has a word where the rows below have numbers."""
    return any(
        cell.lower() not in ABSENT and not _NUMBER.fullmatch(cell) and _is_numbers(_column(head[1:], place))
        for place, cell in enumerate(head[0])
    )


def _is_numbers(column: list[str]) -> bool:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in column) > 0.75 * len(column)


def _title_rows(head: Head, hints: Hints) -> int:
    """How many rows stand above the header."""
    widths = [len(_filled(cells)) for cells in head]
    usual = median(widths[len(widths) // 2 :])
    wide = next(number for number, width in enumerate(widths) if width > usual / 2)
    if hints.names:
        named = [
            number for number, cells in enumerate(head[:MOST_TITLE_ROWS]) if names_columns(cells, hints.names)
        ]
        return wide if wide in named else next(iter(named), 0)
    nameless_first_column = len(head[0]) == 2 and not head[0][0]
    if not wide or nameless_first_column or not _has_header(head[wide:], hints):
        return 0
    # Several cells above it may be the header themselves, with names left out.
    return wide if max(widths[:wide]) == 1 or _tops_numbers(head[wide:]) else 0


def _has_header(head: Head, hints: Hints) -> bool:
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
    if repeats or any(_NUMBER.fullmatch(cell) or _words(cell) > most_words for cell in top):
        return False
    places = [int(name) - 1 for name in hints.expected if name.isdecimal()]
    if not places or hints.names or any(top[place : place + 1] == [""] for place in places):
        return True
    # Asking by number speaks against a header, unless the row is plainly unlike the others.
    return _tops_numbers(head) or any(
        _words(top[place]) == 1 and min(map(_words, _column(head[1:], place)), default=0) > 1
        for place in places
        if 0 <= place < len(top)
    )


def _is_plain_header(head: Head, hints: Hints) -> bool:
    return any(cell.casefold() in (*hints.names, *hints.likely) for cell in head[0]) or _tops_numbers(head)


def _has_units(head: Head, keys: list[int]) -> bool:
    """The first row is all in brackets, or has only short words over numbers: no text and no id in `keys`."""
    if len(head) < 2 or len(head[0]) < 2 or not _tops_numbers(head):
        return False
    return all(map(_BRACKETED.fullmatch, head[0])) or all(
        place not in keys
        and len(cell) <= 12
        and not re.search(r"(?<!m)\d", cell)
        and _is_numbers(_column(head[1:], place))
        for place, cell in enumerate(head[0])
        if cell.strip("[(-)]")
    )


def _without_footer(lines: Iterator[Line], head: Head, keys: list[int]) -> Iterator[Line]:
    last: deque[Line] = deque()
    for line in lines:
        last.append(line)
        if len(last) > _MOST_FOOTER_ROWS:
            yield last.popleft()
    while len(last) > 1 and isinstance(cells := last[-1][1], list) and _is_footer(_shown(cells), head, keys):
        notices.info("Skipping the total or note below the table, %s.", _quoted(_shown(cells)))
        last.pop()
    yield from last


def _is_footer(cells: list[str], head: Head, keys: list[int]) -> bool:
    """`Total` with sums or with no text or id, or a note below the numbers of a table's first column."""
    label, *others = _filled(cells)
    above = [row for row in head if len(_filled(row)) > 1 and not _TOTAL.fullmatch(_filled(row)[0])]
    is_total = bool(_TOTAL.fullmatch(label)) and all(map(_NUMBER.fullmatch, others))
    columns = ((place, cell, _column(above, place)) for place, cell in enumerate(cells))
    if is_total and any(
        _may_be_sum(cell, column) if cell else place in keys and column for place, cell, column in columns
    ):
        return True
    is_note = not others and (len(cells) == 1 or _words(label) > 1)  # one word and empty cells may be an id
    return (is_total or is_note) and len(above) > len(head) / 2 and _tops_numbers([cells[:1], *above])


def _may_be_sum(cell: str, column: list[str]) -> bool:
    """`column` may be only the start of one, and its numbers may be rounded."""
    least = 0.99 * abs(sum(min(_amounts(other), key=abs, default=0) for other in column))
    return any(abs(amount) >= least > 0 for amount in _amounts(cell))


def _amounts(cell: str) -> list[float]:
    found = spellings.readings(cell)
    return list(map(float, found.plain.values())) if found and not found.is_date else []


def _words(cell: str) -> int:
    """In a script without spaces, a word is about two characters."""
    return max(len(cell.split()), len(re.findall(_UNSPACED, cell)) // 2)


def _names(header: list[str], hints: Hints) -> list[str]:
    """A column with no name goes by its number, from 1. `TITLE` is the `title` that was asked for."""
    wanted, present = {*hints.known, *hints.expected}, set(header)
    spelled = {name.casefold(): name for name in (*hints.known, *hints.expected) if name not in present}
    names = [
        cell if cell in wanted else spelled.get(cell.casefold(), cell) or str(number)
        for number, cell in enumerate(header, 1)
    ]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"two columns are named {repeated[0]!r}. Rename one, or give --no-header.")
    return names
