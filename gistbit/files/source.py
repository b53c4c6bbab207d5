"""Open a file or standard input as text, gzipped or not."""

import csv
import gzip
import io
import json
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import IO, Any

import chardet

from gistbit import settings
from gistbit.errors import InputError
from gistbit.files.rows import MAX_LINE

STDIN = "-"
BLOCK = 2**16
MAX_INFLATION = 200  # texts shrink 3 to 10 times, and logs 50
FREE_INFLATION = 2**28  # bytes that any file may unpack to
_GZIP_MAGIC = b"\x1f\x8b"


def check_exists(path: str | Path) -> None:
    if str(path) != STDIN and (not Path(path).exists() or Path(path).is_dir()):
        raise InputError(f"There is no file {path}.")


def display_name(path: str | Path) -> str:
    return "standard input" if str(path) == STDIN else str(path)


def suffix(path: str | Path) -> str:
    """`.csv` for `A.CSV.gz`."""
    return Path(str(path).lower().removesuffix(".gz")).suffix


def scratch() -> IO[bytes]:
    """A private file with no name, which goes when it is closed."""
    return tempfile.TemporaryFile(dir=settings.private_folder("tmp"))


@contextmanager
def opened(path: str | Path) -> Iterator[io.TextIOWrapper]:
    with opened_bytes(path) as binary, as_text(binary) as file:
        yield file


@contextmanager
def opened_bytes(path: str | Path, remedy: str = "Save it as UTF-8.") -> Iterator[IO[bytes]]:
    """Seekable. A fault of the file that is met inside the block comes out with the file's name."""
    try:
        with _seekable(path) as binary:
            yield binary
    except UnicodeError as error:
        raise InputError(f"{display_name(path)}: {error}. {remedy}") from error
    except (InputError, OSError, EOFError, LookupError, zlib.error, csv.Error, RecursionError) as error:
        raise InputError(f"{display_name(path)}: {error}") from error


def as_text(binary: IO[bytes], encoding: str | None = None) -> io.TextIOWrapper:
    return io.TextIOWrapper(binary, encoding or _encoding(binary), newline="")


def lines(file: IO[str]) -> Iterator[tuple[int, str]]:
    """Numbered from 1. Iterating over the file itself would read a line of any length."""
    for number, line in enumerate(iter(partial(file.readline, MAX_LINE + 1), ""), 1):
        if len(line) > MAX_LINE:
            raise InputError(f"line {number} is longer than {MAX_LINE:,} characters.")
        yield number, line


def check_inflation(packed: int, unpacked: int, remedy: str) -> None:
    if unpacked > max(FREE_INFLATION, MAX_INFLATION * packed):
        raise InputError(f"it unpacks to over {MAX_INFLATION} times its size. {remedy}")


class _Unzipped(gzip.GzipFile):
    """Refuses a small file that would fill the disk, or take hours."""

    fileobj: Any

    def read(self, size: int | None = -1) -> bytes:
        return self._checked(super().read(size))

    def read1(self, size: int = -1) -> bytes:
        return self._checked(super().read1(size))

    def _checked(self, data: bytes) -> bytes:
        check_inflation(self.fileobj.tell(), self.tell(), "If that is right, unzip it first.")
        return data


def read_json(path: str | Path) -> Any:
    check_exists(path)
    try:
        return json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from error


def peek(file: IO[str]) -> tuple[str, list[str]]:
    """The first block of the file, and the whole lines in it."""
    head = file.read(BLOCK)
    file.seek(0)
    return head, io.StringIO(head, newline="").readlines()[: -1 if len(head) == BLOCK else None]


@contextmanager
def _seekable(path: str | Path) -> Iterator[Any]:
    """The file's bytes, unzipped. A pipe is copied to disk, as finding its format takes a second look."""
    with ExitStack() as stack:
        file: IO[bytes] = (
            sys.stdin.buffer if str(path) == STDIN else stack.enter_context(Path(path).open("rb"))
        )
        if file is sys.stdin.buffer or not file.seekable():
            copy = stack.enter_context(scratch())
            shutil.copyfileobj(file, copy)
            file = copy
        file.seek(0)
        zipped = file.read(2) == _GZIP_MAGIC
        file.seek(0)
        yield stack.enter_context(_Unzipped(fileobj=file, mode="rb")) if zipped else file


def _encoding(file: IO[bytes]) -> str:
    """Only bytes beyond ASCII tell encodings apart, so chardet is shown the first block that has any."""
    head = file.read(BLOCK)
    file.seek(0)
    blocks = iter(partial(file.read, BLOCK), b"")
    sample = next(filterfalse(bytes.isascii, blocks), head) + file.readline(BLOCK)
    file.seek(0)
    guess = chardet.detect(sample, prefer_superset=True, encoding_era=chardet.EncodingEra.MODERN_WEB)
    if (encoding := guess["encoding"]) is None:
        raise InputError("this is not a text file. Export it as text, such as CSV.")
    return encoding
