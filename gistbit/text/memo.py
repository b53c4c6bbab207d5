"""Remember what was worked out for each word. A few thousand words make up most of any text."""

from collections.abc import Callable, Iterable
from itertools import repeat
from typing import Any, Generic, TypeVar

SIZE = 2**17  # words, of some 200 bytes each

T = TypeVar("T")
_NEW: Any = object()


class Memo(Generic[T]):
    """A cache for a function of many words, which gets those that are new in one call."""

    def __init__(self, compute: Callable[[list[str]], Iterable[T]]) -> None:
        self._compute = compute
        self._known: dict[str, T] = {}

    def __call__(self, words: list[str]) -> list[T]:
        if len(known := self._known) > SIZE:
            known = self._known = {}  # not cleared, since another thread may be reading it
        found: list[Any] = list(map(known.get, words, repeat(_NEW)))
        if places := [place for place, value in enumerate(found) if value is _NEW]:
            new = list(dict.fromkeys([words[place] for place in places]))
            known.update(zip(new, self._compute(new), strict=True))
            for place in places:
                found[place] = known[words[place]]
        return found
