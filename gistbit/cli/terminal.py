"""Results go to stdout; progress and notices go to stderr."""

import json
import logging
import re
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Column, Table

from gistbit import progress
from gistbit.files.output import STDOUT, created

LOG_SECONDS = 15
_PIPE_WIDTH = 200
_LONGEST = 160
_WIDEST = 48  # a longer cell pushes the rest of its row aside


def printable(text: str) -> str:
    """One line, without the control characters through which a document could drive the terminal."""
    return re.sub(r"[\x00-\x20\x7f-\x9f\u2028\u2029\ud800-\udfff]+", " ", text)


def shortened(texts: Iterable[str]) -> str:
    """For one cell of a table: a line for each."""
    return "\n".join(printable(text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…") for text in texts)


def console(stderr: bool = False) -> Console:
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _PIPE_WIDTH
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def table(*headers: str, right: tuple[str, ...] = ()) -> Table:
    columns = (
        Column(header, justify="right" if header in right else "left", overflow="fold") for header in headers
    )
    return Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)


def save(path: str | Path, text: str) -> None:
    with created(path) as file:
        file.reconfigure(errors="replace")  # a stored text may hold half of an emoji
        file.write(text)
    if str(path) != STDOUT:
        progress.notices.info("Wrote %s.", path)


def json_line(value: Any) -> str:
    """In ASCII, so that no control character reaches the terminal."""
    return f"{json.dumps(value)}\n"


def print_json(value: Any) -> None:
    print_json_lines([value])


def print_json_lines(values: Iterable[Any]) -> None:
    sys.stdout.writelines(map(json_line, values))


def print_columns(columns: Mapping[str, Sequence[Any]]) -> None:
    """A table of any length, which rich would lay out at a thousand rows a second. The last column is cut."""
    *narrow, last = ([name, *map(_shown, values)] for name, values in columns.items())
    widths = [min(max(map(cell_len, set(column))), _WIDEST) for column in narrow]
    room = max(console().width - sum(widths) - 2 * len(widths), _WIDEST)
    for number, (*cells, text) in enumerate(zip(*narrow, last, strict=True)):
        start = "".join(
            cell + " " * (max(width - cell_len(cell), 0) + 2)
            for cell, width in zip(cells, widths, strict=True)
        )
        print(start + (text if len(text) <= room else f"{text[: room - 1]}…"))
        if not number:
            print("─" * (len(start) + min(max(map(len, last)), room)))


def _shown(value: Any) -> str:
    return f"{value:.3f}" if isinstance(value, float) else "" if value is None else printable(str(value))


@contextmanager
def progress_bar(description: str, total: int | None) -> Iterator[progress.Advance]:
    """A live bar on a terminal. In a log, a line when the step starts, and now and then another."""
    if not sys.stderr.isatty():
        yield _logged(printable(description), total)
        return
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[done]}"),
        TimeElapsedColumn(),
    )
    with Progress(*columns, console=console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(printable(description), total=total, done="")

        def advance(amount: int) -> None:
            done = int(bar.tasks[0].completed) + amount
            bar.update(task, completed=done, done=_count(done, total))

        yield advance


def _logged(description: str, total: int | None) -> progress.Advance:
    print(f"{description}...", file=sys.stderr)
    done, logged_at = 0, time.monotonic()

    def advance(amount: int) -> None:
        nonlocal done, logged_at
        done += amount
        if time.monotonic() - logged_at >= LOG_SECONDS:
            print(f"{description}: {_count(done, total)}", file=sys.stderr)
            logged_at = time.monotonic()

    return advance


def _count(done: int, total: int | None) -> str:
    return f"{done:,}" + (f" of {total:,}" if total else "")


@contextmanager
def showing_notices() -> Iterator[None]:
    handler, level = logging.StreamHandler(), progress.notices.level
    progress.notices.addHandler(handler)
    progress.notices.setLevel(logging.INFO)
    try:
        yield
    finally:
        progress.notices.removeHandler(handler)
        progress.notices.setLevel(level)
