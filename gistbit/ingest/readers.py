"""Stream rows from any file that gistbit reads, gzipped or not, or from standard input."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import IO

from gistbit.files import columnar, json_rows, layout, source, tables, workbooks
from gistbit.files.header import Hints
from gistbit.files.rows import TEXT_COLUMN, Numbered
from gistbit.files.source import check_exists as check_exists
from gistbit.files.spellings import DateOrder, DecimalMark
from gistbit.ingest.columns import Source
from gistbit.store.schema import Json

_USUAL_MARKS = {",": [DecimalMark.POINT], ";": [DecimalMark.COMMA]}  # by separator


class Format(StrEnum):
    CSV = "csv"
    TSV = "tsv"
    JSONL = "jsonl"
    JSON = "json"
    TEXT = "text"


@dataclass(frozen=True)
class ReadOptions:
    """What is left as None is worked out from the file and the columns that the caller expects."""

    format: Format | None = None
    encoding: str | None = None
    header: bool | None = None
    columns: Sequence[str] = ()
    likely: Sequence[str] = ()  # a first line that is just one of these is a header
    known: Sequence[str] = ()  # the fields of the index that the rows are for
    sheet: str | None = None
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None


def read(path: str | Path, options: ReadOptions | None = None) -> Iterator[Json]:
    """The rows of a file, or of standard input for `-`, up to any bad one, which raises."""
    return source_of(path, options).checked()


def source_of(path: str | Path, options: ReadOptions | None = None) -> Source:
    """A line of plain text is the row {"text": line}."""
    check_exists(path)
    options = options or ReadOptions()
    conventions = [way for way in (options.decimal, options.dates) if way]
    marks: set[str] = set()
    rows = _rows(path, options, marks)
    return Source(source.display_name(path), (), rows, conventions, is_file=True, usual_marks=marks)


def _rows(path: str | Path, options: ReadOptions, marks: set[str]) -> Iterator[Numbered]:
    hints = Hints(options.header, options.columns, options.known, options.likely)
    with source.opened_bytes(path, remedy="Name its encoding with --encoding.") as binary:
        magic = None if options.format else binary.read(4)
        binary.seek(0)
        if magic in workbooks.MAGIC:
            yield from workbooks.rows(binary, options.sheet, hints)
        elif magic == columnar.PARQUET_MAGIC:
            marks.add(DecimalMark.POINT)
            yield from columnar.parquet_rows(binary)
        else:
            with source.as_text(binary, options.encoding) as file:
                yield from _parse(file, source.suffix(path), options, hints, marks)


def _parse(
    file: IO[str], suffix: str, options: ReadOptions, hints: Hints, marks: set[str]
) -> Iterator[Numbered]:
    head, lines = source.peek(file)
    if not head:
        return iter(())
    match options.format or _guess_format(head, lines, suffix, options):
        case Format.JSONL:
            marks.add(DecimalMark.POINT)
            return json_rows.lines(file)
        case Format.JSON:
            marks.add(DecimalMark.POINT)
            return json_rows.items(file)
        case Format.TEXT:
            texts = ((number, line.strip()) for number, line in source.lines(file))
            return ((number, {TEXT_COLUMN: text}) for number, text in texts if text)
        case table:
            delimiter = "\t" if table is Format.TSV else tables.delimiter(lines)
            marks.update(_USUAL_MARKS.get(delimiter, ()))
            return layout.rows(tables.lines(file, delimiter), hints, delimiter)


def _guess_format(head: str, lines: list[str], suffix: str, options: ReadOptions) -> Format:
    """Names mislead (tabs in a .csv or a .txt, JSON Lines in a .json), so the content has its say."""
    start = head.lstrip()
    if suffix in (".csv", ".tsv"):
        return Format.TSV if suffix == ".tsv" and "\t" in head else Format.CSV
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\{\s*"|\[\s*[{"]', start):
        one_a_line = start.startswith("{") and start.partition("\n")[0].rstrip().endswith("}")
        spread = suffix == ".json" or re.match(r"\[|\{[ \t]*[\r\n]", start)
        return Format.JSONL if one_a_line or not spread else Format.JSON
    if tables.is_tabbed(lines):
        return Format.TSV
    if set(options.columns) - {TEXT_COLUMN}:
        return Format.CSV
    first = start.partition("\n")[0].strip()
    has_header = first in (*options.columns, *options.likely) or tables.is_comma_header(first)
    return Format.CSV if has_header and suffix != ".txt" else Format.TEXT
