"""Rows of JSON: one a line, or the items of an array."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from gistbit.errors import InputError
from gistbit.files import source
from gistbit.files.rows import MAX_LINE, MAX_ROW, TEXT_COLUMN, TOO_DEEP, BadRow, Numbered, too_large

_BETWEEN_ITEMS = re.compile(r"[\s,]*")
_LONGEST_NUMBER = 400


def _as_row(value: Any) -> dict[str, Any] | BadRow:
    if isinstance(value, dict):
        return value
    return {TEXT_COLUMN: value} if isinstance(value, str) else BadRow("it is not a JSON object.", value)


def _fault(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return TOO_DEEP
    return f"it is not valid JSON: {getattr(error, 'msg', error)}."


def lines(file: IO[str]) -> Iterator[Numbered]:
    for number, line in source.lines(file):
        if len(line) > MAX_ROW:
            yield number, too_large(line)
        elif not line.isspace():
            try:
                row = _as_row(json.loads(line))
            except (ValueError, RecursionError) as error:
                row = BadRow(_fault(error), line.rstrip("\r\n"))
            yield number, row


def items(file: IO[str]) -> Iterator[Numbered]:
    """The items of arrays, and values outside any. Nothing tells where a broken item ends, so it stops all.

    An item is decoded whole, from a window that grows until it holds one. A parser of events would give no
    hold on the size or the depth of an item.
    """
    decode = json.JSONDecoder().raw_decode
    window, at, number, in_array, ended = "", 0, 1, False, False
    while True:
        at = _BETWEEN_ITEMS.match(window, at).end()  # type: ignore[union-attr]
        if window.startswith("]" if in_array else "[", at):
            at, in_array = at + 1, not in_array
            continue
        if ended and at == len(window) and not in_array:
            return
        try:
            value, end = decode(window, at)
        except (ValueError, RecursionError) as error:
            if ended or isinstance(error, RecursionError):
                raise InputError(f"item {number}: {_fault(error)}") from error
            if len(window) - at > MAX_LINE:
                too_long = f"it has no end within {MAX_LINE:,} characters"
                raise InputError(f"item {number}: {too_long}, or {_fault(error)}") from error
        else:
            if ended or isinstance(value, dict) or len(window) - end > _LONGEST_NUMBER:  # not cut short
                yield number, _as_row(value)
                at, number = end, number + 1
                continue
        more = file.read(max(source.BLOCK, (len(window) - at) // 2))
        window, at, ended = window[at:] + more, 0, not more
