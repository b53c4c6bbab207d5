"""Leave out the totals and notes below a table."""

import re
from collections import deque
from collections.abc import Iterator

from gistbit.files import spellings
from gistbit.files.cells import (
    NUMBER,
    Head,
    Line,
    column_at,
    excerpt,
    filled,
    shown,
    tops_numbers,
    word_count,
)
from gistbit.progress import notices

_MOST_FOOTER_ROWS = 5
_TOTAL = re.compile(r"(?i)((grand |sub-?)?totals?|totale|totaal|sum|summe|gesamt|итого|合计|总计|合計):?")


def without_footer(lines: Iterator[Line], head: Head, keys: list[int]) -> Iterator[Line]:
    last: deque[Line] = deque()
    for line in lines:
        last.append(line)
        if len(last) > _MOST_FOOTER_ROWS:
            yield last.popleft()
    while len(last) > 1 and isinstance(cells := last[-1][1], list) and _is_footer(shown(cells), head, keys):
        notices.info("Skipping the total or note below the table, %s.", excerpt(shown(cells)))
        last.pop()
    yield from last


def _is_footer(cells: list[str], head: Head, keys: list[int]) -> bool:
    """`Total` with sums or with no text or id, or a note below the numbers of a table's first column."""
    label, *others = filled(cells)
    above = [row for row in head if len(filled(row)) > 1 and not _TOTAL.fullmatch(filled(row)[0])]
    is_total = bool(_TOTAL.fullmatch(label)) and all(map(NUMBER.fullmatch, others))
    columns = ((place, cell, column_at(above, place)) for place, cell in enumerate(cells))
    if is_total and any(
        _may_be_sum(cell, column) if cell else place in keys and column for place, cell, column in columns
    ):
        return True
    # One word and empty cells may be an id.
    is_note = not others and (len(cells) == 1 or word_count(label) > 1)
    return (is_total or is_note) and len(above) > len(head) / 2 and tops_numbers([cells[:1], *above])


def _may_be_sum(cell: str, column: list[str]) -> bool:
    """`column` may be only the start of one, and its numbers may be rounded."""
    least = 0.99 * abs(sum(min(_amounts(other), key=abs, default=0) for other in column))
    return any(abs(amount) >= least > 0 for amount in _amounts(cell))


def _amounts(cell: str) -> list[float]:
    found = spellings.readings(cell)
    return list(map(float, found.plain.values())) if found and not found.is_date else []
