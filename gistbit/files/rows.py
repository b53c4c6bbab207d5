"""What every reader yields, and how large a row may be."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias, TypeVar

from gistbit.errors import InputError

TEXT_COLUMN = "text"  # of a row that is only a text
MAX_ROW = 2**24  # bytes of JSON; a larger row is rejected
MAX_LINE = 2**26  # characters that are read in search of a row's end; past them, the file is refused
MAX_QUERY = 10_000  # characters
TOO_DEEP = "it is nested more than 250 levels deep."  # orjson's limit
ABSENT = frozenset(
    {"", "-", "na", "n/a", "nan", "nat", "null", "none", "inf", "-inf", "infinity", "-infinity"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)  # in a column of numbers or dates
_HEAD_SIZE = 2**24

T = TypeVar("T")


class BadRow(NamedTuple):
    """In the place of a row that cannot be used, where those after it can."""

    reason: str
    content: Any


Numbered: TypeAlias = tuple[int, dict[str, Any] | BadRow]


def too_large(start: str) -> BadRow:
    return BadRow(f"it is larger than {MAX_ROW:,} bytes.", start[:1_000])


def check_distinct(names: list[str], remedy: str = "Rename one.") -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"two columns are named {repeated[0]!r}. {remedy}")


def first(rows: Iterator[T], count: int, size: Callable[[T], int]) -> list[T]:
    """Up to `count` rows to judge a file by. Large rows make them fewer."""
    head, total = [], 0
    for row in rows:
        head.append(row)
        total += size(row)
        if len(head) == count or total > _HEAD_SIZE:
            break
    return head
