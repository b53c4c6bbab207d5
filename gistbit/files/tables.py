"""The cells of a delimited file: its separator and its quoting."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from typing import IO

from gistbit.errors import InputError
from gistbit.files import layout, source
from gistbit.files.cells import Line
from gistbit.files.rows import MAX_LINE, MAX_ROW, BadRow, too_large

DELIMITERS = (",", ";", "\t", "|")
_BADLY_QUOTED = "it is badly quoted"


def delimiter(lines: list[str]) -> str:
    if lines and (told := re.fullmatch(r"sep=(.)\r?\n?", lines[0])):  # a line for Excel
        return told[1]
    import clevercsv  # slow to import, and a search reads no table

    sample = "".join(lines[: layout.SAMPLE_ROWS]).replace("\0", "")  # clevercsv refuses NUL
    dialect = clevercsv.Detector().detect(sample, delimiters=list(DELIMITERS))
    return (dialect and dialect.delimiter) or ","


def is_tabbed(lines: list[str]) -> bool:
    """Nearly every line has tabs between its words: a table, not texts with a stray tab."""
    tabbed = ["\t" in line.strip() for line in lines if not line.isspace()]
    return sum(tabbed) > 0.8 * len(tabbed)


def is_comma_header(line: str) -> bool:
    """For input whose name gives no hint. Texts have commas too, but with a space behind them."""
    return bool(re.fullmatch(r'("?[^\W\d][\w. -]*"?[,;])+"?[^\W\d][\w. -]*"?', line))


def check_width(line: int, record: list[str], width: int, delimiter: str) -> None:
    if len(record) > width and (fault := layout.too_wide(record, width, delimiter)):
        raise InputError(f"line {line} {fault}")


def records(file: IO[str], delimiter: str, quoted: bool | None = None) -> Iterator[tuple[int, list[str]]]:
    """As `lines`, for a file that one bad row spoils."""
    for line, record in lines(file, delimiter, quoted):
        if isinstance(record, BadRow):
            raise InputError(f"the row at line {line}{record.reason.removeprefix('it')}")
        yield line, record


def lines(file: IO[str], delimiter: str, quoted: bool | None = None) -> Iterator[Line]:
    """Each row that is not blank, with the line that it starts on."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    if quoted is None:  # half of all tab-separated files use no quoting, and their quotes belong to the text
        quoted = delimiter != "\t" or _quoting_holds(file)
    separators = re.findall(re.escape(delimiter) + " ?", file.readline(source.BLOCK))
    file.seek(0)
    line, text, length = 1, "", 0

    def feed() -> Iterator[str]:
        nonlocal text, length
        for _, text in source.lines(file):
            if (length := length + len(text)) > MAX_LINE:
                raise InputError(
                    f"the row at line {line} has no end in {MAX_LINE:,} characters. Is a quote open?"
                )
            yield text

    reader = csv.reader(
        feed(),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=set(separators) == {f"{delimiter} "},  # typed by hand, as `id, title`
        strict=True,
    )
    while True:
        try:
            record = next(reader, None)
        except csv.Error as error:
            if reader.line_num > line:  # it may have swallowed other rows
                raise InputError(f"the row at line {line} is badly quoted: {error}.") from error
            yield line, BadRow(f"{_BADLY_QUOTED}: {error}.", text.rstrip("\r\n"))
        else:
            if record is None:
                return
            if length > MAX_ROW:
                yield line, too_large(delimiter.join(record[:1_000]))
            elif any(map(str.strip, record)):
                yield line, record
        line, length = reader.line_num + 1, 0


def _quoting_holds(file: IO[str]) -> bool:
    """No quote is out of place, and the rows whose quotes hide a tab or a line's end have the usual width."""
    widths: Counter[int] = Counter()
    hiding = set()
    try:
        for _, record in lines(file, "\t", quoted=True):
            if isinstance(record, BadRow):
                if record.reason.startswith(_BADLY_QUOTED):
                    return False
                continue
            widths[len(record)] += 1
            if "\t" in (text := "".join(record)) or "\n" in text or "\r" in text:
                hiding.add(len(record))
    except InputError:
        return False
    finally:
        file.seek(0)
    return hiding <= {width for width, _ in widths.most_common(1)}
