"""The words that senses are found for, and the words around each."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, groupby
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gistbit.text.bags import spans
from gistbit.text.segment import is_unspaced, split
from gistbit.text.stem import STOP_WORDS, stem

WINDOW = 8  # words on each side


def words_of(text: str, keep: str = "") -> list[str]:
    """Those that say something, and `keep` wherever it stands. Chinese is cut into words, not characters."""
    words = []
    for is_run, group in groupby(split(text), lambda word: bool(is_unspaced(word))):
        run = list(group)
        if is_run:
            import rjieba  # it loads its dictionary

            parts = re.split(f"({re.escape(keep)})", "".join(run)) if len(keep) > 1 else ["".join(run)]
            words += [word for part in parts for word in ([part] if part == keep else rjieba.cut(part))]
        else:
            words += run
    return [
        word
        for word in words
        if word == keep or (word[0].isalpha() and len(word) > 1 and word not in STOP_WORDS)
    ]


@dataclass(frozen=True)
class Contexts:
    """Word `words[i]` stands in text `rows[i]`. `uses` are the places whose senses are wanted."""

    words: NDArray[np.intp]
    rows: NDArray[np.intp]
    texts: int
    uses: NDArray[np.intp]

    def of_word(self, word: int) -> Self:
        return replace(self, uses=np.flatnonzero(self.words == word))

    @cached_property
    def pairs(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Each use, by its number, with each word around it."""
        rows = self.rows[self.uses]
        starts = np.maximum(self.uses - WINDOW, self.rows.searchsorted(rows))
        owners, places = spans(
            starts, np.minimum(self.uses + WINDOW + 1, self.rows.searchsorted(rows, "right"))
        )
        is_other = places != self.uses[owners]
        return owners[is_other], self.words[places[is_other]]


@dataclass(frozen=True)
class Lexis:
    numbers: dict[str, int]  # by stem

    @classmethod
    def fit(cls, texts: Sequence[list[str]], keep: Sequence[str] = ()) -> Self:
        """The stems that two texts have, after those of `keep`."""
        counts = Counter(chain.from_iterable(dict.fromkeys(stem(words)) for words in texts))
        stems = dict.fromkeys([*stem(list(keep)), *(root for root, count in counts.items() if count > 1)])
        return cls({root: number for number, root in enumerate(stems)})

    def contexts(self, texts: Sequence[list[str]]) -> Contexts:
        """A word counts once in a text."""
        each = [
            [self.numbers[one] for one in dict.fromkeys(stem(words)) if one in self.numbers]
            for words in texts
        ]
        words = np.fromiter(chain.from_iterable(each), np.intp)
        return Contexts(
            words, np.arange(len(each)).repeat(list(map(len, each))), len(each), np.arange(len(words))
        )
