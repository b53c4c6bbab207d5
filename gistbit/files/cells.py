"""What the cells of a table look like: blank, numbers or words."""

import re
from typing import Any, TypeAlias

from gistbit.files.rows import ABSENT, BadRow
from gistbit.text.segment import UNSPACED

Line: TypeAlias = tuple[int, list[Any] | BadRow]
Head: TypeAlias = list[list[str]]  # the first rows, as shown

NUMBER = re.compile(r"[-+−(]?[$€£¥]? ?-?\d[\d.,:/'\s-]*[$€£¥%)]?")
_UNSPACED = f"[{UNSPACED}]"  # slow to compile, so left until a table is read


def shown(cells: list[Any]) -> list[str]:
    return [str(cell).strip() for cell in cells]


def filled(cells: list[str]) -> list[str]:
    return list(filter(None, cells))


def excerpt(cells: list[str]) -> str:
    return repr(" ".join(filled(cells))[:60])


def column_at(head: Head, place: int) -> list[str]:
    return [cells[place] for cells in head if place < len(cells) and cells[place].lower() not in ABSENT]


def tops_numbers(head: Head) -> bool:
    """The first row has a word where the rows below have numbers."""
    return any(
        cell.lower() not in ABSENT and not NUMBER.fullmatch(cell) and is_numbers(column_at(head[1:], place))
        for place, cell in enumerate(head[0])
    )


def is_numbers(column: list[str]) -> bool:
    return sum(bool(NUMBER.fullmatch(cell)) for cell in column) > 0.75 * len(column)


def word_count(cell: str) -> int:
    """In a script without spaces, a word is about two characters."""
    return max(len(cell.split()), len(re.findall(_UNSPACED, cell)) // 2)
