"""Write text to a file, whole or not at all, or to standard output."""

import gzip
import io
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from gistbit.errors import InputError

STDOUT = "-"


@contextmanager
def created(path: str | Path) -> Iterator[io.TextIOWrapper]:
    """UTF-8, gzipped if the name ends in `.gz`."""
    try:
        with ExitStack() as stack:
            binary: Any = stack.enter_context(replacing(path))
            if str(path).lower().endswith(".gz"):
                binary = stack.enter_context(gzip.GzipFile("", "wb", 6, binary, mtime=0))
            file = io.TextIOWrapper(binary, "utf-8", newline="")
            stack.callback(file.detach)  # flushes, and leaves standard output open
            yield file
    except BrokenPipeError:  # `| head` is no fault to report
        raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def replacing(path: str | Path) -> Iterator[IO[bytes]]:
    if str(path) == STDOUT:
        sys.stdout.flush()
        yield sys.stdout.buffer
    elif Path(path).exists() and not Path(path).is_file():  # a pipe or a device must not be replaced
        with Path(path).open("wb") as file:
            yield file
    else:
        target = Path(path).resolve()
        unfinished = target.with_name(f".gistbit-{secrets.token_hex(4)}")
        try:
            with unfinished.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, unfinished)
                yield file
            unfinished.replace(target)
        finally:
            unfinished.unlink(missing_ok=True)
