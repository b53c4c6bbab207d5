"""Rows of a delimited file: its separator, its quoting, and whether it has a header."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from statistics import median
from typing import IO

from gistbit.errors import InputError
from gistbit.progress import notices
from gistbit.text.segment import UNSPACED

MAX_CELL = 2**24  # characters
DELIMITERS = (",", ";", "\t", "|")
_SAMPLE_ROWS = 200
_NUMBER = re.compile(r"[-+]?\d[\d.,:/ -]*")
_UNSPACED = f"[{UNSPACED}]"  # slow to compile, so left until a table is read


def delimiter(lines: list[str]) -> str:
    import clevercsv  # slow to import, and a search reads no table

    sample = "".join(lines[:_SAMPLE_ROWS]).replace("\0", "")  # clevercsv refuses NUL
    dialect = clevercsv.Detector().detect(sample, delimiters=list(DELIMITERS))
    return (dialect and dialect.delimiter) or ","


def is_tabbed(lines: list[str]) -> bool:
    """Nearly every line has tabs between its words: a table, not texts with a stray tab."""
    tabbed = ["\t" in line.strip() for line in lines if not line.isspace()]
    return sum(tabbed) > 0.8 * len(tabbed)


def is_comma_header(line: str) -> bool:
    """For input whose name gives no hint. Texts have commas too, but with a space behind them."""
    return bool(re.fullmatch(r'("?[^\W\d][\w. -]*"?[,;])+"?[^\W\d][\w. -]*"?', line))


def rows(
    file: IO[str], delimiter: str, header: bool | None, expected: Sequence[str]
) -> Iterator[dict[str, str]]:
    body = records(file, delimiter)
    head = list(islice(body, _SAMPLE_ROWS))
    if not head:
        return
    if header is not False:
        del head[: _title_rows([record for _, record in head], expected)]
    cells = [record for _, record in head]
    if _has_header(cells, expected) if header is None else header:
        names = _names(head.pop(0)[1])
    else:
        names = _names([""] * len(cells[0]))
    unnamed = [
        name for number, name in enumerate(names, 1) if name == str(number) and not cells[0][number - 1]
    ]
    # Nobody quotes the commas in a list of titles.
    one_column = len(names) == 1 and (names[0] in expected or median(map(len, cells)) == 1)
    for line, record in chain(head, body):
        if one_column:
            record = [delimiter.join(record)]
        check_width(line, record, len(names), delimiter)
        row = dict(zip(names, record, strict=False))
        for name in unnamed:  # a separator at the end of each line makes no column
            if not row.get(name):
                row.pop(name, None)
        yield row


def check_width(line: int, record: list[str], width: int, delimiter: str) -> None:
    if len(record) > width and any(map(str.strip, record[width:])):
        raise InputError(
            f"line {line} has {len(record)} cells, and the first row has {width}. "
            f"Quote cells that hold {delimiter!r}."
        )


def records(file: IO[str], delimiter: str, quoted: bool | None = None) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with the line that it starts on."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
    if quoted is None:  # half of all tab-separated files use no quoting, and their quotes belong to the text
        quoted = delimiter != "\t" or _quoting_holds(file)
    separators = re.findall(re.escape(delimiter) + " ?", file.readline())
    file.seek(0)
    reader = csv.reader(
        file,
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=set(separators) == {f"{delimiter} "},  # typed by hand, as `id, title`
        strict=True,
    )
    line = 1
    try:
        for record in reader:
            if any(map(str.strip, record)):
                yield line, record
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"the row at line {line} is badly quoted: {error}.") from error


def _quoting_holds(file: IO[str]) -> bool:
    try:
        return len({len(record) for _, record in records(file, "\t", quoted=True)}) == 1
    except InputError:
        return False
    finally:
        file.seek(0)


def _title_rows(head: list[list[str]], expected: Sequence[str]) -> int:
    """How many rows of one cell stand above the header of a wider table."""
    widths = [sum(bool(cell.strip()) for cell in record) for record in head]
    if median(widths) < 2 or head[0][0].strip() in expected or widths[0] > 1:
        return 0
    count = next(number for number, width in enumerate(widths) if width > 1)
    nameless_first_column = len(head[0]) == 2 and not head[0][0]
    if nameless_first_column or not _has_header(head[count:], expected):
        return 0
    notices.info("Skipping the title above the header, %r.", "".join(head[0])[:60])
    return count


def _has_header(head: list[list[str]], expected: Sequence[str]) -> bool:
    """A header names the expected columns, or else is short words that do not come again below."""
    first = [cell.strip() for cell in head[0]]
    if any(name in first for name in expected if not name.isdigit()):
        return True
    if expected and all(name.isdigit() and first[int(name) - 1 : int(name)] != [""] for name in expected):
        return False
    repeats = any(
        cell and cell == below for record in head[1:] for cell, below in zip(first, record, strict=False)
    )
    # Over a single column, only one word is a name. A header read as a text costs less than a lost row.
    most_words = 4 if len(first) > 1 else 1
    return not repeats and not any(_NUMBER.fullmatch(cell) or _words(cell) > most_words for cell in first)


def _words(cell: str) -> int:
    """In a script without spaces, a word is about two characters."""
    return max(len(cell.split()), len(re.findall(_UNSPACED, cell)) // 2)


def _names(header: list[str]) -> list[str]:
    """A column with no name goes by its number, from 1."""
    names = [cell.strip() or str(number) for number, cell in enumerate(header, 1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"two columns are named {repeated[0]!r}. Rename one, or give --no-header.")
    return names
