"""From a table's lines to its rows, without what people put around them: titles, units, totals and notes."""

from collections.abc import Iterator
from itertools import chain
from statistics import median
from typing import Any

from gistbit.errors import InputError
from gistbit.files.cells import Line, excerpt, shown
from gistbit.files.footer import without_footer
from gistbit.files.header import (
    Hints,
    column_names,
    has_header,
    has_units,
    is_plain_header,
    title_rows,
    tops_phrases,
)
from gistbit.files.rows import BadRow, Numbered, first
from gistbit.progress import notices

SAMPLE_ROWS = 200


def rows(lines: Iterator[Line], hints: Hints, delimiter: str | None = None) -> Iterator[Numbered]:
    """`lines` are those that are not blank. Their cells keep their types, and lose the spaces around them."""
    sample = first(lines, SAMPLE_ROWS, lambda line: len(str(line)))
    yield from ((number, cells) for number, cells in sample if isinstance(cells, BadRow))
    good = [(number, cells) for number, cells in sample if not isinstance(cells, BadRow)]
    if not good:
        if next(lines, None):
            raise InputError(f"none of the first {len(sample)} rows can be read.")
        return
    head = [shown(cells) for _, cells in good]
    start = 0 if hints.header is False else title_rows(head, hints)
    if start:
        notices.info("Skipping the title above the header, %s.", excerpt(head[0]))
    top = head[start]
    is_headed = has_header(head[start:], hints) if hints.header is None else hints.header
    names = column_names(top if is_headed else [""] * len(top), hints)
    unnamed = [name for name, cell in zip(names, top, strict=True) if not cell]
    # Nobody quotes the commas in a list of titles.
    one_column = len(names) == 1 and (names[0] in hints.expected or median(map(len, head[start:])) == 1)
    if is_headed and hints.header is None and not is_plain_header(head[start:], hints):
        if not tops_phrases(head[start:], range(len(top))):
            raise InputError(
                f"{excerpt(top)} may be a header or a row. Name the column of texts with --text, "
                "by its number if there is no header, or give --header or --no-header."
            )
        notices.info("Taking %s as the header. If it is a row, give --no-header.", excerpt(top))
    start += is_headed
    keys = [place for place, name in enumerate(names) if name in hints.expected or name.lower() == "id"]
    if is_headed and has_units(head[start:], keys):
        notices.info("Skipping the units below the header, %s.", excerpt(head[start]))
        start += 1
    for number, cells in without_footer(chain(good[start:], lines), head[start:], keys):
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
    if not any(shown(cells[width:])):
        return ""
    return f"has {len(cells)} cells, and the first row has {width}. Quote cells that hold {delimiter!r}."
