"""Rows of one sheet of an xlsx, xls or ods workbook."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path
from typing import IO

import orjson

from gistbit.errors import InputError
from gistbit.files import layout, source
from gistbit.files.cells import Line
from gistbit.files.header import MOST_TITLE_ROWS, Hints, names_columns
from gistbit.files.rows import Numbered
from gistbit.progress import notices

MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MAX_MEMORY = 2**32
MAX_SECONDS = 600
_REMEDY = "Save the sheet as CSV."


def rows(file: IO[bytes], sheet: str | None, hints: Hints) -> Iterator[Numbered]:
    with source.scratch() as sheets:
        _convert(file, sheet, sheets)
        if starts := _starts(sheets):
            yield from layout.rows(_lines(sheets, starts[_choose(sheets, starts, hints)]), hints)


def _convert(file: IO[bytes], sheet: str | None, sheets: IO[bytes]) -> None:
    program = Path(__file__).with_name("calamine_child.py")
    with source.scratch() as copy:
        shutil.copyfileobj(file, copy)
        size = copy.tell()
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(copy) as archive:
            source.check_inflation(size, sum(part.file_size for part in archive.infolist()), _REMEDY)
        copy.seek(0)
        os.lseek(copy.fileno(), 0, os.SEEK_SET)  # the line above may have moved only within its buffer
        command = [sys.executable, "-P", str(program), str(MAX_MEMORY), *([sheet] if sheet else [])]
        try:
            done = subprocess.run(
                command, stdin=copy, stdout=sheets, stderr=subprocess.PIPE, timeout=MAX_SECONDS, check=False
            )
        except subprocess.TimeoutExpired:
            raise InputError(f"the workbook takes over {MAX_SECONDS} seconds to read. {_REMEDY}") from None
    said = done.stderr.decode(errors="replace").strip()
    if done.returncode and re.search("memory allocation|MemoryError|Cell limit", said):
        raise InputError(f"the sheet is too large to read, or has a stray cell far from its table. {_REMEDY}")
    if done.returncode:
        raise InputError(f"{said.splitlines()[-1] if said else 'the workbook cannot be read'}.")


def _starts(sheets: IO[bytes]) -> dict[str, int]:
    """Where the rows of each sheet begin."""
    sheets.seek(0)
    return {orjson.loads(line): sheets.tell() for line in sheets if line.startswith(b'"')}


def _lines(sheets: IO[bytes], start: int) -> Iterator[Line]:
    sheets.seek(start)
    return map(orjson.loads, takewhile(lambda line: line.startswith(b"["), sheets))


def _choose(sheets: IO[bytes], starts: dict[str, int], hints: Hints) -> str:
    """The only sheet, or the only one with the columns that were asked for."""
    if len(starts) == 1:
        return next(iter(starts))
    sought = [hints.names] if hints.names else [{name.casefold()} for name in hints.likely]
    fitting = [
        name
        for name, start in starts.items()
        if any(
            names_columns(list(cells), names)
            for _, cells in islice(_lines(sheets, start), MOST_TITLE_ROWS)
            for names in sought
        )
    ]
    if len(fitting) != 1:
        raise InputError(
            f"the workbook has the sheets {', '.join(map(repr, fitting or starts))}. "
            "Name one with --sheet, or save it as a file of its own."
        )
    notices.info("Reading the sheet %r.", fitting[0])
    return fitting[0]
