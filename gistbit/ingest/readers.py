"""Stream rows from CSV, TSV, JSON Lines, JSON and text files, gzipped or not, or from standard input."""

import codecs
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import IO, Any

import ijson

from gistbit.errors import InputError
from gistbit.files import source, tables
from gistbit.files.source import check_exists as check_exists
from gistbit.files.source import display_name as display_name
from gistbit.store.schema import Json

TEXT_COLUMN = "text"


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


def read(path: str | Path, options: ReadOptions | None = None) -> Iterator[Json]:
    """The rows of a file, or of standard input for `-`. A line of plain text is the row {"text": line}."""
    check_exists(path)
    return _rows(path, options or ReadOptions())


def _rows(path: str | Path, options: ReadOptions) -> Iterator[Json]:
    with source.opened(path, options.encoding, remedy="Name its encoding with --encoding.") as file:
        yield from _parse(file, source.suffix(path), options)


def _parse(file: IO[str], suffix: str, options: ReadOptions) -> Iterator[Json]:
    head, lines = source.peek(file)
    if not head:
        return iter(())
    match options.format or _guess_format(head, lines, suffix, options):
        case Format.JSONL:
            return _json_lines(file)
        case Format.JSON:
            return _json(file, "item" if head.lstrip().startswith("[") else "")
        case Format.TEXT:
            return ({TEXT_COLUMN: line.rstrip("\r\n")} for line in file if not line.isspace())
        case table:
            delimiter = "\t" if table is Format.TSV else tables.delimiter(lines)
            return tables.rows(file, delimiter, options.header, options.columns)


def _guess_format(head: str, lines: list[str], suffix: str, options: ReadOptions) -> Format:
    """Names mislead (tabs in a .csv or a .txt, JSON Lines in a .json), so the content has its say."""
    start = head.lstrip()
    if suffix in (".csv", ".tsv"):
        return Format.TSV if suffix == ".tsv" and "\t" in head else Format.CSV
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\{\s*"|\[\s*[{"]', start):
        one_a_line = start.startswith("{") and start.partition("\n")[0].rstrip().endswith("}")
        return Format.JSONL if one_a_line or (suffix != ".json" and start.startswith('{"')) else Format.JSON
    if tables.is_tabbed(lines):
        return Format.TSV
    if set(options.columns) - {TEXT_COLUMN}:
        return Format.CSV
    first = start.partition("\n")[0].strip()
    has_header = first in (*options.columns, *options.likely) or tables.is_comma_header(first)
    return Format.CSV if has_header and suffix != ".txt" else Format.TEXT


def _as_row(value: Any, where: str) -> Json:
    if isinstance(value, str):
        return {TEXT_COLUMN: value}
    if not isinstance(value, dict):
        raise InputError(f"{where} is not a JSON object.")
    return value


def _json_lines(file: IO[str]) -> Iterator[Json]:
    for number, line in enumerate(file, 1):
        try:
            if not line.isspace():
                yield _as_row(json.loads(line), f"line {number}")
        except ValueError as error:
            raise InputError(f"line {number} is not valid JSON: {getattr(error, 'msg', error)}.") from error


def _json(file: IO[str], prefix: str) -> Iterator[Json]:
    utf8 = codecs.iterencode(iter(partial(file.read, source.BLOCK), ""), "utf-8")
    number = 0
    try:
        for number, value in enumerate(ijson.items(ijson.from_iter(utf8), prefix, multiple_values=True), 1):
            yield _as_row(value, f"item {number}")
    except ijson.JSONError as error:
        raise InputError(f"item {number + 1} is not valid JSON: {str(error).splitlines()[0]}") from error
