"""A table with an edge a row: the one format that holds everything and streams."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, NamedTuple

from gistbit.errors import InputError
from gistbit.files import sheets, source, tables
from gistbit.kb.edges import Edge
from gistbit.kb.formats import cells, columns
from gistbit.progress import notices

DROPS = ()
_PARTS = columns.ENDS | columns.DETAILS
_TITLE_LINES = 20
_NUMBER = re.compile(r"\s*[-+]?\.?\d[\d.,eE+-]*\s*")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
# What a spreadsheet would not leave as text. Apostrophes in front count too, so that the mark can be undone.
_NOT_TEXT = re.compile(
    rf"""'*(
        [-=+@].*                                          # a formula
        | true | false
        | [$€£(.]?\d[\d\s.,:/%)+-]* (e[-+]?\d+|[ap]m)?    # a number or a time
        | {_MONTH}[ -]?\d[\d ,-]* | \d+[ -]{_MONTH}[\d ,-]*
    )\Z""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)


class Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]


def find_header(lines: list[str]) -> Header | None:
    """A row that names both ends of an edge, with only titles and comments above it."""
    for delimiter in tables.DELIMITERS:
        for number, line in enumerate(lines[:_TITLE_LINES], 1):
            names = [cell.strip().strip('"') for cell in line.split(delimiter)]
            if len(columns.find(names, columns.ENDS)) == 2 and not _is_weighted(names):
                return Header(number, delimiter, names)
            if sum(map(bool, names)) > 1 and not line.startswith("#"):
                break
    return None


def read(file: IO[str]) -> Iterator[Edge]:
    _, lines = source.peek(file)
    header = find_header(lines)
    delimiter = header.delimiter if header else tables.delimiter(lines)
    records = tables.records(file, delimiter)
    if header:
        names = next(record for line, record in records if line >= header.line)
    elif head := list(islice(records, 1)):
        names, records = _assumed_names(*head[0]), chain(head, records)
    else:
        return
    places = _places(names)
    for line, record in records:
        tables.check_width(line, record, len(names), delimiter)
        term, target, kind, amount, sense = [
            record[place] if 0 <= place < len(record) else "" for place in places
        ]
        where = f"line {line}"
        if delimiter == ";":
            cells.check_point(amount, where)
        yield from cells.edges(where, _unmark(term), _unmark(target), kind, amount, _unmark(sense))


def held(edges: Iterable[Edge]) -> Iterable[Edge]:
    return edges


def write(edges: Iterable[Edge], file: IO[str], suffix: str) -> None:
    writer = sheets.writer(file, suffix, "\n")
    writer.writerow(["term", "relation", "target", "weight", "sense"])
    writer.writerows(
        (_mark(term), cells.spell_relation(relation), _mark(target), cells.spell_weight(weight), _mark(sense))
        for term, relation, target, weight, sense in edges
    )


def _is_weighted(row: list[str]) -> bool:
    return len(row) > 2 and bool(_NUMBER.fullmatch(row[2])) and not any(map(str.strip, row[3:]))


def _assumed_names(line: int, row: list[str]) -> list[str]:
    """`term,concept[,weight]`, unless the row could be a header in words that we do not know."""
    pair = len(row) > 1 and not any(map(str.strip, row[2:])) and not columns.find(row, _PARTS)
    if not pair and not _is_weighted(row):
        raise InputError(
            f"line {line} is not a header that names a term and a concept column: {', '.join(row)[:60]!r}. "
            "Start with a header such as term,concept,weight, or give another --format."
        )
    notices.info("There is no header, so the term is taken to come first: %r isa %r.", *row[:2])
    return ["term", "concept"] if pair else ["term", "concept", "weight"]


def _places(names: list[str]) -> list[int]:
    """The column of each part, or -1."""
    places = columns.find(names, _PARTS)
    used = {cells.key(names[place]) for place in places.values()}
    ignored = [name for place, name in enumerate(names) if name.strip() and place not in places.values()]
    if repeated := [name for name in ignored if cells.key(name) in used]:
        raise InputError(f"two columns are named {repeated[0]!r}. Rename one.")
    if ignored:
        notices.info("Ignoring the columns %s.", ", ".join(map(repr, ignored)))
    return [places.get(part, -1) for part in _PARTS]


def _mark(name: str) -> str:
    name = name.strip()
    return f"'{name}" if _NOT_TEXT.match(name) else name


def _unmark(cell: str) -> str:
    """Only where `_mark` would have put it: the apostrophe of `'til death` stays."""
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and _NOT_TEXT.match(cell) else cell
